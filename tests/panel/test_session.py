import json
import time
from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from reactifact_nb import Workbench
from reactifact_nb.views.requests import _HANDLERS
from tests.panel.viewer import Refused, Viewer, ledger


def test_an_edit_sends_only_what_changed_and_says_what_ran(view):
    assert view.shows("total") == ("$515.00", 0, "fresh")
    view.type("tax_rate", "12")
    patch = view.messages[-2]
    assert patch["type"] == "patch"
    assert [node["id"] for node in patch["nodes"]] == ["tax_rate", "tax", "total"]
    assert view.shows("total", "text", "version", "change") == ("$535.00", 1, {"up": True, "text": "20"})
    assert view.run == {
        "edited": ["tax_rate"],
        "ran": ["tax", "total"],
        "caption": "tax_rate 8 % → 12 %: 2 of 4 formulas ran, 2 untouched",
    }


def test_a_drag_is_one_change_one_row_and_one_undo(wb, view):
    for hours in (11, 12, 13):
        view.type("hours", str(hours), gesture="drag")
    assert view.run["caption"].startswith("hours 10 h → 13 h:")
    assert view.nodes["labor_cost"]["change"] == {"up": True, "text": "150"}
    assert view.ask("history")["commits"][0]["message"] == "hours 10 h → 13 h"
    view.ask("undo")
    assert (wb["hours"], view.shows("total")) == (10, ("$515.00", 0, "fresh"))
    assert view.run["caption"] == "undo hours (13 h back to 10 h): nothing ran"


def test_a_failure_shows_on_its_node_blocks_dependents_and_heals(wb, view):
    wb.formula("hourly", lambda total, hours: print("dividing") or total / hours)
    wb.formula("daily", lambda hourly: hourly * 8)
    view.type("hours", "0")
    status, text = view.shows("hourly", "status", "text")
    assert (status, text.replace("float ", "")) == ("failed", "ZeroDivisionError: division by zero")
    assert view.shows("daily", "status", "text") == ("blocked", "by hourly")
    assert view.run["caption"].endswith("1 failed, 1 blocked")
    texts = dict(view.ask("details", name="hourly")["texts"])
    assert "total / hours" in texts["Traceback"]
    assert "engine" not in texts["Traceback"]
    assert texts["Printed"] == "dividing"
    view.type("hours", "10")
    assert view.shows("daily", "status", "text") == ("fresh", "412")


def test_the_inspector_tells_why_it_ran_and_lists_versions(view):
    view.type("tax_rate", "12")
    details = view.ask("details", name="total")
    assert dict(details["facts"])["Why it ran"] == "tax changed"
    assert [(each["version"], each["text"]) for each in details["versions"]] == [
        (1, "$535.00"),
        (0, "$515.00"),
    ]
    assert details["reads"] == ["labor_cost", "tax", "discount"]
    assert "labor_cost + tax - discount" in dict(details["texts"])["Source"]


@pytest.mark.parametrize("number", [10**5000, Decimal("1e9999999")], ids=["int", "Decimal"])
@pytest.mark.parametrize("name", ["given", "computed"])
def test_the_inspector_shows_a_number_of_any_size(wb, view, name, number):
    wb.input("given", number)
    wb.formula("computed", lambda given: given)
    details = view.ask("details", name=name)
    assert dict(details["facts"])["Exactly"].startswith("1")
    assert [(each["text"][:2], each["number"]) for each in details["versions"]] == [("1e", None)]


def test_the_inspector_shows_a_list_that_python_cannot_print(wb, view):
    wb.input("powers", [10**5000])
    assert view.ask("details", name="powers")["versions"][0]["text"] == "[1e5000]"


def test_edits_and_declarations_from_python_arrive_unasked(wb, view):
    wb["hours"] = 20
    wb.formula("doubled", lambda total: 2 * total)
    del wb["discount_rate"]
    view.until(lambda: "discount_rate" not in view.nodes)
    assert ("total", "doubled", "reads") in view.edges
    assert view.shows("discount", "status", "text") == ("waiting", "for discount_rate")


def test_a_flood_of_edits_is_thinned_and_ends_on_the_last(wb, view):
    started = time.monotonic()
    for rate in range(8_000):
        wb["rate"] = rate
    view.until(lambda: view.controls["rate"]["text"] == "7999")
    assert len(view.messages) < 5 + 25 * (time.monotonic() - started)


def test_a_large_model_is_drawn_a_neighbourhood_at_a_time(show):
    wb = Workbench()
    wb.input("n0", 0)
    for i in range(1, 3_000):
        wb.formula(f"n{i}", lambda x: x + 1, consumes=[f"n{i - 1}"])
    view = show(wb)
    view.type("n0", "1")
    assert (view.state["total"], len(view.nodes), len(view.messages[-2]["nodes"])) == (3_000, 300, 300)
    assert view.ask("search", text="N2999") == ["n2999"]
    view.ask("reveal", name="n2999")
    assert view.shows("n2999") == ("3,000", 1, "fresh")


@pytest.mark.parametrize(
    ("message", "complaint"),
    [
        (None, "malformed"),
        ({"op": "undo"}, "id: Field required"),
        ({"id": 1, "op": "edti"}, "Did you mean 'edit'"),
        ({"id": 1, "op": "edit", "args": {"name": "hours"}}, "text: Field required"),
        ({"id": 1, "op": "edit", "args": {"name": "hours", "text": "1" * 200_000}}, "at most 100000"),
        ({"id": 1, "op": "edit", "args": {"name": "huors", "text": "1"}}, "Did you mean 'hours'"),
        ({"id": 1, "op": "edit", "args": {"name": "total", "text": "1"}}, "Pin it instead"),
        ({"id": 1, "op": "undo", "args": {"twice": True}}, "twice: Extra inputs"),
        ({"id": 1, "op": "travel", "args": {"commit": 999}}, "no commit 999"),
    ],
)
def test_a_malformed_message_gets_a_clear_error_and_changes_nothing(wb, view, message, complaint):
    head = wb.head
    view.session.receive(message)
    assert complaint in view.messages[-1]["error"]
    assert wb.head == head


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(["hours", "main"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)
ARGUMENTS = st.sampled_from(["name", "text", "branch", "commit", "count", "source", "target", "follows"])


@seed(1)
@settings(max_examples=300, deadline=None)
@given(st.sampled_from(sorted(_HANDLERS)), st.dictionaries(ARGUMENTS, JSON, max_size=2))
def test_any_request_gets_a_reply_and_never_a_raw_exception(op, args):
    view = Viewer(ledger())
    view.session.receive({"id": 7, "op": op, "args": args})
    view.session.close()
    assert view.messages[-1]["id"] == 7
    assert not view.messages[-1].get("error", "").partition(":")[0].endswith("Error")


NAMES = st.sampled_from(["hours", "rate", "tax", "total"])
BRANCHES = st.sampled_from(["main", "a", "b"])
DIGITS = st.sampled_from(["0", "7", "12.5", "nan", "999"])
REQUESTS = st.one_of(
    st.tuples(
        st.sampled_from(["edit", "edit", "pin"]), st.fixed_dictionaries({"name": NAMES, "text": DIGITS})
    ),
    st.tuples(st.sampled_from(["undo", "redo", "compare", "history"]), st.just({})),
    st.tuples(st.sampled_from(["unpin", "details"]), st.fixed_dictionaries({"name": NAMES})),
    st.tuples(st.just("fork"), st.fixed_dictionaries({"name": BRANCHES, "follows": st.booleans()})),
    st.tuples(st.sampled_from(["switch", "delete"]), st.fixed_dictionaries({"branch": BRANCHES})),
    st.tuples(st.just("reset"), st.fixed_dictionaries({"name": NAMES, "branch": BRANCHES})),
    st.tuples(st.just("rollback"), st.fixed_dictionaries({"commit": st.integers(0, 12)})),
    st.tuples(st.just("main's rate"), st.integers(0, 3)),
)


@seed(2)
@settings(max_examples=150, deadline=None)
@given(st.lists(REQUESTS, min_size=5, max_size=25))
def test_patches_add_up_to_what_a_new_view_is_sent(requests):
    def contents(viewer):
        nodes = {id: {**node, "change": None} for id, node in viewer.nodes.items()}
        return json.dumps([nodes, viewer.controls, viewer.head, viewer.run, viewer.failures], sort_keys=True)

    wb = ledger()
    view = Viewer(wb)
    for op, args in requests:
        if op == "main's rate":
            with suppress(KeyError):
                wb["rate"] = args
            op, args = "search", {"text": ""}
        try:
            view.ask(op, **args)
        except Refused as refusal:
            if str(refusal).partition(":")[0].endswith("Error"):
                raise
    fresh = Viewer(Workbench.of(view.session.engine))
    view.session.close()
    fresh.session.close()
    assert contents(view) == contents(fresh)
