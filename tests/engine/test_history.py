import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, model_validator

from reactifact_nb import (
    ArtifactError,
    DefinitionError,
    InvalidValue,
    MergeConflict,
    UnknownArtifact,
    Workbench,
)
from reactifact_nb.engine.core import action


class Shares(BaseModel):
    wind: float
    solar: float
    gas: float

    @model_validator(mode="after")
    def add_up(self):
        if abs(self.wind + self.solar + self.gas - 1) > 0.15:
            raise ValueError("shares must add up to 1")
        return self


def total(wb):
    return wb["total"], wb.artifact("total").version


def test_undo_restores_inputs_results_and_versions_without_running(ledger):
    ledger["tax_rate"] = 0.12
    commits = len(ledger.history())
    assert ledger.undo()
    assert (ledger["tax_rate"], total(ledger), ledger.last_run.invoked) == (0.08, (515, 0), [])
    assert not ledger.undo()
    assert ledger.redo()
    assert (total(ledger), ledger.last_run.invoked) == ((535, 1), [])
    ledger.undo()
    ledger["tax_rate"] = 0.2
    assert (total(ledger), ledger.redo()) == ((575, 2), False)
    assert len(ledger.history()) == commits + 4


def test_one_action_is_one_step(ledger):
    token = action.set("a drag")
    for hours in (11, 12, 13):
        ledger["hours"] = hours
    action.reset(token)
    ledger.undo()
    assert ledger["hours"] == 10
    ledger.redo()
    assert ledger["hours"] == 13


def test_undo_and_rollback_keep_todays_code(ledger):
    start = ledger.head
    ledger["hours"] = 20
    ledger.formula("total", lambda labor_cost: labor_cost)
    ledger.undo()
    assert (ledger["total"], ledger.last_run.invoked) == (500, ["total"])
    del ledger["tax"]
    ledger.rollback(start)
    assert ("tax" in ledger, ledger["total"], ledger.at(start)["total"]) == (False, 500, 515)


def test_a_rollback_keeps_a_scenarios_own_formula(ledger):
    free = ledger.scenario("free", hours=1)
    start = free.head
    free.formula("tax", lambda: 0)
    free["hours"] = 2
    free.rollback(start)
    assert (free["hours"], free["tax"]) == (1, 0)


def test_undoing_a_deletion_brings_the_function_back(ledger):
    del ledger["tax"]
    ledger.undo()
    assert (total(ledger), ledger.last_run.invoked) == ((515, 0), [])
    ledger.redo()
    assert "tax" not in ledger


def test_a_diff_shows_values_formulas_nodes_and_edges(ledger):
    start = ledger.head
    ledger["hours"] = 20
    ledger.input("fee", 5)
    ledger.formula("total", lambda labor_cost, tax, fee: labor_cost + tax + fee)
    diff = ledger.diff(start, ledger.head)
    changes = {id: (row.kind, row.change) for id, row in diff.iterrows()}
    assert changes["hours"] == ("input", "changed")
    assert changes["fee"] == ("input", "added")
    assert changes["total (formula)"] == ("formula", "changed")
    assert (changes["fee → total"], changes["discount → total"]) == (("edge", "added"), ("edge", "removed"))
    assert "rate" not in changes


def test_the_past_is_read_only_and_can_be_forked(ledger):
    start = ledger.head
    ledger["hours"] = 20
    with pytest.raises(DefinitionError, match="read-only"):
        ledger.at(start)["hours"] = 1
    fork = ledger.branch("old", at=start)
    fork["rate"] = 100
    assert (fork["labor_cost"], ledger["labor_cost"], ledger.at(start)["labor_cost"]) == (1000, 1000, 500)
    assert fork.artifact("labor_cost").version != ledger.artifact("labor_cost").version
    assert ledger.branch("old") is fork


def test_declarations_on_main_reach_branches_that_have_not_made_them_their_own(ledger):
    plain, own = ledger.branch("plain"), ledger.branch("own")
    own["rate"] = 70
    own.formula("tax", lambda: 0)
    ledger["hours"] = 99
    ledger.input("rate", 60.0)
    ledger.formula("tax", lambda labor_cost: labor_cost)
    ledger.input("fee", 5)
    assert [(b["hours"], b["rate"], b["tax"], b["fee"]) for b in (plain, own)] == [
        (10, 60, 600, 5),
        (10, 70, 0, 5),
    ]
    ledger["rate"] = 65
    plain["fee"] = 6
    ledger.merge(plain)
    assert (ledger["rate"], ledger["fee"]) == (65, 6)


def test_a_scenario_follows_its_parent_in_all_but_its_overrides(ledger):
    rush = ledger.scenario("rush", rate=50.0, tax=0)
    ledger.set(hours=20, rate=1)
    assert (rush["total"], rush.last_run.invoked) == (950, ["labor_cost", "discount", "total"])
    rush["hours"] = 2
    ledger["hours"] = 30
    assert ledger.scenario("rush", rate=50.0, tax=0)["hours"] == 2
    rush.undo()
    assert rush["hours"] == 30
    assert (ledger.scenario("rush", hours=1)["rate"], rush["tax"]) == (1, 0.08)
    with pytest.raises(InvalidValue):
        ledger.scenario("bad", hours="many")
    assert list(ledger.branches) == ["main", "rush"]


def test_a_scenario_can_override_one_field(wb):
    wb.input("mix", Shares(wind=0.3, solar=0.3, gas=0.4))
    windy = wb.scenario("windy", **{"mix.wind": 0.4})
    wb["mix"] = Shares(wind=0.3, solar=0.4, gas=0.3)
    assert windy["mix"] == Shares(wind=0.4, solar=0.4, gas=0.3)
    wb["mix"] = Shares(wind=0, solar=0.5, gas=0.5)
    with pytest.raises(ArtifactError, match="no longer fit"):
        windy["mix"]
    wb.undo()
    assert windy["mix.wind"] == 0.4


def test_a_pin_holds_until_it_is_lifted(ledger):
    ledger.pin("tax", 0)
    ledger["tax_rate"] = 0.5
    assert (ledger["total"], ledger.last_run.invoked, ledger.why("tax").made_by) == (475, [], "pin")
    ledger.unpin("tax")
    assert ledger["total"] == 725
    ledger.undo()
    assert ledger["total"] == 475


def test_branches_are_renamed_and_deleted(ledger):
    draft = ledger.branch("draft")
    draft["hours"] = 1
    head = draft.head
    draft.rename("final")
    ledger.delete_branch("final")
    with pytest.raises(UnknownArtifact, match="deleted"):
        draft["hours"]
    assert (ledger.at(head)["hours"], ledger.branch("final")["hours"]) == (1, 10)


def test_merging_twice_raises_no_false_conflict(ledger):
    draft = ledger.branch("draft")
    draft["rate"], ledger["hours"] = 60, 20
    ledger.merge(draft)
    assert ledger["labor_cost"] == 1200
    draft["rate"] = 70
    draft.formula("discount", lambda: 0)
    ledger.merge(draft)
    assert ledger["total"] == 1400 * 1.08


def test_undoing_a_merge_restores_the_merge_base(ledger):
    draft = ledger.branch("draft")
    draft["rate"] = 60
    draft.formula("discount", lambda: 0)
    ledger.merge(draft)
    ledger.undo()
    assert total(ledger) == (515, 0)
    ledger.merge(draft)
    assert ledger["total"] == 648


def test_conflicts_commit_nothing_until_they_are_resolved(ledger):
    draft = ledger.branch("draft")
    draft.set(hours=1, rate=2)
    draft.formula("tax", lambda: 1)
    ledger["hours"] = 3
    del ledger["rate"]
    ledger.formula("tax", lambda: 2)
    head = ledger.head
    with pytest.raises(MergeConflict) as raised:
        ledger.merge(draft)
    conflicts = {conflict.id: conflict for conflict in raised.value.conflicts}
    assert (set(conflicts), ledger.head) == ({"hours", "rate", "tax"}, head)
    assert conflicts["rate"][1:4] == (50.0, None, 2)
    ledger.merge(draft, resolve={"hours": 7, "rate": 2, "tax": conflicts["tax"].theirs})
    assert (ledger["labor_cost"], ledger["tax"]) == (14, 1)


def test_models_merge_by_field_and_are_validated(wb):
    wb.input("mix", Shares(wind=0.3, solar=0.3, gas=0.4))
    windy, sunny = wb.branch("windy"), wb.branch("sunny")
    windy["mix.wind"], sunny["mix.solar"], wb["mix.gas"] = 0.4, 0.5 - 0.06, 0.39
    wb.merge(windy)
    assert wb["mix"] == Shares(wind=0.4, solar=0.3, gas=0.39)
    head = wb.head
    with pytest.raises(MergeConflict, match="add up to 1"):
        wb.merge(sunny)
    assert wb.head == head


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3), st.booleans()), max_size=25))
def test_any_web_of_merges_gives_each_input_the_latest_value_seen(moves):
    """Each branch counts up its own input, so a merge never conflicts, and takes the higher counts."""
    wb = Workbench()
    wb.inputs(x0=0, x1=0, x2=0)
    branches = [wb, wb.branch("b"), wb.branch("c")]
    expected = [[0, 0, 0] for _ in branches]
    for number, (at, other, criss_cross) in enumerate(moves):
        if other in (at, 3):
            expected[at][at] += 1
            branches[at][f"x{at}"] = expected[at][at]
            continue
        before = branches[at].branch(f"before {number}")
        branches[at].merge(branches[other])
        expected[at] = list(map(max, expected[at], expected[other]))
        if criss_cross:
            branches[other].merge(before)
            expected[other] = expected[at].copy()
        assert [[branch[f"x{i}"] for i in range(3)] for branch in branches] == expected


def test_compare_puts_changed_inputs_first_and_exports_text_as_text(ledger, tmp_path):
    ledger.input("note", "=1+1")
    rush = ledger.scenario("rush", tax_rate=0.12)
    rush.formula("discount", lambda: 25.0)
    table = ledger.compare(deltas=True)
    assert list(table.index[:4]) == ["tax_rate", "discount (formula)", "tax", "total"]
    assert table.loc["tax"].tolist() == [40, 60, 20, 50]
    assert "note,'=1+1,'=1+1" in table.to_csv()
    table.to_excel(tmp_path / "compare.xlsx")
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "compare.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells if cell.value == "=1+1"} == {"s"}


def test_large_old_results_are_dropped_and_computed_again_on_demand():
    wb = Workbench(memory_budget=200_000)
    wb.input("n", 0)
    wb.formula("block", lambda n: np.full(10_000, n))
    start = wb.head
    for n in range(1, 10):
        wb["n"] = n
    assert wb.engine.project.budget.spent <= 200_000
    assert wb.at(start).artifact("block").data is None
    assert wb.at(start)["block"][0] == 0
    wb.rollback(start)
    assert wb["block"][0] == 0
    wb.formula("block", lambda n: np.zeros(3))
    with pytest.raises(ArtifactError, match="unavailable"):
        wb.at(start)["block"]
