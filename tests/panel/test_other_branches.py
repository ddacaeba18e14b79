"""Restoring a commit on a scenario, and undoing what a view did to a branch that is not on show."""

import pandas as pd
import pytest

from tests.panel.viewer import Refused


@pytest.mark.parametrize("whose", ["rush", "main"])
def test_restoring_on_a_scenario_gives_what_was_previewed(wb, view, whose):
    rush = wb.scenario("rush", rate=80.0)
    then = wb.branches[whose].head
    wb["hours"], rush["tax_rate"] = 20, 0.2
    before = rush["total"]
    view.ask("switch", branch="rush")
    view.ask("travel", commit=then)
    previewed = view.shows("total", "text")
    view.ask("rollback", commit=then)
    assert view.shows("total", "text") == previewed
    assert view.nodes["hours"]["flag"] == "override"
    assert (rush["total"], wb["hours"]) == (824 if whose == "rush" else 515, 20)
    view.ask("undo")
    assert rush["total"] == before


def test_restoring_is_refused_where_a_branchs_own_formula_would_give_another_total(wb, view):
    then, flat = wb.head, wb.scenario("flat", hours=1)
    flat.formula("tax", lambda: 0)
    view.ask("switch", branch="flat")
    with pytest.raises(Refused, match="'tax' has other code there than in 'flat'"):
        view.ask("rollback", commit=then)
    assert flat["hours"] == 1


def test_undo_and_redo_take_a_reset_in_compare_in_its_turn(wb, view):
    rush = wb.scenario("rush", rate=80.0)
    view.type("hours", "12")
    view.ask("reset", name="rate", branch="rush")
    view.type("hours", "14")
    seen = []
    for op in ["undo"] * 4 + ["redo"] * 3:
        view.ask(op)
        seen.append((wb["hours"], rush["rate"]))
    assert seen == [(12, 50), (12, 80), (10, 80), (10, 80), (12, 80), (12, 50), (14, 50)]
    assert view.head["branch"] == "main"


def test_a_reset_alone_enables_undo_until_its_branch_is_edited_again(wb, view):
    rush = wb.scenario("rush", rate=80.0)
    view.ask("reset", name="rate", branch="rush")
    assert view.head["canUndo"]
    view.ask("undo")
    assert (view.head["canUndo"], view.head["canRedo"]) == (False, True)
    view.ask("redo")
    rush["hours"] = 1
    view.ask("undo")
    assert rush["hours"] == 1


def test_an_overridden_cell_is_flagged_and_reset_in_compare(wb, view):
    wb.table("t", pd.DataFrame({"sku": ["a", "b"], "n": [1, 2]}), key="sku")
    own = wb.scenario("s").table("t")
    own.update({"a": {"n": 8}, "b": {"n": 9}})
    cells = {row["name"]: row["cells"][1] for row in view.ask("compare")["rows"]}
    assert cells["t[a].n"]["flag"] == "override"
    view.ask("reset", name="t[a].n", branch="s")
    assert own.frame["n"].tolist() == [1, 9]
