"""A call that adds, deletes or renames takes effect once, however often Run All makes it."""

import gc
import weakref

import pandas as pd
import pytest

from reactifact_nb import Workbench
from tests.notebook.pages import Page

FRAME = "pd.DataFrame({'k': ['a', 'b', 'c'], 'n': [1, 2, 3]})"
NUMBERED, KEYED = f"t = wb.table('t', {FRAME})", f"t = wb.table('t', {FRAME}, key='k')"
SWAP = "t.delete(0); t.add({'k': 'd', 'n': 4})"
ROWS = "' '.join(f'{k}{n}' for k, n in t.frame.values)"


@pytest.fixture
def lab(shell):
    page = Page(shell)
    page.write(open=page.open, table=NUMBERED, edit=SWAP)
    return page


def test_rows_without_a_key_are_deleted_and_added_once_in_a_real_kernel(kernel):
    page = Page(kernel)
    page.write(open=page.open, table=NUMBERED, edit=SWAP)
    assert page.settles_at(ROWS) == "b2 c3 d4"


def test_a_script_can_run_again_too(tmp_path):
    for _ in range(3):
        wb = Workbench(tmp_path / "plan.rfx")
        table = wb.table("t", pd.DataFrame({"n": [1, 2, 3]}))
        table[1, "n"] = 5
        table.delete(0)
        table.add({"n": 4})
        table.add({"n": 4})
        assert wb["t"]["n"].tolist() == [5, 3, 4, 4]
        wb.close()


@pytest.mark.parametrize(
    ("table", "cells", "rows"),
    [
        (NUMBERED, [SWAP], "b2 c3 d4"),
        (f"wb.input('t', {FRAME}); t = wb.table('t')", [SWAP], "b2 c3 d4"),
        (f"{NUMBERED}; t = wb.scenario('s').table('t')", [SWAP], "b2 c3 d4"),
        (f"{NUMBERED}; t = wb.branch('b').table('t')", [SWAP], "b2 c3 d4"),
        (f"t = wb.table('t', {FRAME}.set_axis([0, 5, 6]))", [SWAP], "b2 c3 d4"),
        (NUMBERED, ["t.delete(0)", "t.delete(0)"], "c3"),
        (NUMBERED, ["t.delete(0, 2)", "for _ in 'xy': t.add({'k': 'd', 'n': 4})"], "b2 d4 d4"),
        (NUMBERED, ["t[1, 'n'] = 9; t[0, 'n'] = 8; t[2, 'n'] = 3", "t.delete(0)"], "b9 c3"),
        (NUMBERED, ["t.add({'k': 'd', 'n': 4}); t[3, 'n'] = 5; t.delete(3)"], "a1 b2 c3"),
        (KEYED, ["t['a', 'n'] = 9", "t['a', 'k'] = 'z'"], "z9 b2 c3"),
        (KEYED, ["t['a', 'n'] = 9", "t.delete('a')", "t.add({'k': 'a', 'n': 7})"], "b2 c3 a7"),
        (KEYED, ["t.add({'k': 'd', 'n': 4})", "t['d', 'n'] = 5"], "a1 b2 c3 d5"),
        (KEYED, ["t.add({'k': 'd', 'n': 4})", "t.delete('d')"], "a1 b2 c3"),
    ],
)
def test_run_all_repeats_no_call_of_a_table(page, table, cells, rows):
    page.write(table=table, **{f"edit {number}": code for number, code in enumerate(cells)})
    assert page.value(ROWS) == rows
    assert page.settles_at(ROWS) == rows


def test_a_cell_that_runs_again_alone_or_under_a_new_id_repeats_nothing_but_a_new_cell_counts(lab):
    lab.run("edit")
    lab.cells["pasted"] = lab.cells.pop("edit")
    assert lab.settles_at(ROWS) == "b2 c3 d4"
    lab.scratch("t.delete(0)  # once")
    assert lab.settles_at(ROWS) == "c3 d4"
    lab.scratch("t.delete(0)  # twice", "another")
    assert lab.settles_at(ROWS) == "d4"


def test_a_set_cell_stays_with_its_row_when_the_grid_deletes_another(lab):
    lab.write(more="t[1, 'n'] = 9")
    lab.by_hand("t.change(lambda editor: editor.patch({2: {'n': 7}}, dropped=[0]))")
    assert lab.settles_at(ROWS) == "c9 d7"


@pytest.mark.parametrize("back", ["wb.undo()", f"wb['t'] = {FRAME}", "wb.rollback(1)"])
def test_calls_that_were_taken_back_take_effect_again(lab, back):
    lab.scratch(back)
    assert lab.value(ROWS) == "a1 b2 c3"
    lab.run_all()
    assert lab.settles_at(ROWS) == "b2 c3 d4"


@pytest.mark.filterwarnings("ignore:The source of")
def test_calls_take_effect_on_a_new_source(lab):
    lab.write(table=NUMBERED.replace("'a', 'b', 'c'", "'x', 'y', 'z'"))
    assert lab.settles_at(ROWS) == "y2 z3 d4"


def test_a_scenario_that_follows_its_parent_repeats_nothing_until_it_is_reset(page):
    page.write(table=f"{NUMBERED}; t = wb.scenario('s').table('t')", edit="t.add({'k': 'd', 'n': 4})")
    page.by_hand("wb.table('t').change(lambda editor: editor.patch({0: {'n': 7}}))")
    assert page.settles_at(ROWS) == "a7 b2 c3 d4"
    page.by_hand("wb.scenario('s').reset('t')")
    page.run_all()
    assert page.settles_at(ROWS) == "a7 b2 c3 d4"


def test_a_keyed_row_follows_its_rewritten_call_and_returns_after_a_deletion_by_hand(page):
    page.write(table=KEYED, edit="t.delete('a'); t.add({'k': 'a', 'n': 7})")
    page.write(edit="t.delete('a'); t.add({'k': 'a', 'n': 8})")
    assert page.settles_at(ROWS) == "b2 c3 a8"
    page.by_hand("t.change(lambda editor: editor.patch(dropped=[2]))")
    assert "replaced what was set by hand: t[a]" in page.run_all()
    assert page.settles_at(ROWS) == "b2 c3 a8"


def test_artifacts_without_an_id_are_created_once(page):
    page.write(create="ids = [wb.context.create(note).id for note in 'aab']")
    page.by_hand("wb.context.update(ids[0], 'edited')")
    assert page.settles_at("[each.data for each in wb.context.list_artifacts()]") == ["edited", "a", "b"]


def test_a_branch_is_renamed_once(page):
    page.write(make="wb.input('x', 1); draft = wb.branch('draft')", rename="draft.rename('offer')")
    assert page.settles_at("list(wb.branches)") == ["main", "offer"]
    page.scratch("wb.branch('draft')")
    assert page.value("list(wb.branches)") == ["main", "offer", "draft"]


def test_declaring_a_table_again_starts_its_calls_over_and_their_record_holds_no_workbench(tmp_path):
    wb = Workbench(tmp_path / "plan.rfx")
    for _ in range(2):
        wb.table("t", pd.DataFrame({"n": [1]})).add({"n": 2})
    assert wb["t"]["n"].tolist() == [1, 2]
    engine = weakref.ref(wb.engine)
    wb.close()
    del wb
    gc.collect()
    assert engine() is None
