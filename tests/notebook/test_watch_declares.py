"""The value that `watch` finds is a declaration. Any other assignment is an edit."""

import pytest

from tests.notebook.pages import Page

BOTH = "a, wb['a']"
LAYOUTS = {
    "one cell": {"w": "a = VALUE; wb.watch('a')"},
    "a read before the watch": {"w": "a = VALUE; wb.input('b', 1); wb['b']; wb.watch('a')"},
    "two cells": {"a": "a = VALUE", "w": "wb.watch('a')"},
    "cells in between": {"a": "a = VALUE", "b": "wb.input('b', a); print(a)", "w": "wb.watch('a')"},
    "built in steps": {"a": "a = VALUE / 2", "b": "a = a * 2", "w": "wb.watch('a')"},
    "with bounds": {"i": "wb.input('a', 1, ge=0, le=50)", "a": "a = VALUE", "w": "wb.watch('a')"},
    "bounds after the variable": {"a": "a = VALUE", "w": "wb.input('a', a, ge=0); wb.watch('a')"},
    "not by name": {"a": "globals().update(a=VALUE)", "w": "wb.watch('a')"},
}
layouts = pytest.mark.parametrize("layout", LAYOUTS)


def saying(layout, value):
    return {id: code.replace("VALUE", str(value)) for id, code in LAYOUTS[layout].items()}


def test_edits_outlive_run_all_in_a_real_kernel(kernel):
    page = Page(kernel)
    page.write(open=page.open, a="a = 1", w="wb.watch('a')", rate="rate = 0.08; wb.watch('rate')")
    page.write(boxes="boxes = wb.widget('a'), wb.widget('rate')")
    for rate in (0.2, 0.08, 0.1):
        page.write(rate=f"rate = {rate}; wb.watch('rate')")
        assert page.value("wb['rate']") == rate
    kernel.move("boxes[0]", 10)
    kernel.move("boxes[1]", 0.15)
    assert page.settles_at("a, wb['a'], rate, wb['rate']") == (10, 10, 0.15, 0.15)


@layouts
def test_a_changed_value_replaces_an_edit_and_the_same_value_keeps_it(page, layout):
    for value in (1, 2, 1, 2):
        page.write(**saying(layout, value))
        assert page.value(BOTH) == (value, value)
        page.by_hand("wb.set(a=10)")
    assert page.settles_at(BOTH) == (10, 10)


@pytest.mark.parametrize("layout", ["one cell", "two cells", "with bounds"])
def test_a_cell_that_takes_over_the_edited_value_declares_it(shell, layout):
    page = Page(shell)
    page.write(open=page.open, **saying(layout, 1))
    page.by_hand("wb.set(a=10)")
    page.write(**saying(layout, 10))
    page.by_hand("wb.set(a=20)")
    assert page.settles_at(BOTH) == (20, 20)


@pytest.mark.parametrize(("declared", "value"), [("a", 1), ("2", 2)])
def test_an_input_may_be_declared_below_its_watch(page, declared, value):
    page.write(w="a = 1; wb.watch('a')", bounds=f"wb.input('a', {declared}, le=50)")
    assert page.settles_at(BOTH) == (value, value)
    page.by_hand("wb.set(a=10)")
    page.run_all()
    assert page.settles_at(BOTH) == (10, 10)
    assert "'a' cannot be 60" in page.scratch("a = 60")
    page.cells = {"open": page.open, "bounds": "wb.input('a', 2, le=50)", "w": page.cells["w"]}
    page.run_all()
    assert page.settles_at(BOTH) == (1, 1)


def test_a_watched_frame_may_get_its_key_later(page):
    page.write(w="a = pd.DataFrame({'k': [7], 'n': [1]}); wb.watch('a')", key="wb.table('a', a, key='k')")
    page.by_hand("wb.table('a').update({7: {'n': 10}})")
    page.run_all()
    assert page.settles_at("wb.table('a')[7, 'n']") == 10


def test_a_new_cell_that_takes_over_the_edited_value_declares_it(page):
    page.write(w="a = 1; wb.watch('a')")
    page.by_hand("wb.set(a=10)")
    del page.cells["w"]
    page.write(new="a = 10; wb.watch('a')")
    page.by_hand("wb.set(a=20)")
    assert page.settles_at(BOTH) == (20, 20)


def test_bounds_outlive_the_watch(page):
    page.write(**saying("with bounds", 2))
    page.settles_at(BOTH)
    assert "'a' cannot be 60" in page.scratch("a = 60")
    assert page.value(BOTH) == (2, 2)


def test_a_variable_from_before_the_workbench_is_declared_too(page):
    page.cells = {"a": "a = 1; b = 1", "open": page.open}
    page.write(w="wb.watch('a')")
    page.by_hand("wb.set(a=10)")
    assert page.settles_at(BOTH) == (10, 10)
    page.write(a="a = 1; b = 2")
    assert page.settles_at(BOTH) == (10, 10)


def test_cells_before_the_watch_see_the_declared_value(page):
    page.write(a="a = 1", b="b = a * 2", w="wb.watch('a', 'b')")
    page.by_hand("wb.set(a=10)")
    assert page.settles_at("a, b, wb['b']") == (10, 2, 2)


def test_a_frame_that_several_cells_prepare_keeps_its_edits(page):
    page.write(read="f = pd.DataFrame({'x': [1, 2]})", more="f['y'] = f.x * 2", w="wb.watch('f')")
    page.by_hand("wb.table('f').update({0: {'y': 9}})")
    assert page.settles_at("f.y.tolist(), wb['f'].y.tolist()") == ([9, 4], [9, 4])


def test_a_new_cell_before_the_watch_is_part_of_the_declaration(page):
    page.write(a="a = 1", w="wb.watch('a')")
    page.cells = {"open": page.open, "a": "a = 1", "double": "a = a * 2 if a == 1 else a"}
    page.write(double="a = 2", w="wb.watch('a')")
    assert page.value(BOTH) == (2, 2)
    page.by_hand("wb.set(a=10)")
    assert page.settles_at(BOTH) == (10, 10)


@pytest.mark.parametrize("layout", ["two cells", "cells in between", "with bounds"])
def test_running_only_the_declaring_cell_declares(shell, layout):
    page = Page(shell)
    page.write(open=page.open, **saying(layout, 1))
    page.by_hand("wb.set(a=10)")
    assert (page.run("a"), page.value(BOTH)) == ("", (10, 10))
    page.run("a", "a = 2")
    assert page.value(BOTH) == (2, 2)
    page.by_hand("wb.set(a=20)")
    page.run("w")
    assert page.value(BOTH) == (20, 20)
    page.write()
    assert page.settles_at(BOTH) == (20, 20)


@pytest.mark.parametrize("edit", ["by_hand", "scratch"])
@pytest.mark.parametrize(
    ("first", "alone", "edited", "value"),
    [
        ("1", "a += 1; wb.watch('a'); seen = a", "10", 11),
        ("[1]", "a.append(2); wb.watch('a'); seen = list(a)", "[10]", [10, 2]),
        ("[1]", "a = a + [2]; wb.watch('a'); seen = wb['a']", "[10]", [10, 2]),
    ],
)
def test_a_watch_that_runs_alone_and_builds_on_an_edit_makes_an_edit(
    shell, edit, first, alone, edited, value
):
    page = Page(shell)
    page.write(open=page.open, a=f"a = {first}", alone=alone)
    page.by_hand(f"wb.set(a={edited})") if edit == "by_hand" else page.scratch(f"a = {edited}")
    page.run("alone")
    assert page.settles_at("a, wb['a'], seen") == (value, value, value)


@pytest.mark.parametrize(
    ("first", "alone", "later", "edit"),
    [
        ("[1]", "wb.input('a', a)", "pass", "wb.set(a=[10])"),
        ("[1]", "wb.input('a', a)", "a.append(2)", "wb.set(a=[10])"),
        ("1", "wb.input('a', a, ge=0)", "a += 1", "wb.set(a=10)"),
        (
            "pd.DataFrame({'k': [7], 'n': [1]})",
            "wb.table('a', a, key='k')",
            "print(a)",
            "wb.table('a').update({7: {'n': 10}})",
        ),
    ],
)
def test_an_input_that_is_declared_alone_from_its_variable_keeps_its_edit(page, first, alone, later, edit):
    page.write(a=f"a = {first}", alone=alone, later=later, w="wb.watch('a')")
    page.by_hand(edit)
    edited, heads = page.value("repr(a), repr(wb['a'])"), page.heads
    assert (page.run("alone"), page.heads) == ("", heads)
    assert page.settles_at("repr(a), repr(wb['a'])") == edited


def test_a_cell_that_builds_on_a_variable_and_declares_it_says_that_the_edit_went(page):
    page.write(a="a = 1", alone="a += 1; wb.input('a', a, ge=0); wb.watch('a')")
    page.by_hand("wb.set(a=10)")
    assert "a 10 → 3. Undo" in page.run("alone")
    page.scratch("wb.undo()")
    assert page.value(BOTH) == (10, 10)
    assert "a 10 → 2. Undo" in page.run_all()


@pytest.mark.parametrize(
    ("cells", "notice", "value"),
    [
        ({"alone": "wb.input('a', a, ge=0); wb.watch('a')"}, "", 10),
        ({"alone": "wb.input('a', a, ge=0)", "w": "wb.watch('a')"}, "", 10),
        ({"alone": "a += 1", "w": "wb.watch('a')"}, "a 10 → 11", 11),
    ],
)
def test_a_cell_before_the_watch_that_runs_alone_declares_no_edited_value(shell, cells, notice, value):
    page = Page(shell)
    page.write(open=page.open, a="a = 1", **cells)
    page.by_hand("wb.set(a=10)")
    said = page.run("alone")
    assert notice in said if notice else not said
    assert page.settles_at(BOTH) == (value, value)


def test_the_declared_value_in_another_cell_is_an_edit(shell):
    page = Page(shell)
    page.write(open=page.open, a="a = 1", w="wb.watch('a')")
    page.by_hand("wb.set(a=10)")
    assert "a 10 → 1" in page.scratch("a = 1")
    page.scratch("a = 5")
    page.run("w")
    assert page.settles_at(BOTH) == (5, 5)


@pytest.mark.parametrize("first", ["a = 1; wb.watch('a')", "wb.input('a', 1); wb.watch('a')"])
def test_an_assignment_below_the_watch_stays_an_edit(page, first):
    page.write(w=first, edit="a = 5", again="b = 1; wb.watch('a', 'b')")
    for start_over in (lambda: None, page.host.restart):
        page.by_hand("wb.set(a=10)")
        start_over()
        assert "a 10 → 5" in page.run_all()
        assert page.settles_at(BOTH) == (5, 5)


def test_an_edit_below_stays_one_when_the_watch_comes_in_a_new_cell(page):
    page.write(w="a = 1; wb.watch('a')", edit="a = 5")
    page.cells = {"open": page.open, "new": "a = 2; wb.watch('a')", "edit": "a = 5"}
    page.run_all()
    assert page.settles_at(BOTH) == (5, 5)


@pytest.mark.parametrize(
    "cells",
    [
        {"a": "a = 1", "open": "wb = Workbench(); wb.watch('a')"},
        {"open": "wb = Workbench()", "a": "a = 1", "w": "wb.watch('a')"},
        {"open": "import gc; wb = Workbench(); gc.collect(); wb.input('a', 1); wb.watch('a')"},
        {"open": "wb = Workbench()", "w": "wb.input('a', 1); wb.watch('a')"},
    ],
)
def test_without_a_file_a_new_workbench_starts_as_after_a_restart(page, cells):
    page.cells = {"import": "from reactifact_nb import Workbench"}
    for _ in range(3):
        page.write(**cells)
        assert page.value(BOTH) == (1, 1)
        page.by_hand("wb.set(a=10)")


def test_without_a_file_edits_outlive_the_cells_below_the_workbench(shell):
    page = Page(shell, file=False)
    page.scratch(page.open)
    page.write(a="a = 1", w="wb.watch('a')")
    page.by_hand("wb.set(a=10)")
    assert (page.run_all(), page.value(BOTH)) == ("", (10, 10))


def test_a_cell_that_fails_before_its_watch_replaces_nothing(shell):
    page = Page(shell)
    page.write(open=page.open, w="a = 1; wb.watch('a')")
    page.by_hand("wb.set(a=10)")
    shell.run("a = 1; 1 / 0; wb.watch('a')", cell="w", raises=True)
    assert page.value(BOTH) == (10, 10)


def test_a_new_declaration_may_have_another_type_and_reaches_branches(page):
    page.write(w="a = 1; wb.watch('a')", draft="draft = wb.branch('draft')")
    page.write(w="a = 'one'; wb.watch('a')")
    assert page.settles_at("a, draft['a']") == ("one", "one")


@pytest.mark.parametrize("let_go", ["wb.unwatch('a')", "wb.input('a', 3); del wb['a']"])
def test_a_variable_that_is_watched_anew_has_only_its_new_declaration(shell, let_go):
    page = Page(shell)
    page.write(open=page.open, w="a = 1; wb.watch('a')")
    page.scratch(let_go)
    page.run("w", "a = 2; wb.watch('a')")
    page.by_hand("wb.set(a=10)")
    assert page.settles_at(BOTH) == (10, 10)
