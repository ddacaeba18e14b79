import json

import pytest

from reactifact_nb import DefinitionError
from reactifact_nb.llm import DeferredToolGroup
from tests.llm.openai_server import Reply, call
from tests.llm.samples import failure, rate, reader, reading


@pytest.fixture
def loads():
    return []


@pytest.fixture(params=["sync", "async"])
def currencies(request, loads):
    def load():
        loads.append("fx")
        return [rate]

    async def load_async():
        return load()

    loader = load if request.param == "sync" else load_async
    return DeferredToolGroup("fx", "Currencies", "Exchange\nrates", ["rate"], loader)


def test_schemas_are_absent_until_their_group_is_loaded(server, currencies, loads):
    unused = DeferredToolGroup("hr", "People", "Salaries", ["salary"], lambda: loads.append("hr"))
    server.says(call("load_tools", group_id="fx"), call("rate", currency="EUR"), "Done.")
    wb = reading(server.llm(), deferred_tool_groups=[currencies, unused])
    assert wb["reply"] == "Done."
    assert [server.offered(n) for n in range(3)] == [["load_tools"], *[["load_tools", "rate"]] * 2]
    assert "- fx (Currencies): Exchange rates [rate]\n" in server.requests[0]["messages"][0]["content"]
    assert [rate.__doc__ in json.dumps(request) for request in server.requests] == [False, True, True]
    assert (server.last_said(), loads) == ("1.25", ["fx"])


def test_the_loader_runs_once_a_run_however_often_it_is_asked_for(server, currencies, loads):
    twice = Reply(calls=[("load_tools", {"group_id": "fx"})] * 2)
    server.says(twice, twice, Reply(status=503), twice, "Done.", twice, "Again.")
    wb = reading(server.llm(), deferred_tool_groups=[currencies], retries=1, backoff=0)
    assert (wb["reply"], loads) == ("Done.", ["fx"])
    wb["email"] = "Another run"
    assert (wb["reply"], loads) == ("Again.", ["fx", "fx"])
    assert server.offered(-2) == ["load_tools"]


def test_the_model_is_corrected_on_an_unknown_group_and_an_unloaded_tool(server, currencies, loads):
    server.says(call("load_tools", group_id="money"), call("rate", currency="EUR"), "Sorry.")
    assert reading(server.llm(), deferred_tool_groups=[currencies])["reply"] == "Sorry."
    assert "The groups are: fx" in server.last_said(1)
    assert "1.25" not in server.last_said(2)
    assert loads == []


def test_a_loader_that_raises_fails_the_node(server):
    server.says(call("load_tools", group_id="fx"))
    broken = DeferredToolGroup("fx", "Currencies", "Rates", ["rate"], lambda: 1 / 0)
    assert "ZeroDivisionError" in failure(reading(server.llm(), deferred_tool_groups=[broken]))


def test_two_groups_with_one_id_are_refused():
    groups = [DeferredToolGroup("fx", name, "Rates", [], list) for name in ("Old", "New")]
    with pytest.raises(DefinitionError, match="'fx'"):
        reader("test", deferred_tool_groups=groups)
