import asyncio
import threading
from itertools import pairwise

import pytest
from pydantic import BaseModel

from reactifact_nb import Consume, Context, Runtime, Workbench, create_agent, produce, submodel
from reactifact_nb.code.current_run import current_run
from tests.panel.viewer import Refused


class Price(BaseModel):
    value: float


class Gross(BaseModel):
    value: float


class Label(BaseModel):
    text: str


class Verdict(BaseModel):
    approved: bool
    budget: int
    comment: str = "none"


@produce(Gross)
async def gross(inputs, effects):
    await asyncio.sleep(0.01)
    made = effects.upsert(Gross(value=inputs[0].data.value * 2), id="gross")
    effects.link(made, "based_on", inputs[0].id)


@produce(Label)
async def label(inputs, effects):
    effects.upsert(Label(text=f"{inputs[0].data.value:g} euros"), id="label")


def runtime():
    agents = [create_agent("vat", [Consume(Price)], [gross]), create_agent("tag", [Consume(Gross)], [label])]
    return Runtime(Context(), agents)


def test_agents_are_joined_up_before_anything_has_run(show):
    view = show(Workbench.of(runtime().context.engine))
    chain = ["Price (type)", "vat (agent)", "Gross (type)", "tag (agent)", "Label (type)"]
    assert view.edges == {(a, b, "reads") for a, b in pairwise(chain)}


def test_a_panel_edit_runs_a_runtimes_agents_to_the_end(show):
    agents = runtime()
    agents.context.create(Price(value=1), id="price")
    agents.run()
    view = show(Workbench.of(agents.context.engine))
    assert {"from": "gross", "to": "price", "kind": "link", "label": "based_on"} in view.state["edges"]
    view.type("price.value", "4")
    view.until(lambda: view.shows("label") == ("8 euros", 1, "fresh"))
    assert view.run["caption"] == "edit price: 2 of 2 agents ran"


def test_a_map_lists_its_items_with_those_that_ran_or_failed(show):
    wb = Workbench()
    wb.input("regions", {"eu": 2, "us": 4})
    wb.formula("costs", lambda regions: 8 / regions, map="regions")
    view = show(wb)
    view.type("regions", "{'eu': 2, 'us': 1}")
    items = view.ask("items", name="costs", count=50)
    assert [(item["label"], item["text"], item["ran"]) for item in items] == [
        ("eu", "4", False),
        ("us", "8", True),
    ]
    view.type("regions", "{'eu': 2, 'us': 0, 'uk': 1}")
    assert view.shows("costs", "items", "status") == (3, "failed")
    assert view.ask("items", name="costs", count=2)[1]["status"] == "failed"


def test_a_loop_is_a_group_with_a_back_edge_and_never_claims_to_have_converged(show):
    wb = Workbench()
    wb.inputs(principal=1000, rate=0.2)

    @wb.loop(start={"debt": 0.0}, max_rounds=20)
    def financing(loop):
        loop.formula("interest", lambda debt, rate: debt * rate)
        loop.formula("debt", lambda principal, interest: principal + interest)

    view = show(wb)
    assert view.state["groups"] == [{"id": "financing (group)", "label": "financing", "kind": "loop"}]
    assert {("debt", "interest", "back"), ("interest", "debt", "reads")} <= view.edges
    assert view.nodes["financing (agent)"]["text"].startswith("converged in round")
    assert "debt * rate" in dict(view.ask("details", name="interest")["texts"])["Source"]
    view.type("rate", "0.99")
    assert "max_rounds" in view.nodes["financing (agent)"]["text"]
    assert view.nodes["debt"]["status"] != "fresh"


def test_a_submodel_is_a_group(wb, show):
    @submodel(inputs={"hours": float}, outputs={"cost": float})
    def team(group):
        group.formula("cost", lambda hours: hours * 2)

    wb.place("eu", team, hours="hours")
    assert show(wb).shows("eu.cost", "label", "group", "text") == ("cost", "eu (group)", "20")


def test_a_typed_question_is_answered_field_by_field(wb, view):
    @produce()
    def ask(inputs, effects):
        effects.ask(f"Spend {inputs[0].data:g}?", type=Verdict, id="verdict", about="reason\n" * 50)

    wb.add(create_agent("gate", [Consume(id="total")], [ask]))
    view.until(lambda: view.questions)
    earlier = view.questions[0]
    assert earlier["text"] == "Spend 515?\n" + "reason\n" * 50
    assert [field["kind"] for field in earlier["fields"]] == ["bool", "number", "text"]
    view.type("hours", "20")
    texts = {"approved": "true", "budget": "900", "comment": "none"}
    with pytest.raises(Refused, match="question has changed"):
        view.ask("answer", name="verdict", digest=earlier["digest"], texts=texts)
    view.ask("answer", name="verdict", digest=view.questions[0]["digest"], texts=texts)
    assert (wb["verdict"], view.questions) == (Verdict(approved=True, budget=900), [])


def test_streamed_text_then_tokens_and_cost_show_on_the_node(wb, view):
    finish = threading.Event()

    @produce()
    def explain():
        current_run.get().note(text="Costs rose")
        finish.wait(10)
        current_run.get().note(tokens=1234, cost=0.0021)

    wb.add(create_agent("writer", produces=[explain], thread=True))
    view.until(lambda: view.nodes.get("writer (agent)", {}).get("note") == "Costs rose")
    finish.set()
    view.until(lambda: view.shows("writer (agent)", "status", "note") == ("fresh", "1,234 tokens · $0.0021"))


def test_each_attempt_is_listed(wb, view):
    wb.formula("flaky", lambda hours: 1 / 0, retries=1, backoff=0)
    view.until(lambda: view.nodes.get("flaky", {}).get("status") == "failed")
    assert view.nodes["flaky"]["note"] == "2 failed tries"
    assert dict(view.ask("details", name="flaky")["texts"])["Attempts"].count("ZeroDivisionError") == 2
