import asyncio
import itertools
import threading

import pandas as pd
import pytest
from pydantic import BaseModel

from reactifact_nb import (
    ArtifactError,
    Consume,
    DefinitionError,
    InvalidValue,
    create_agent,
    note,
    produce,
    submodel,
)


class Draft(BaseModel):
    text: str


class Review(BaseModel):
    approved: bool


def simple(name, work, *consumes, makes=None, **options):
    return create_agent(name, consumes=consumes, produces=[produce(makes)(work)], **options)


def test_a_skipped_node_leaves_no_old_output(wb):
    wb.input("n", 5)
    wb.formula("big", lambda n: n * 2, when=lambda n: n > 3)
    wb.formula("after", lambda big: big)
    wb.add(
        simple(
            "noter",
            lambda effects: effects.upsert(1, id="note"),
            Consume(id="n"),
            when=lambda inputs: inputs[0].data > 3,
        )
    )
    assert (wb["after"], wb["note"]) == (10, 1)
    wb["n"] = 1
    assert [(a.status, a.data) for a in map(wb.artifact, ("big", "after"))] == [("skipped", None)] * 2
    assert ("note" in wb, wb.last_run["noter"].status, wb.last_run.invoked) == (False, "skipped", [])


def test_a_fan_in_can_wait_for_any(wb):
    go = threading.Event()
    wb.input("n", 1)
    wb.formula("small", lambda n: "small", when=lambda n: n < 3)
    wb.formula("large", lambda n: "large", when=lambda n: n >= 3)
    wb.formula("slow", lambda: go.wait(20), thread=True)
    wb.formula("either", lambda small, large, slow: (small or large, slow), wait="any")
    wb.add(
        simple(
            "racer",
            lambda inputs, effects: effects.upsert(inputs[0].id, id="first"),
            Consume(id="slow"),
            Consume(id="small"),
            wait="any",
        )
    )
    assert (wb["either"], wb["first"]) == (("small", None), "small")
    go.set()
    wb.wait()
    wb["n"] = 5
    assert (wb["either"], wb["first"]) == (("large", True), "slow")


@pytest.mark.parametrize("thread", [False, True])
def test_a_map_runs_only_the_items_that_changed(wb, thread):
    ran = []
    wb.inputs(regions={"eu": 1, "us": 2}, rate=10)
    wb.formula(
        "costs", lambda regions, rate: ran.append(regions) or regions * rate, map="regions", thread=thread
    )

    def after(**edit):
        wb.wait()
        ran.clear()
        wb.set(**edit) if edit else wb.undo()
        return wb["costs"], sorted(ran)

    assert after(regions={"eu": 1, "us": 3, "jp": 4}) == ({"eu": 10, "us": 30, "jp": 40}, [3, 4])
    assert after(regions={"us": 3}) == ({"us": 30}, [])
    assert after(rate=1) == ({"us": 3}, [3])
    assert after() == ({"us": 30}, [])
    assert after(regions={"us": 3, "eu": 5}) == ({"us": 30, "eu": 50}, [5])


def test_a_map_takes_lists_and_tables_and_names_a_failing_item(wb):
    wb.inputs(sizes=[1, 0, 4], rows=pd.DataFrame({"n": [1, 2]}, index=["a", "b"]))
    wb.formula("shares", lambda sizes: 1 / sizes, map="sizes")
    wb.formula("doubled", lambda rows: rows["n"] * 2, map="rows")
    assert wb["doubled"].to_dict() == {"a": 2, "b": 4}
    with pytest.raises(ArtifactError, match="1 of 3 items failed, first '1': ZeroDivisionError"):
        wb["shares"]
    wb["sizes"] = [1, 2, 4]
    assert (wb["shares"], wb.last_run["shares"].notes["items_run"]) == ([1, 0.5, 0.25], 1)
    wb["sizes"] = [1] * 100_001
    with pytest.raises(ArtifactError, match="the limit is 100,000"):
        wb["shares"]


def test_a_map_keeps_to_its_concurrency(wb):
    running = []
    wb.input("items", list(range(12)))

    @wb.formula(map="items", concurrency=3)
    async def crowd(items):
        running.append(items)
        await asyncio.sleep(0.001)
        size = len(running)
        running.remove(items)
        return size

    assert max(wb["crowd"]) == 3


def counting_loop(wb, step, **options):
    @wb.loop(start={"x": 0.0}, **options)
    def counting(loop):
        loop.formula("x", step)

    return wb["x"], wb["counting"]


def test_a_loop_restarts_on_an_edit_and_shows_only_its_last_round(wb):
    seen = []
    wb.inputs(principal=1000, rate=0.2)
    wb.formula("reported", lambda debt: seen.append(round(debt)))

    @wb.loop(start={"debt": 0.0})
    def financing(loop):
        loop.formula("interest", lambda debt, rate: debt * rate)
        loop.formula("debt", lambda principal, interest: principal + interest)

    with pytest.raises(DefinitionError, match="would ignore a pin"):
        wb.pin("interest", 0)
    wb["rate"] = 0.5
    wb["rate"] = 2
    with pytest.raises(ArtifactError, match="max_rounds=100 in round 100 without converging"):
        wb["debt"]
    wb.undo()
    assert (seen, wb["financing"]["converged"], wb.last_run.invoked) == ([1250, 2000], True, [])


@pytest.mark.parametrize(
    ("options", "rounds", "stopped", "converged"),
    [
        ({"until": lambda x: x >= 3}, 3, "until", True),
        ({"progress": lambda x: min(x, 4), "patience": 2}, 6, "stalled", False),
        ({"max_rounds": 5, "keep_unfinished": True}, 5, "max_rounds", False),
        ({"max_seconds": 0, "keep_unfinished": True}, 1, "max_seconds", False),
        ({"max_cost": 2, "keep_unfinished": True}, 4, "max_cost", False),
    ],
)
def test_a_loop_says_why_it_stopped(wb, options, rounds, stopped, converged):
    report = {"rounds": rounds, "stopped": stopped, "converged": converged}
    assert counting_loop(wb, lambda x: note(cost=0.5) or x + 1, **options) == (rounds, report)


def test_a_loop_that_diverges_or_stands_still_is_not_converged(wb):
    assert counting_loop(wb, lambda x: 1.0, until=lambda x: x > 1)[1]["stopped"] == "stalled"
    with pytest.raises(ArtifactError, match="diverged"):
        counting_loop(wb, lambda x: float("inf"))


def test_a_writer_and_a_reviewer_take_turns(wb):
    lengths = itertools.count(1)

    async def write(context, effects):
        assert (context.latest(Review) is None) == (next(lengths) == 1)
        earlier = context.get("draft")
        effects.upsert(
            Draft(text=(earlier.data.text if earlier else "") + context.get("topic").data), id="draft"
        )

    def review(inputs, effects):
        effects.upsert(Review(approved=len(inputs[0].data.text) > 2), id="review")

    wb.input("topic", "x")

    @wb.loop(start={"draft": None, "review": None}, until=lambda review: review.approved)
    def editing(loop):
        reads = (
            Consume(id="topic"),
            Consume(Draft, id="draft", optional=True),
            Consume(Review, id="review", optional=True),
        )
        loop.add(simple("writer", write, *reads, makes=Draft))
        loop.add(simple("reviewer", review, Consume(Draft), makes=Review))

    assert (wb["draft"].text, wb["review"].approved, wb["editing"]["rounds"]) == ("xxx", True, 3)


def test_writers_of_a_memory_come_before_its_readers_in_a_fixed_order(wb):
    def scribe(name, delay):
        async def write(context, inputs, effects):
            await asyncio.sleep(delay)
            effects.remember("log", (name, inputs[0].data, len(context.memory("log"))))

        return simple(name, write, Consume(id="n"), remembers=["log"])

    wb.input("n", 1)
    wb.memory("log")
    wb.add(scribe("a", 0.02), scribe("b", 0))
    wb.formula("size", lambda log: len(log))
    assert wb["size"] == 2
    fork = wb.branch("fork")
    wb["n"] = 2
    assert wb["log"] == [("a", 1, 0), ("b", 1, 0), ("a", 2, 2), ("b", 2, 2)]
    assert [run.saw for run in wb.replay().runs if run.name == "a"] == [{"log": 0}, {"log": 1}]
    assert (fork["size"], wb.undo(), wb["size"], wb.redo(), wb["size"]) == (2, True, 2, True, 4)
    wb["log"] = []
    assert (wb["size"], wb.undo(), wb["size"]) == (0, True, 4)


def test_a_merge_keeps_the_memory_entries_of_both_sides(wb):
    wb.inputs(a=1, b=10, other=0)
    wb.memory("log")
    for name in "ab":
        work = lambda inputs, effects: effects.remember("log", inputs[0].data)  # noqa: E731
        wb.add(simple(f"{name} scribe", work, Consume(id=name), remembers=["log"]))
    draft, follower = wb.branch("draft"), wb.scenario("follower", other=1)
    for step in (2, 3):
        draft["a"], wb["b"] = step, step * 10
    wb.merge(draft)
    assert wb["log"] == follower["log"] == [1, 10, 20, 30, 2, 3]
    draft["a"] = 4
    draft.merge(wb)
    assert draft["log"] == [1, 10, 2, 3, 4, 20, 30]
    wb.undo()
    assert wb["log"] == [1, 10, 20, 30]


def test_dependents_wait_for_an_answer_which_lapses_with_its_question(wb):
    wb.inputs(amount=100, other=1)
    ask = lambda inputs, effects: effects.ask(f"Pay {inputs[0].data}?", type=bool, id="approved")  # noqa: E731
    wb.add(simple("gate", ask, Consume(id="amount"), Consume(id="other")))
    wb.formula("paid", lambda amount, approved: amount * approved)
    assert wb.artifact("paid").status == "waiting"
    with pytest.raises(InvalidValue, match="valid boolean"):
        wb.answer("approved", "perhaps")
    wb.answer("approved", True)
    wb["other"] = 2
    assert (wb["paid"], wb.questions, wb.why("approved").inputs[0].id) == (100, [], "amount")
    wb["amount"] = 500
    read_earlier = wb.questions[0]
    wb["amount"] = 900
    with pytest.raises(InvalidValue, match="has changed since you read it"):
        wb.answer(read_earlier, True)
    with pytest.raises(ArtifactError, match="waits for an answer"):
        wb["paid"]
    assert [question.text for question in wb.questions] == ["Pay 900?"]
    wb.undo()
    wb.undo()
    assert wb["paid"] == 100


def test_a_replay_invokes_nothing_and_a_live_one_finds_the_first_divergence(wb):
    ticket = itertools.count()
    wb.input("n", 1)
    wb.formula("double", lambda n: n * 2)
    wb.add(simple("drifter", lambda effects: effects.upsert(next(ticket), id="number"), Consume(id="double")))
    wb.formula("label", lambda number: f"#{number}")
    wb["n"] = 2
    head = wb.head
    assert [model["number"] for run, model in wb.replay() if run.name == "drifter"] == [0, 1]
    divergence = wb.replay(live=True).divergence
    assert divergence[1:] == ("drifter", "number", ["label"], 0, 2)
    assert (wb.head, wb["label"]) == (head, "#1")


@submodel(inputs={"hours": float, "rate": float}, outputs={"cost": float})
def team(group):
    group.formula("base", lambda hours, rate: hours * rate)
    group.formula("cost", lambda base: base, when=lambda hours: hours > 0)
    group.add(
        simple(
            "noter",
            lambda context, effects: effects.upsert(context.get("cost").data, id="note"),
            Consume(id="cost"),
        )
    )


def test_placements_of_a_sub_model_are_independent(wb):
    wb.input("hours", 10)
    wb.place("eu", team, hours="hours", rate=60)
    wb.place("us", team, hours="hours", rate=80)
    wb["us.rate"] = 90
    assert (wb["eu.note"], wb["us.note"], wb.last_run.invoked) == (
        600,
        900,
        ["us.base", "us.cost", "us.noter"],
    )
    wb.place("us", team, hours="hours", rate=80)
    assert (wb["us.cost"], wb.last_run.invoked) == (900, [])
    del wb["eu"]
    assert not any(name.startswith("eu") for name in wb)


def test_a_sub_model_checks_its_ports(wb):
    wb.input("label", "ten")
    wb.place("eu", team, hours="label", rate=1)
    with pytest.raises(ArtifactError, match=r"'eu\.hours' must be float"):
        wb["eu.cost"]
    with pytest.raises(DefinitionError, match="needs rate="):
        wb.place("us", team, hours=1)
    leaky = submodel(inputs={}, outputs={})(lambda group: group.formula("x", lambda label: label))
    with pytest.raises(DefinitionError, match="has no 'label'"):
        wb.place("us", leaky)
