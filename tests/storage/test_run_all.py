"""Run All on an unchanged notebook leaves its history and its file as they were."""

import asyncio
import enum
import shutil
import subprocess
import sys
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
from pydantic import BaseModel, Field

from reactifact_nb import Consume, Context, Runtime, Workbench, create_agent, produce, submodel
from tests.storage.reopening import reopened


class Tier(enum.Enum):
    BASIC = 1
    GOLD = 2


class Plan(BaseModel):
    tier: Tier = Tier.BASIC
    seats: int = 1


class Row(BaseModel):
    sku: str
    price: float


@dataclass
class Van:
    load: float


class Rule:
    """Of no type that a file can hold."""

    def __init__(self, factor):
        self.factor = factor


def inputs(wb):
    wb.inputs(text="a" * 300, day=date(2027, 1, 1), amount=Decimal("1.10"), nothing=None, flag=True)
    wb.inputs(tier=Tier.GOLD, vans=[Van(1)], van=Van(2), weights=np.array([1, np.nan]), tags={"a"})
    wb.inputs(series=pd.Series([1.0]), frame=pd.DataFrame({"a": [1]}), plans={"a": Plan()})
    wb.input("bounded", 3, type=Annotated[int, Field(ge=0)])
    wb.input("plan", Plan())
    wb.formula("seats", lambda plan, van: plan.seats * van.load)


def tables(wb):
    frame = pd.DataFrame({"sku": ["a", "b"], "price": [1.0, 2.0]})
    wb.table("prices", frame, row=Row, key="sku")["a", "price"] = 5
    wb.table("keyless", frame)
    wb.table("filed", "filed.csv", key="sku")
    wb.scenario("dear").table("prices")["b", "price"] = 9
    wb.formula("spend", lambda prices, filed, n: n * prices["price"].sum() + filed["price"].sum())


def large_results(wb):
    wb.formula("array", lambda n: np.arange(10_000) * n)
    wb.formula("sheet", lambda array: pd.DataFrame({"a": array, "b": "text"}))
    wb.formula("total", lambda sheet: sheet["a"].sum())
    wb.formula("kept", lambda array: array + 1, cache=True)


def unstorable_results(wb):
    wb.formula("scale", lambda n: lambda x: x * n)
    wb.formula("rule", lambda n: Rule(n), cache=True)
    wb.formula("scaled", lambda scale, rule: scale(rule.factor))
    wb.formula("address", lambda n: f"postgres://me:{'hunter2' * n}@db/plan")
    wb.memory("made")
    make = produce()(lambda effects: (effects.create(Rule(1), id="tool"), effects.remember("made", 1)))
    wb.add(create_agent("maker", [Consume(id="n")], [make], remembers=["made"]))


def unfinished_results(wb):
    wb.formula("behind", lambda broken, other: broken + other)
    wb.formula("other", lambda n: {}[Rule(n)])
    wb.formula("broken", lambda n: n / 0)
    wb.formula("lacking", lambda missing: missing)
    wb.formula("skipped", lambda n: n, when=lambda n: n < 0)
    wb.formula("either", lambda skipped, double: skipped or double, wait="any")


def late_results(wb):
    async def slow(double):
        await asyncio.sleep(0.001)
        return double + 1

    wb.formula(slow)
    wb.formula("threaded", lambda slow: [slow], thread=True)
    wb.formula("mapped", lambda threaded: threaded + 1, map="threaded")
    wb.formula("unread", lambda n: n, lazy=True)
    wb.formula("read", lambda n: n, lazy=True)
    wb.formula("costly", lambda n: n, costly=True)
    wb["read"]


def pins(wb):
    wb.formula("pinned", lambda n: n)
    wb.pin("pinned", Plan(seats=7))
    wb.formula("after", lambda pinned, n: pinned.seats * n)
    wb.scenario("held", double=0)


def agents(wb):
    @produce()
    async def review(inputs, effects):
        effects.create(Plan(seats=inputs[0].data), id="proposal")
        effects.ask("Go ahead?", type=bool, id="approved")
        effects.ask("Why?", id="reason")
        effects.remember("seen", inputs[0].data)

    wb.memory("seen", [0])
    wb.memory("scratch", stored=False)
    wb.add(create_agent("reviewer", [Consume(id="double")], [review], remembers=["seen"]))
    wb.add(create_agent("critic", [Consume(Plan)], [produce()(lambda: 1 / 0)]))
    wb.formula("count", lambda seen, scratch, approved: len(seen + scratch) * approved)
    wb.formula("explained", lambda reason: reason)
    wb.wait()
    wb.answer("approved", True)


def groups(wb):
    @wb.loop(start={"debt": 0.0})
    def financing(loop):
        loop.formula("debt", lambda double, debt: double + debt / 4)

    @submodel(inputs={"seats": int, "price": float}, outputs={"cost": float})
    def office(group):
        group.formula("cost", lambda seats, price: seats * price)

    wb.place("berlin", office, seats=12, price="debt")


def own_code_and_merges(wb):
    wb.input("m", 1)
    wb.branch("flat").formula("double", lambda: 100)
    wb.branch("flat").input("own", [1])
    wb.scenario("more", n=40).scenario("most", m=9)
    wb.branch("offer")["m"] = 5
    wb.branch("offer").formula("discount", lambda m: m / 100)
    wb.merge("offer")
    wb.branch("flat").branch("flatter")


PARTS = (
    *(inputs, tables, large_results, unstorable_results, unfinished_results),
    *(late_results, pins, agents, groups, own_code_and_merges),
)


def run_all(wb, part):
    wb.input("n", 1)
    wb.formula("double", lambda n: 2 * n)
    part(wb)
    wb.scenario("more", n=40)
    wb.branch("draft")
    for branch in wb.branches.values():
        branch.wait()
    return wb


def account(wb):
    return {
        name: (
            branch.head,
            branch.context.version,
            branch.history().to_dict("split"),
            {id: (branch.artifact(id).version, branch.artifact(id).status) for id in branch},
        )
        for name, branch in wb.branches.items()
    }


@pytest.mark.parametrize("part", PARTS)
def test_run_all_changes_nothing(wb, path, part, monkeypatch):
    monkeypatch.chdir(path.parent)
    path.with_name("filed.csv").write_text("sku,price\na,1\n")
    run_all(wb, part)
    wb.branches["draft"]["n"] = 7
    wb["n"] = 2
    wb.wait()
    before = account(run_all(wb, part))
    wb.refresh()
    content = path.read_bytes()
    assert account(run_all(wb, part)) == before
    for _ in range(2):
        wb = reopened(wb)
        assert wb.artifact("double").status == "stale"
        assert [branch.head for branch in wb.branches.values()] == [each[0] for each in before.values()]
        assert account(run_all(wb, part)) == before
    wb.close()
    assert path.read_bytes() == content


def test_the_next_edit_is_the_next_commit(wb):
    run_all(wb, large_results).set(n=2)
    wb.set(n=3)
    wb.undo()
    wb = run_all(reopened(wb), large_results)
    head, last = wb.head, max(branch.head for branch in wb.branches.values())
    assert (wb.redo(), wb["double"], wb.head) == (True, 6, last + 1)
    wb.rollback(head)
    before = account(wb)
    wb = run_all(reopened(wb), large_results)
    assert account(wb) == before
    assert wb.history().loc[last + 1, "parent"] == head
    assert wb.history()["message"].iloc[-1] == f"roll back to {head}"
    assert (wb.at(last + 1)["total"], wb.at(last + 1).head) == (3 * 49_995_000, last + 1)
    assert (wb.branch("then", at=last + 1)["double"], wb.diff(last + 1).loc["n", "after"]) == (6, 2)
    assert [model["n"] for run, model in wb.replay() if run.name == "double"] == [1, 2, 3]
    assert [(wb.undo(), wb["n"])[1] for _ in range(3)] == [3, 2, 1]


@pytest.mark.parametrize("size", [1, 10_000])
def test_a_result_that_differs_is_a_commit(wb, size):
    def notebook(wb):
        wb.formula("draws", lambda: np.random.random(size))
        wb.formula("first", lambda draws: draws[0], cache=True)
        return wb

    head = notebook(wb).head
    wb = notebook(reopened(wb))
    assert (wb.head > head, wb.artifact("draws").version, wb["first"]) == (True, 1, wb["draws"][0])
    assert reopened(wb).artifact("first").version == 1


def test_an_edit_before_the_formulas_are_declared_leaves_no_old_result_as_fresh(wb):
    wb.input("n", 1)
    wb.formula("double", lambda n: 2 * n, cache=True)
    wb = reopened(wb)
    wb["n"] = 2
    wb = reopened(wb)
    wb.formula("double", lambda n: 2 * n, cache=True)
    assert wb["double"] == 4


def test_a_clone_in_another_folder_is_left_alone_too(tmp_path, monkeypatch):
    def notebook(folder):
        monkeypatch.chdir(folder)
        wb = Workbench("plan.rfx")
        wb.input("n", 1)
        wb.table("filed", "filed.csv", key="sku")
        wb.formula("spend", lambda n: n * pd.read_csv("filed.csv")["price"].sum())
        wb.close()
        return (folder / "plan.rfx").read_bytes()

    (mine := tmp_path / "mine").mkdir()
    (mine / "filed.csv").write_text("sku,price\na,1\n")
    assert notebook(mine) == notebook(shutil.copytree(mine, tmp_path / "yours"))


def test_a_runtime_that_runs_again_changes_nothing(path):
    def notebook():
        context = Context(path)
        context.create(Plan(), id="plan")
        count = produce()(lambda inputs, effects: effects.create(inputs[0].data.seats, id="seats"))
        Runtime(context, [create_agent("counter", [Consume(Plan)], [count])]).run()
        version = context.version
        context.close()
        return version, path.read_bytes()

    assert notebook() == notebook()


SCRIPT = """
import sys
from reactifact_nb import Workbench
wb = Workbench(sys.argv[1])
wb.inputs(n=1, m=1)
wb.formula("row", lambda n, m: list(range(1000 * n * m)))
wb.scenario("more", m=2)
wb["n"] = 2
"""


def test_a_process_that_ends_leaves_its_scenarios_nothing_to_catch_up_on(path):
    def run():
        subprocess.run([sys.executable, "-c", SCRIPT, path], check=True)
        return path.read_bytes()

    assert run() == run()


def test_closing_starts_no_costly_run(wb, capsys):
    wb.inputs(n=1, m=1)
    wb.formula("quote", lambda n, m: print(n, m), costly=True)
    wb.scenario("more", m=2)
    wb["n"] = 2
    wb.close()
    assert "2 2" not in capsys.readouterr().out
