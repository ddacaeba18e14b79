"""Whatever is done to the cells, the model holds what the present ones declared when they ran."""

import pytest

LABOR = "@wb.formula\ndef labor(hours):\n    return hours * 50"
TAX = "@wb.formula\ndef tax(labor):\n    return labor // 10"
TOTAL = "@wb.formula\ndef total(labor, tax):\n    return labor + tax"
MODEL = "{n: wb[n] if (s := wb.artifact(n).status) == 'fresh' else str(s) for n in wb if n != 'hours'}"
WHOLE = {"labor": 500, "tax": 50, "total": 550}


@pytest.fixture
def cells(page):
    """The ids of a cell with `labor` and `tax`, and of one with `total`."""
    page.add("wb.input('hours', 10)")
    return page.add(f"{LABOR}\n{TAX}"), page.add(TOTAL)


def test_a_changed_copy_that_is_undone_gives_way_to_its_original(kernel, page, cells):
    before = page.cells
    page.list(before | {"copy": TOTAL})
    page.run("copy", f"{TOTAL} + 1000")
    assert kernel.value("wb['total']") == 1550
    assert page.list(before)["reverted"] == ["total"]
    assert kernel.value(MODEL) == WHOLE


def test_a_deletion_that_is_undone_and_redone(kernel, page, cells):
    before = page.delete(cells[1])
    page.list(before)
    assert kernel.value(MODEL) == WHOLE
    page.delete(cells[1])
    assert kernel.value(MODEL) == {"labor": 500, "tax": 50}


def test_a_rename_in_a_merged_cell_leaves_no_ghost(kernel, page, cells):
    merged = page.merge(*cells)
    page.run(merged, page.cells[merged].replace("def labor", "def wages"))
    assert kernel.value(MODEL) == {"wages": 500, "tax": "waiting", "total": "waiting"}


def test_a_merged_cell_takes_the_formulas_of_both_along(kernel, page, cells):
    head = kernel.value("wb.head")
    merged = page.merge(*cells)
    assert kernel.value("wb.head") == head
    page.delete(merged)
    assert kernel.value(MODEL) == {}


def test_each_half_of_a_split_cell_has_its_own_formula(kernel, page, cells):
    upper, lower = page.split(cells[0], 3), cells[0]
    both = page.delete(upper)
    assert kernel.value(MODEL) == {"tax": "waiting", "total": "waiting"}
    page.list(both)
    page.delete(lower)
    assert kernel.value(MODEL) == {"labor": 500, "total": "waiting"}
    page.list(both)
    for half in (lower, upper):
        page.run(half)
        assert kernel.value(MODEL) == WHOLE


def test_pins_wait_for_their_formula(kernel, page, cells):
    kernel.run("wb.pin('labor', 100); free = wb.scenario('free', tax=0)")
    before = page.delete(cells[0])
    kernel.run("wb['hours'] = 20")
    page.list(page.cells | {"pasted": before[cells[0]]})
    assert kernel.value("wb['total'], free['total']") == (110, 100)
    for half in ("pasted", page.split("pasted", 3)):
        page.run(half)
    assert kernel.value("wb['total'], free['total']") == (110, 100)
    page.delete("pasted")
    page.add(TAX)
    assert kernel.value("wb['total'], free['total']") == (110, 100)


def test_a_reload_drops_the_cells_that_were_never_saved(kernel, page, cells, open_page):
    saved = dict(page.cells)
    page.add(f"{TOTAL} + 1000")
    page.leave()
    open_page(page.notebook, saved)
    assert kernel.value(MODEL) == WHOLE


def test_another_notebook_on_the_kernel_removes_only_its_own(kernel, page, cells, open_page):
    other = open_page()
    other.delete(other.add("wb.formula('extra', lambda: 1)"))
    assert kernel.value(MODEL) == WHOLE


def test_a_cell_that_is_no_longer_code_takes_its_formulas_along(kernel, page, cells):
    as_code = page.cells
    assert sorted(page.list(page.without(cells[0]))["removed"]) == ["labor", "tax"]
    assert kernel.value(MODEL) == {"total": "waiting"}
    page.list(as_code)
    assert kernel.value(MODEL) == WHOLE


def test_an_input_that_a_deleted_copy_had_reset_gets_its_edit_back(kernel, page, cells):
    kernel.run("wb['hours'] = 30")
    copy = page.add("wb.input('hours', 20)")
    assert kernel.value("wb['total']") == 1100
    page.delete(copy)
    assert kernel.value("wb['total']") == 1650


def test_a_table_goes_back_to_the_file_of_the_remaining_cell_with_its_edits(kernel, page):
    write = "open('{}.csv', 'w').write('part,cost\\nbolt,1\\nnut,{}\\n')".format
    kernel.run(f"{write('old', 10)}; {write('new', 100)}")
    page.add("parts = wb.table('parts', 'old.csv', key='part')")
    page.add("wb.formula('cost', lambda parts: int(parts.cost.sum()))")
    kernel.run("parts['bolt', 'cost'] = 5; own = wb.branch('own'); own.table('parts')['bolt', 'cost'] = 7")
    copy = page.add("wb.table('parts', 'new.csv', key='part')")
    kernel.run(write("old", 2000))
    assert kernel.value("wb['cost'], own['cost']") == (105, 107)
    with_copy = page.delete(copy)
    assert kernel.value("wb['cost'], own['cost']") == (2005, 2007)
    page.list(with_copy)
    assert kernel.value("wb['cost'], own['cost']") == (105, 107)


@pytest.mark.parametrize("first_runs_unchanged", [False, True])
def test_a_scenario_goes_back_to_the_overrides_of_the_remaining_cell(
    kernel, page, cells, first_runs_unchanged
):
    rush = "rush = wb.scenario('rush', hours=20)"
    original = page.add(rush)
    copy = page.add(rush if first_runs_unchanged else "")
    page.run(copy, "wb.scenario('rush', hours=30, tax=0)")
    with_copy = page.delete(copy)
    assert kernel.value("rush['total']") == 1100
    page.list(with_copy)
    assert kernel.value("rush['total']") == 1500
    page.run(copy, "wb.scenario('calm', hours=30, tax=0)")
    assert kernel.value("rush['total']") == 1100
    page.delete(original)
    assert kernel.value("rush['total']") == 1100


def test_cutting_and_pasting_a_scenarios_cell_keeps_its_edits(kernel, page, cells):
    page.add("rush = wb.scenario('rush', tax=0)")
    cut = page.add("wb.scenario('rush', hours=20)")
    kernel.run("rush['hours'] = 40")
    page.list(page.delete(cut))
    page.run(cut)
    assert kernel.value("rush['total']") == 2000


def test_a_split_inside_a_formula_can_be_merged_again(kernel, page, cells):
    merged = page.merge(page.split(cells[1], 2), cells[1])
    assert kernel.value(MODEL) == WHOLE
    page.delete(merged)
    assert kernel.value(MODEL) == {"labor": 500, "tax": 50}


def test_a_tables_calls_take_effect_once_in_whichever_cell_they_end_up(kernel, page):
    opening = page.add("import pandas as pd; wb = Workbench('plan.rfx')")
    table = page.add("t = wb.table('t', pd.DataFrame({'v': [1, 2, 3]}))")
    merged = page.merge(page.add("t.delete(0)\nt.add({'v': 9})"), page.add("t.add({'v': 9})"))
    page.run(merged)
    assert kernel.value("wb['t'].v.tolist()") == [2, 3, 9, 9]
    upper = page.split(merged, 1)
    for id in (opening, table, upper, merged, upper):
        page.run(id)
    assert kernel.value("wb['t'].v.tolist()") == [2, 3, 9, 9]
    page.add("t.delete(0)")
    assert kernel.value("wb['t'].v.tolist()") == [3, 9, 9]
