"""Fetching a scenario changes nothing, and each cell answers for the overrides that it declares."""

import pytest

from reactifact_nb import Workbench
from tests.notebook.pages import Page

INPUTS = "wb.inputs(rate=50, hours=10); wb.table('t', pd.DataFrame({'n': [1]}))"
RUSH = "wb.branches['rush']['rate'], wb.branches['rush']['hours']"


@pytest.fixture
def lab(shell):
    page = Page(shell)
    page.write(open=page.open, inputs=INPUTS)
    return page


def test_fetching_a_scenario_keeps_its_overrides():
    wb = Workbench()
    wb.input("rate", 50)
    head = wb.scenario("rush", rate=80).head
    assert (wb.scenario("rush")["rate"], wb.scenario("rush").head) == (80, head)


def test_looking_things_up_changes_nothing(page):
    looks = "wb.scenario('rush'), wb.branch('rush'), wb.table('t'), wb.scenario('rush').table('t')"
    page.write(
        inputs=INPUTS, before=looks, rush=f"{looks}; wb.scenario('rush', rate=80); {looks}", after=looks
    )
    page.by_hand("wb.scenario('rush').set(rate=90)")
    assert page.settles_at(RUSH) == (90, 10)


@pytest.mark.parametrize(
    "cells",
    [
        {"a": "wb.scenario('rush', rate=80)", "b": "wb.scenario('rush', hours=20)"},
        {"a": "wb.scenario('rush', rate=80); wb.scenario('rush', hours=20)"},
        {"a": "wb.scenario('rush', rate=70, hours=20)", "b": "wb.scenario('rush', rate=80)"},
    ],
)
def test_the_overrides_of_several_calls_add_up(page, cells):
    page.write(inputs=INPUTS, **cells)
    assert page.settles_at(RUSH) == (80, 20)
    page.by_hand("wb.scenario('rush').set(rate=90, hours=30)")
    assert page.settles_at(RUSH) == (90, 30)


def test_the_last_cell_that_declares_an_override_decides(page):
    page.write(inputs=INPUTS, a="wb.scenario('rush', rate=70)", b="wb.scenario('rush', rate=80, hours=20)")
    page.write(a="wb.scenario('rush', rate=75)")
    assert page.settles_at(RUSH) == (80, 20)
    page.write(b="wb.scenario('rush', hours=20)")
    assert page.settles_at(RUSH) == (75, 20)


@pytest.mark.parametrize("restart", [False, True])
def test_a_cell_drops_only_its_own_overrides(page, restart):
    page.write(inputs=f"{INPUTS}; wb.input('fee', 1)", a="wb.scenario('rush', rate=80, fee=2)")
    page.write(b="wb.scenario('rush', hours=20)")
    if restart:
        page.host.restart()
    page.write(a="wb.scenario('rush', fee=2)")
    assert page.settles_at(RUSH) == (50, 20)


@pytest.mark.parametrize("restart", [False, True])
def test_a_cell_can_drop_its_last_override(lab, restart):
    lab.write(a="wb.scenario('rush', rate=80)", b="wb.scenario('rush', hours=20)")
    if restart:
        lab.host.restart()
    lab.write(a="seen = wb.scenario('rush')['rate']")
    assert lab.settles_at(f"seen, {RUSH}") == (50, 50, 20)


def test_a_cell_can_drop_one_of_its_calls(lab):
    lab.write(a="wb.scenario('rush', rate=80); wb.scenario('rush', hours=20)")
    lab.write(a="wb.scenario('rush', hours=20)")
    assert lab.settles_at(RUSH) == (50, 20)


def test_a_cell_that_goes_on_to_another_scenario_leaves_the_first(lab):
    lab.write(a="wb.scenario('rush', rate=80)")
    lab.write(a="wb.scenario('calm', rate=40)")
    assert lab.settles_at(RUSH) == (80, 10)


def test_a_declaration_keeps_its_edits_in_a_cell_with_another_id(lab):
    lab.write(a="wb.scenario('rush', rate=80)")
    lab.by_hand("wb.scenario('rush').set(rate=90)")
    lab.cells["pasted"] = lab.cells.pop("a")
    assert lab.settles_at(RUSH) == (90, 10)


def test_a_new_cell_may_go_back_to_an_earlier_value(page):
    page.write(inputs=INPUTS)
    for number, rate in enumerate((80, 90, 80)):
        page.scratch(f"wb.scenario('rush', rate={rate})", str(number))
        assert page.value(RUSH) == (rate, 10)


def test_an_override_of_a_cell_with_the_value_of_its_parent_makes_no_commit_after_a_restart(lab):
    lab.write(a="wb.scenario('rush').table('t')[0, 'n'] = 2")
    lab.by_hand("wb.table('t').update({0: {'n': 4}})")
    lab.write(a="wb.scenario('rush').table('t')[0, 'n'] = 4")
    assert lab.settles_at("wb.scenario('rush').table('t')[0, 'n']") == 4
