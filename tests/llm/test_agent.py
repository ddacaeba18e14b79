import json
import subprocess
import sys
from time import sleep

import numpy as np
import pandas as pd
import pytest
from pydantic import BaseModel, Field, SecretStr
from pydantic_ai.messages import BinaryContent, ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from reactifact_nb import (
    Consume,
    Context,
    DefinitionError,
    Produce,
    ReactifactError,
    Runtime,
    Workbench,
    create_agent,
)
from reactifact_nb.llm import LLM, Budget, LLMAgent, ToolCall
from tests.llm.loopback import eventually
from tests.llm.openai_server import HANG, KEY, Reply, answer, call
from tests.llm.samples import Quote, failure, notes, rate, reader, reading


class Email(BaseModel):
    text: str


class Summarise(Produce[str]):
    async def produce(self, inputs):
        self.effects.create(await self.llm.ask(f"Summarise: {inputs[0].data}"), id="summary")


def summariser(llm, **options):
    return create_agent("summariser", [Consume(id="email")], [Summarise()], llm=llm, **options)


def test_the_answer_is_a_validated_artifact_linked_to_what_was_read(server):
    server.says(answer(vendor="Acme", price=120))
    wb = reading(server.llm(), output=Quote, instructions="Read the quote.")
    wb.formula("gross", lambda reply: reply.price * 1.25)
    assert wb["gross"] == 150
    assert wb["reply"] == Quote(vendor="Acme", price=120)
    assert [artifact.id for artifact in wb.context.related("reply", "based_on")] == ["email"]
    system, user = server.requests[0]["messages"]
    assert (system["content"], json.loads(user["content"])) == (
        "Read the quote.",
        {"email": "Acme asks 120."},
    )


def test_it_runs_for_each_artifact_with_the_model_of_its_runtime(server):
    server.says(lambda request: answer(vendor=request["messages"][-1]["content"][2], price=1))
    context = Context()
    runtime = Runtime(context, [LLMAgent("read", consumes=[Consume(Email)], output=Quote)], llm=server.llm())
    for id in "ab":
        context.create(Email(text="Hello"), id=id)
    runtime.run()
    assert {q.id: q.data.vendor for q in context.list_artifacts(Quote)} == {"read:a": "a", "read:b": "b"}


def test_tables_arrays_and_secrets_are_spelled_for_the_model(server):
    wb = Workbench()
    wb.inputs(costs=pd.DataFrame({"item": ["a,b"], "usd": [1.5]}), shares=np.array([0.5, np.nan]))
    wb.input("login", {"password": SecretStr("open sesame")})
    wb.add(LLMAgent("reply", server.llm(), consumes=[Consume(id=id) for id in ("costs", "shares", "login")]))
    wb["reply"]
    assert json.loads(server.last_said()) == {
        "costs": 'item,usd\n"a,b",1.5\n',
        "shares": [0.5, "NaN"],
        "login": {"password": "**********"},
    }


@pytest.mark.parametrize("mode", ["native", "prompted"])
def test_a_model_without_tool_calls_answers_in_json(server, mode):
    server.says('{"vendor": "Acme", "price": 3}')
    wb = reading(server.llm(output_mode=mode), output=Quote, prompt=lambda inputs: inputs[0].data.upper())
    assert wb["reply"].price == 3
    assert (server.offered(0), server.last_said()) == ([], "ACME ASKS 120.")


@pytest.mark.parametrize("declare", [reader, summariser])
def test_a_drag_makes_one_call_and_going_back_makes_none(server, declare):
    server.says(lambda request: request["messages"][-1]["content"])
    wb = Workbench()
    wb.input("email", 0)
    wb.add(declare(LLM("scripted", base_url=server.url)))
    wb.wait()
    for position in range(1, 21):
        wb["email"] = position
        sleep(0.01)
    wb.wait()
    assert len(server.requests) == 2
    assert "20" in server.last_said()
    wb["email"] = 0
    wb.wait()
    assert len(server.requests) == 2
    assert "20" not in wb["reply" if declare is reader else "summary"]


def test_a_superseded_call_is_hung_up_on(server):
    server.says(HANG, "Second.")
    wb = reading(server.llm())
    eventually(lambda: server.requests)
    wb["email"] = "Never mind."
    assert wb["reply"] == "Second."
    assert server.hung_up.wait(10)


def test_rerun_asks_again(server):
    server.says("First.", "Second.")
    wb = reading(server.llm())
    assert wb["reply"] == "First."
    wb.rerun("reply")
    assert wb["reply"] == "Second."


def test_tokens_and_cost_add_up_on_the_node(server):
    server.says(call("rate", currency="EUR"), "Done.")
    wb = reading(server.llm("gpt-4o-mini"), tools=[rate])
    wb["reply"]
    assert notes(wb) == {
        "model": "gpt-4o-mini",
        "calls": 2,
        "tokens": 240,
        "input_tokens": 200,
        "output_tokens": 40,
        "cost": pytest.approx((200 * 0.15 + 40 * 0.60) / 1e6),
        "tools": ["rate"],
        "text": "Done.",
    }


def test_text_streams_while_something_watches(server):
    server.says("one two three four")
    server.pause_between_words = 0.12
    wb, seen = Workbench(), []
    wb.engine.project.progress_observers += (lambda run: seen.append(run.log.notes.get("text")),)
    assert reading(server.llm(), wb)["reply"].strip() == "one two three four"
    assert len({text.strip() for text in seen if text}) > 1
    assert notes(wb)["tokens"] == 120


def test_a_model_that_cannot_stream_is_not_asked_to():
    wb = Workbench()
    wb.engine.project.progress_observers += (lambda run: None,)
    model = FunctionModel(lambda messages, info: ModelResponse(parts=[TextPart("Whole.")]))
    assert reading(model, wb, debounce=0)["reply"] == "Whole."


@pytest.mark.parametrize(("declare", "output"), [(reader, "reply"), (summariser, "summary")])
def test_each_tool_call_is_in_the_provenance_also_of_a_reused_answer(server, declare, output):
    server.says(call("rate", currency="EUR"), "150 dollars.")
    wb = Workbench()
    wb.input("email", "120 euros")
    wb.add(declare(server.llm(), tools=[rate]))

    def called():
        wb.wait()
        return [entry.data for entry in wb.why(output).inputs if entry.relation == "called"]

    assert called() == [ToolCall(tool="rate", arguments={"currency": "EUR"}, result=1.25)]
    assert server.last_said() == "1.25"
    wb["email"] = "150 dollars"
    assert called() == []
    wb["email"] = "120 euros"
    assert (len(called()), len(server.requests)) == (1, 3)


def test_a_tool_may_return_a_table(server):
    def prices():
        return pd.DataFrame({"usd": [3]})

    server.says(call("prices"), "Three.")
    reading(server.llm(), tools=[prices]).wait()
    assert server.last_said() == "usd\n3\n"


@pytest.mark.parametrize("asker", ["agent", "formula"])
def test_a_sweep_asks_a_model_only_if_allowed(server, asker):
    llm, wb = server.llm(), Workbench()
    wb.input("email", 1)

    async def reply(email):
        return await llm.ask(email)

    wb.add(reader(llm)) if asker == "agent" else wb.formula(reply)
    wb.formula("length", lambda reply: len(reply))
    assert wb["length"] == 5
    try:
        refusal = wb.sweep({"email": [2, 3]}, outputs=["length"]).table["error"][0]
    except ReactifactError as error:  # an agent is known to be costly before any point is tried
        refusal = str(error)
    assert "allow_costly" in refusal
    assert len(server.requests) == 1
    swept = wb.sweep({"email": [2, 3]}, outputs=["length"], allow_costly=True)
    assert (list(swept.table["length"]), len(server.requests)) == ([5, 5], 3)


def test_a_prompt_may_hold_a_document(server):
    def attached(inputs):
        return ["Read this.", BinaryContent(inputs[0].data.encode(), media_type="application/pdf")]

    reading(server.llm(), prompt=attached).wait()
    assert [part["type"] for part in server.last_said()] == ["text", "file"]


def test_an_object_without_a_spelling_is_not_sent_as_its_address(server):
    assert "cannot read a" in failure(reading(server.llm(), prompt=lambda inputs: {"thing": object()}))
    assert not server.requests


class TestWhatCountsAsAChange:
    def fingerprint(self, agent):
        return Runtime(Context(), [agent]).context.engine.fact(("agent", agent.name)).fingerprint

    def test_keys_budgets_and_patience_do_not(self, server):
        other = server.llm(
            api_key="another-key",
            budget=Budget(calls=1),
            settings={"request_timeout": 5, "extra_headers": {"X-Api-Key": "abcdefgh"}},
        )
        assert self.fingerprint(reader(other)) == self.fingerprint(reader(server.llm()))

    def test_all_that_the_model_is_told_does(self, server):
        def tool(doc, result):
            def rate():
                return result

            rate.__doc__ = doc
            return rate

        def described(text):
            class Price(BaseModel):
                value: float = Field(description=text)

            return Price

        agents = [
            reader(server.llm()),
            reader(server.llm("another")),
            reader(server.llm(base_url=server.url + "/other")),
            reader(server.llm(settings={"temperature": 0})),
            reader(server.llm(), instructions="Be brief."),
            *(reader(server.llm(), output=described(text)) for text in ("net", "gross")),
            *(reader(server.llm(), tools=[tool(*each)]) for each in [("a", 1), ("b", 1), ("a", 2)]),
        ]
        assert len(set(map(self.fingerprint, agents))) == len(agents)

    def test_using_a_subclass_with_a_live_model_does_not(self, server):
        class Reader(LLMAgent):
            model = OpenAIChatModel("scripted", provider=OpenAIProvider(server.url, KEY))
            consumes = [Consume(id="email")]
            instructions = "Be brief."
            tools = [rate]

        wb = Workbench()
        wb.input("email", "Hello")
        for _ in range(2):
            wb.add(Reader())
            assert wb["Reader"] == "Fine."
            wb.refresh()
        assert (len(server.requests), server.offered(0)) == (1, ["rate"])
        assert server.requests[0]["messages"][0]["content"] == "Be brief."

    def test_a_new_process_reuses_the_stored_answer(self, server, tmp_path):
        server.says(call("rate", currency="EUR"), answer(vendor="Acme", price=150), Reply(status=500))
        script = (
            "import sys; from tests.llm.samples import *; from reactifact_nb.llm import LLM\n"
            f"llm = LLM('scripted', base_url={server.url!r}, api_key=sys.argv[1])\n"
            f"wb = reading(llm, Workbench({str(tmp_path / 'plan.rfx')!r}), output=Quote, tools=[rate])\n"
            "print(wb['reply'].price, len(wb.context.related('reply', 'called')))"
        )
        for key in (KEY, "a-rotated-key"):
            assert subprocess.check_output([sys.executable, "-c", script, key], text=True) == "150.0 1\n"
        assert len(server.requests) == 2
        assert not [path for path in tmp_path.iterdir() if KEY.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("declare", "cure"),
    [
        (lambda: LLM(42), "a name or a pydantic-ai Model"),
        (lambda: LLM("test", api_key="abc"), "base_url="),
        (lambda: LLM("test", output_mode="json"), '"prompted"'),
        (lambda: LLM("test", budget=10), "a Budget"),
        (lambda: Budget(calls=None), "math.inf"),
        (lambda: reader(LLM("test"), budget=Budget()), "Give budget= to the LLM"),
        (lambda: reader("test", tools=[lambda: 1]), "a named function"),
        (lambda: reader("test", output=pd.DataFrame), "takes a pydantic model"),
        (lambda: reader("test", produces=[Quote]), "output="),
        (lambda: reader("test", retrys=1), "retries"),
    ],
)
def test_a_wrong_declaration_is_refused_with_its_cure(declare, cure):
    with pytest.raises(DefinitionError, match=cure):
        declare()


def test_the_core_needs_no_extra_and_a_missing_one_says_how_to_install_it():
    script = """
import sys
sys.modules.update(pydantic_ai=None, opentelemetry=None, mcp=None)
import reactifact_nb
reactifact_nb.Workbench().input("hours", 1)
for layer in ("llm", "tracing"):
    try:
        __import__("reactifact_nb." + layer)
    except ImportError as error:
        print(str(error).partition(": ")[2])
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert printed == ['pip install "reactifact-nb[llm]"', 'pip install "reactifact-nb[otel]"']
