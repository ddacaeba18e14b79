"""A cell says which edits by hand it replaces, and undo brings them back."""

import pytest

from tests.notebook.pages import Page

MODEL = """
from pydantic import BaseModel
class Plan(BaseModel):
    seats: int = 1
    price: int = 1
wb.inputs(x=1, plan=Plan(), costs={"a": 1, "b": 1})
wb.watch("x", "costs")
wb.formula("double", lambda x: 2 * x)
wb.table("regions", pd.DataFrame({"name": ["EU", "US"], "churn": [0.01, 0.02]}), key="name")
bear, draft = wb.scenario("bear"), wb.branch("draft")
slider = wb.bind("x", __import__("ipywidgets").IntSlider())
"""
EU = "bear.table('regions').update({'EU': {'churn': %s}})"


def test_a_real_kernel_tells_of_a_replaced_move_after_a_restart(kernel):
    page = Page(kernel)
    page.write(open=page.open, model="wb.input('x', 1); box = wb.widget('x')", edit="wb['x'] = 3")
    kernel.move("box", 5)
    kernel.restart()
    assert page.run_all() == "This cell replaced what was set by hand: x 5 → 3. Undo brings that back.\n"
    page.scratch("wb.undo()")
    assert page.value("wb['x']") == 5


@pytest.mark.parametrize(
    ("cell", "by_hand", "notice", "branch", "value"),
    [
        ("x = 3", "wb.set(x=5)", "x 5 → 3", "wb", "x"),
        ("wb.set(x=3)", "slider.set_state({'value': 5})", "x 5 → 3", "wb", "x"),
        ("slider.value = 3", "wb.set(x=5)", "x 5 → 3", "wb", "x"),
        ("wb.pin('double', 3)", "wb.pin('double', 5)", "double 5 → 3", "wb", "wb['double']"),
        ("wb.unpin('double')", "wb.pin('double', 5)", "double 5 → (none)", "wb", "wb['double']"),
        ("wb['plan.seats'] = 3", "wb.set(plan=Plan(seats=5))", "plan.seats 5 → 3", "wb", "wb['plan'].seats"),
        ("costs['a'] = 3", "wb.set(costs={'a': 5, 'b': 1})", "costs[a] 5 → 3", "wb", "costs['a']"),
        ("draft['x'] = 3", "draft.set(x=5)", "in 'draft': x 5 → 3", "draft", "draft['x']"),
        (EU % 3, EU % 5, "in 'bear': regions[EU].churn 5.0 → 3.0", "bear", "bear['regions'].churn[0]"),
    ],
)
def test_a_cell_says_what_it_replaced_and_undo_brings_it_back(shell, cell, by_hand, notice, branch, value):
    page = Page(shell)
    assert page.write(open=page.open, model=MODEL, edit=cell) == ""
    page.by_hand(by_hand)
    for start_over in (lambda: None, shell.restart):
        start_over()
        assert notice in page.run_all()
        assert page.run_all() == ""
        assert page.scratch(f"{branch}.undo()") == ""
        assert page.value(value) == 5


@pytest.mark.parametrize(
    ("cell", "by_hand"),
    [
        ("wb['x'] = 3; wb['x'] = 4", "wb.set(plan=Plan(seats=5))"),
        ("bear['x'] = bear['x'] + 1", "wb.set(x=5)"),
        ("wb['x'] = 3; wb.undo()", "wb.set(x=5)"),
        ("wb['x'] += 1", "wb.set(x=5), wb.undo()"),
        ("wb['plan.seats'] = wb['plan'].seats + 1", "wb.set(**{'plan.price': 5})"),
        ("costs['a'] += 1", "wb.set(costs=costs | {'b': 5})"),
        ("t = wb.table('regions'); t['EU', 'churn'] += 1", "t.update({'US': {'churn': 5}})"),
    ],
)
def test_a_cell_that_replaces_no_edit_by_hand_says_nothing(shell, cell, by_hand):
    page = Page(shell)
    page.write(open=page.open, model=MODEL, edit=cell)
    page.by_hand(by_hand)
    assert page.run_all() == page.run_all() == ""


def test_an_edit_is_found_behind_later_edits_of_other_pieces(page):
    page.write(model=MODEL, seats="wb['plan.seats'] = 2", price="wb['plan.price'] = 3")
    page.by_hand("wb.set(plan=Plan(seats=7, price=8))")
    notices = page.run_all().splitlines()
    assert [notice.split(": ")[1].split(". ")[0] for notice in notices] == [
        "plan.seats 7 → 2",
        "plan.price 8 → 3",
    ]


def test_a_cell_that_undoes_a_hand_edit_in_place_of_its_own_says_so(page):
    assert page.write(model="wb.input('x', 1)", edit="wb['x'] = 3", back="wb.undo()  # the trial") == ""
    page.by_hand("wb.set(x=3)")
    assert page.run_all() == "This cell replaced what was set by hand: x 3 → 1. Redo brings that back.\n"
    page.by_hand("wb.redo()")
    assert (page.value("wb['x']"), page.scratch("wb.undo()"), page.value("wb['x']")) == (3, "", 1)
