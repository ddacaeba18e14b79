"""Recorded runs, questions, answers and memories across a restart."""

from typing import Literal

import numpy as np
import pytest
from pydantic import BaseModel

from reactifact_nb import (
    ArtifactError,
    Consume,
    Context,
    InvalidValue,
    Runtime,
    StorageError,
    create_agent,
    produce,
)
from tests.storage.reopening import reopened


class Quote(BaseModel):
    price: float


class Summary(BaseModel):
    text: str


@produce(Summary)
async def summarise(inputs, effects):
    print("summarised", inputs[0].id)
    made = effects.create(Summary(text=f"costs {inputs[0].data.price}"), id=f"summary:{inputs[0].id}")
    effects.link(made, "based_on", inputs[0].id)


def summariser():
    return create_agent("summariser", [Consume(Quote)], [summarise])


def test_recorded_runs_are_reused_with_their_provenance(path):
    context = Context(path)
    first, second = context.create(Quote(price=1)), context.create(Quote(price=2))
    assert Runtime(context, [summariser()]).run().invoked == ["summariser"] * 2
    context = reopened(context)
    assert context.get(f"summary:{first.id}").status == "stale"
    context.update(second.id, Quote(price=3))
    assert Runtime(context, [summariser()]).run().invoked == ["summariser"]
    assert [(a.data.text, a.version) for a in context.list_artifacts(Summary)] == [
        ("costs 1.0", 0),
        ("costs 3.0", 1),
    ]
    assert [a.id for a in context.related(f"summary:{first.id}", "based_on")] == [first.id]


def test_an_agent_with_other_code_runs_again(wb):
    wb.input("quote", Quote(price=1))
    wb.add(summariser())
    wb.wait()
    wb = reopened(wb)
    terse = produce(Summary)(lambda effects: effects.create(Summary(text="cheap"), id="verdict"))
    wb.add(create_agent("summariser", [Consume(Quote)], [terse]))
    assert (wb["verdict"].text, "summary:quote" in wb) == ("cheap", False)


def test_a_run_is_reused_when_the_large_result_that_it_read_comes_out_equal(wb):
    def notebook(wb):
        mean = produce(float)(lambda inputs, effects: effects.create(float(inputs[0].data.mean()), id="mean"))
        wb.add(create_agent("analyst", [Consume(id="series")], [mean]))
        wb.formula("series", lambda: np.arange(100_001))
        return wb.last_run.invoked, wb["mean"]

    assert notebook(wb) == (["series", "analyst"], 50_000)
    assert notebook(reopened(wb)) == (["series"], 50_000)


def test_a_run_whose_output_cannot_be_stored_runs_again(wb):
    maker = create_agent(
        "maker", produces=[produce()(lambda effects: effects.create(len, id="tool"))], cache=True
    )
    wb.add(maker)
    wb = reopened(wb)
    wb.add(maker)
    assert (wb.last_run.invoked, wb["tool"]) == (["maker"], len)


def test_removing_an_agent_that_was_not_declared_again_retracts_its_outputs(wb):
    wb.input("quote", Quote(price=1))
    wb.add(summariser())
    wb.wait()
    wb = reopened(wb)
    del wb["summariser"]
    assert list(wb) == ["quote"]
    wb.undo()
    wb.add(summariser())
    assert wb["summary:quote"].text == "costs 1.0"


def test_what_a_merge_brought_from_another_branchs_agent_stays_fresh(wb):
    wb.input("quote", Quote(price=1))
    fork = wb.branch("fork")
    fork.add(summariser())
    fork.wait()
    wb.merge(fork)
    wb = reopened(wb)
    wb.input("quote", Quote(price=1))
    assert (wb["summary:quote"].text, wb.why("summary:quote").inputs[0].id) == ("costs 1.0", "quote")
    wb["quote"] = Quote(price=2)
    assert wb.artifact("summary:quote").status == "stale"


@pytest.mark.parametrize(("kind", "answer"), [(Literal["yes", "no"], "yes"), (Quote, Quote(price=2))])
def test_an_open_question_and_then_its_answer_come_back(wb, kind, answer):
    def notebook(wb):
        ask = produce()(lambda effects: effects.ask("Go ahead?", type=kind, id="approved", about=[1]))
        wb.add(create_agent("gate", produces=[ask]))
        return wb

    wb = notebook(reopened(notebook(wb)))
    assert wb.last_run.invoked == []
    assert [(question.text, question.type) for question in wb.questions] == [("Go ahead?", kind)]
    with pytest.raises(InvalidValue):
        wb.answer("approved", "perhaps")
    wb.answer("approved", answer)
    wb = notebook(reopened(wb))
    assert (wb["approved"], wb.questions) == (answer, [])


def scribe(wb, **memory):
    wb.input("word", "first")
    wb.memory("seen", **memory)
    note = produce()(
        lambda inputs, effects: effects.remember("seen", Summary(text=inputs[0].data[::-1] * 50))
    )
    wb.add(create_agent("scribe", [Consume(id="word")], [note], remembers=["seen"]))
    return wb


def test_a_stored_memory_comes_back_with_no_entry_twice(wb, path):
    scribe(wb)
    for number in range(200):
        wb["word"] = f"word {number}"
    entries = wb["seen"]
    wb = reopened(wb)
    assert wb["seen"] == entries
    assert path.stat().st_size < 600_000  # the 200 states of the memory add up to 8 MB
    scribe(wb)["word"] = "ba"
    assert scribe(reopened(wb))["seen"] == [*entries, Summary(text="ab" * 50)]


def test_a_transient_memory_is_never_written(wb, path):
    scribe(wb, initial=["unwritten"], stored=False)["word"] = "terces"
    assert len(wb["seen"]) == 3
    wb = reopened(wb)
    assert b"secret" not in path.read_bytes()
    assert b"unwritten" not in path.read_bytes()
    with pytest.raises(ArtifactError, match="not stored"):
        wb["seen"]
    assert scribe(wb, initial=["unwritten"], stored=False)["seen"] == ["unwritten"]


def test_an_entry_that_a_stored_memory_cannot_keep_is_refused(wb):
    wb.memory("seen")
    agent = create_agent(
        "scribe", [], [produce()(lambda effects: effects.remember("seen", len))], remembers=["seen"]
    )
    with pytest.raises(StorageError, match="'scribe' cannot be stored"):
        wb.add(agent)
    assert wb["seen"] == []


def test_a_loop_is_not_played_again(wb):
    def notebook(wb):
        wb.inputs(principal=1000, rate=0.2)

        @wb.loop(start={"debt": 0.0}, max_rounds=50)
        def financing(loop):
            loop.formula("debt", lambda principal, debt, rate: principal + debt * rate)

        return wb.last_run.invoked, round(wb["debt"])

    assert notebook(wb) == (["financing"], 1250)
    assert notebook(reopened(wb)) == ([], 1250)
