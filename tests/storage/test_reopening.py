"""What a restart brings back, and what it computes again."""

import asyncio
import random
from functools import partial

import numpy as np
import pandas as pd
import pytest

from reactifact_nb import ArtifactError, DefinitionError, InvalidValue, MergeConflict, Workbench
from tests.storage.reopening import reopened


def ledger(wb):
    wb.input("hours", 10, ge=0, le=200, unit="h")
    wb.inputs(rate=50.0, extras=[1, 2])
    wb.formula("cost", lambda hours, rate: hours * rate)
    wb.formula("total", lambda cost, extras: cost + sum(extras))
    return wb


def test_inputs_work_before_anything_is_declared(wb):
    ledger(wb).set(hours=12, extras=[5])
    wb = reopened(wb)
    assert (wb["hours"], wb["extras"], wb.artifact("total").status) == (12, [5], "stale")
    with pytest.raises(ArtifactError, match=r"'total' is not defined yet\. Run its cell .* del wb"):
        wb["total"]
    with pytest.raises(InvalidValue, match="less than or equal to 200"):
        wb["hours"] = 201
    with pytest.raises(InvalidValue, match="valid list"):
        wb["extras"] = 3
    wb.set(hours=1, extras=[7])
    assert ledger(wb)["total"] == 57


def test_history_versions_and_the_undo_stack_come_back(wb):
    ledger(wb)
    for hours in (11, 12, 13):
        wb["hours"] = hours
    wb.undo()
    history, total = wb.history(), wb.artifact("total")
    wb = ledger(reopened(wb))
    pd.testing.assert_frame_equal(wb.history()[: len(history)], history, check_frame_type=False)
    again = wb.artifact("total")
    assert (again.version, again.created_at, again.status) == (total.version, total.created_at, "fresh")
    assert (wb.redo(), wb["total"], wb.last_run.invoked) == (True, 653, [])
    assert [(wb.undo(), wb["hours"])[1] for _ in range(4)] == [12, 11, 10, 10]
    wb["hours"] = 99
    assert wb.artifact("hours").version == 4


def test_branches_scenarios_and_pins_come_back(wb):
    def notebook(wb):
        ledger(wb).scenario("rush", rate=80)
        wb.branch("flat").formula("cost", lambda: 100)
        return wb

    notebook(wb).pin("cost", 1)
    wb.branches["rush"]["extras"] = [9]
    wb.branches["rush"].unpin("cost")
    wb.branch("old").rename("kept")
    wb.branch("gone")["hours"] = 77
    gone = wb.branches["gone"].head
    wb.delete_branch("gone")
    wb = notebook(reopened(wb))
    wb["hours"] = 20
    assert wb.compare().loc["total"].to_dict() == {"main": 4, "rush": 1609, "flat": 103, "kept": 4}
    assert wb.at(gone)["hours"] == 77


def test_the_merge_base_comes_back(wb):
    draft = ledger(wb).branch("draft")
    draft["rate"] = 60.0
    wb.merge(draft)
    wb["rate"], draft["hours"] = 70.0, 2
    wb = ledger(reopened(wb))
    wb.merge("draft")
    assert wb["cost"] == 140


def test_changed_code_is_recomputed_on_every_branch(wb):
    ledger(wb).scenario("rush", rate=80)
    wb["hours"] = 12
    wb = reopened(wb)
    wb.formula("cost", lambda hours, rate: hours * rate * 2)
    wb.formula("total", lambda cost, extras: cost + sum(extras))
    assert wb.compare().loc["total"].tolist() == [1203, 1923]
    wb.undo()
    assert wb["total"] == 1003


def test_a_plain_formula_runs_again_because_it_may_read_the_world(wb, tmp_path):
    source = tmp_path / "factor.txt"

    def notebook(wb):
        wb.input("hours", 1)
        wb.formula("scaled", lambda hours: hours * int(source.read_text()))
        return wb

    source.write_text("2")
    assert notebook(wb).scenario("long", hours=10)["scaled"] == 20
    source.write_text("3")
    assert notebook(reopened(wb)).compare().loc["scaled"].tolist() == [3, 30]


def test_cached_results_come_back_unless_their_code_changed(wb, capsys):
    def slow(n):
        print("ran", n)
        return np.arange(n)

    wb.input("n", 5_000)
    wb.formula(slow, cache=True)
    wb["n"] = 6_000
    wb = reopened(reopened(wb))
    wb.formula(slow, cache=True)
    assert len(wb["slow"]) == 6_000
    wb["n"] = 5_000
    assert (len(wb["slow"]), capsys.readouterr().out) == (5_000, "ran 5000\nran 6000\n")
    wb = reopened(wb)
    wb.formula("slow", lambda n: n + 1, cache=True)
    assert wb["slow"] == 5_001


def test_large_and_unstorable_results_are_computed_again(wb, path):
    def notebook(wb):
        wb.input("n", 1)
        wb.formula("big", lambda n: np.full(1_000_000, n))
        wb.formula("scale", lambda n: lambda x: x * n)
        return wb

    past = notebook(wb).head
    wb["n"] = 2
    wb = reopened(wb)
    assert path.stat().st_size < 100_000
    with pytest.raises(ArtifactError, match="not defined yet"):
        wb.at(past)["big"]
    notebook(wb)
    assert (wb["big"][0], wb["scale"](5), wb.at(past)["big"][0]) == (2, 10, 1)


def test_a_failure_stays_in_the_history_and_is_tried_again(wb, tmp_path):
    source = tmp_path / "rate.txt"
    wb.formula("rate", lambda: source.read_text(), cache=True)
    failed = wb.head
    source.write_text("50")
    wb = reopened(wb)
    assert type(wb.at(failed).artifact("rate").error).__name__ == "FileNotFoundError"
    wb.formula("rate", lambda: source.read_text(), cache=True)
    assert wb["rate"] == "50"


def test_a_formula_that_the_notebook_no_longer_has_can_be_removed(wb):
    wb = reopened(ledger(wb))
    del wb["total"]
    assert "total" not in reopened(wb)


def test_the_notebook_may_have_turned_a_formula_into_an_input_and_back(wb):
    wb = reopened(ledger(wb))
    wb.input("cost", 7)
    wb.formula("hours", lambda cost, rate: cost / rate)
    assert wb["hours"] == 0.14
    wb.input("rate", 50.0)
    with pytest.raises(DefinitionError, match="two producers"):
        wb.formula("rate", lambda: 1)


def test_a_run_that_the_restart_cut_short_starts_again(wb):
    async def slow(seconds):
        await asyncio.sleep(seconds)
        return seconds

    wb.input("seconds", 0)
    wb.formula(slow, cache=True)
    wb.wait()
    wb["seconds"] = 0.3
    wb = reopened(wb)
    wb.formula(slow, cache=True)
    assert wb["slow"] == 0.3


def test_opening_again_in_one_process_keeps_everything_working(wb, path, monkeypatch):
    ledger(wb)["hours"] = 12
    head = wb.head
    monkeypatch.chdir(path.parent)
    again = ledger(Workbench(path.name))
    assert (again.head, again["total"]) == (head, 603)
    wb["hours"] = 1
    assert again["total"] == reopened(again).at(wb.engine.head)["total"] == 53


def edit_and_merge(other, hours, prefer, branch):
    branch.branches[other]["hours"] = hours
    branch.merge(other, prefer)


@pytest.mark.parametrize("seed", range(12))
def test_restarts_make_no_difference(wb, seed):
    """The same random session, once with restarts and once with only the notebook run again."""
    chance = random.Random(seed)
    pair = [ledger(wb), ledger(Workbench())]
    for step in range(40):
        on, other = (chance.choice(list(pair[1].branches)) for _ in range(2))
        number = chance.randrange(5)
        action = chance.choice(
            [
                lambda b, n=number: b.set(hours=n),
                lambda b, n=number: b.set(extras=[n], rate=n),
                lambda b, n=number: b.pin("cost", n),
                lambda b: b.unpin("cost"),
                lambda b: b.undo(),
                lambda b: b.redo(),
                lambda b, name=f"b{step}": b.branch(name).name,
                lambda b, name=f"s{step}", n=number: b.scenario(name, extras=[n, n]).name,
                partial(edit_and_merge, other, 50 + step, None),
                partial(edit_and_merge, other, 50 + step, "theirs"),
            ]
        )
        outcomes = []
        for workbench in pair:
            try:
                outcomes.append(action(workbench.branches[on]))
            except MergeConflict as error:
                outcomes.append(sorted(error.conflicts))
        assert outcomes[0] == outcomes[1]
        tables = [workbench.compare().to_dict() for workbench in pair]
        assert tables[0] == tables[1]
        if chance.random() < 0.25:
            pair = [ledger(reopened(pair[0])), ledger(pair[1])]
