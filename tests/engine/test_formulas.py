import math
import sys
import types
from typing import Annotated

import numpy as np
import pytest
from pydantic import BaseModel, Field

from reactifact_nb import ArtifactError, CycleError, DefinitionError, InvalidValue, UnknownArtifact, Workbench

RESULTS = ["labor_cost", "tax", "discount", "total"]


def shown(wb, names=RESULTS):
    return [(wb[name], wb.artifact(name).version) for name in names]


def test_an_edit_invokes_only_its_dependents(ledger):
    assert shown(ledger) == [(500, 0), (40, 0), (25, 0), (515, 0)]
    ledger["tax_rate"] = 0.12
    assert ledger.last_run.invoked == ["tax", "total"]
    assert shown(ledger) == [(500, 0), (60, 1), (25, 0), (535, 1)]
    ledger["hours"] = 20
    assert ledger.last_run.invoked == RESULTS
    assert ledger.artifact("total").version == 2


def test_an_equal_edit_commits_nothing(ledger):
    head = ledger.head
    ledger["hours"] = 10
    assert (ledger.last_run.invoked, ledger.head) == ([], head)


def test_an_equal_result_stops_there(ledger):
    ledger.set(hours=20, rate=25.0)
    assert ledger.last_run.invoked == ["labor_cost"]
    assert ledger.last_run["labor_cost"].reason == "hours, rate changed; the result was equal"
    assert ledger.last_run.table["ran"].to_dict() == dict.fromkeys(RESULTS, False) | {"labor_cost": True}


def test_setting_several_inputs_runs_each_formula_once_or_nothing(ledger):
    ledger.set(hours=1, rate=2, tax_rate=0.5, discount_rate=0.25)
    assert ledger.last_run.invoked == RESULTS
    with pytest.raises(InvalidValue, match="'rate' cannot be 'high'"):
        ledger.set(hours=99, rate="high")
    assert (ledger["hours"], ledger["total"]) == (1, 2.5)


def test_a_diamond_never_sees_old_and_new_mixed(wb):
    seen = []
    wb.input("a", 1)
    wb.formula("b", lambda a: a)
    wb.formula("c", lambda b: b)
    wb.formula("d", lambda a, c: seen.append(a - c) or a - c)
    wb.subscribe(lambda _: seen.append(wb["d"]))
    wb["a"] = 2
    assert seen == [0, 0, 0]
    assert wb.artifact("d").version == 0


@pytest.mark.parametrize("order", [1, -1])
def test_a_long_chain_works_in_either_order_of_definition(wb, order):
    wb.input("n0", 0)
    wb.formula("step", lambda n0: 1)
    for i in range(1, 5001)[::order]:
        wb.formula(f"n{i}", lambda a, b: a + b, consumes=[f"n{i - 1}", "step"])
    wb["n0"] = 10
    assert wb["n5000"] == 5010
    assert len(list(wb.why("n5000").walk())) == 5002


def test_a_failure_blocks_only_its_dependents_and_heals(ledger):
    ledger.formula("per_hour", lambda total, hours: total / hours)
    ledger.formula("rounded", lambda per_hour: round(per_hour))
    ledger["hours"] = 0
    assert [ledger.artifact(n).status for n in ("total", "per_hour", "rounded")] == [
        "fresh",
        "failed",
        "blocked",
    ]
    with pytest.raises(ArtifactError, match="'rounded' is blocked, because 'per_hour' failed") as raised:
        ledger["rounded"]
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    assert raised.value.__cause__.__traceback__.tb_frame.f_code.co_filename == __file__
    assert list(ledger.last_run.failed) == ["per_hour"]
    ledger["hours"] = 10
    assert ledger["rounded"] == 52
    assert "rounded" not in ledger.last_run.invoked


def test_a_cycle_is_refused_with_its_path(ledger):
    with pytest.raises(CycleError) as raised:
        ledger.formula("labor_cost", lambda total: total)
    assert {"labor_cost", "total"} <= set(raised.value.path)
    assert raised.value.path[0] == raised.value.path[-1]
    ledger["hours"] = 20
    assert (ledger["total"], ledger.last_run.invoked) == (1030, RESULTS)


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda wb: wb["totl"], UnknownArtifact, "Did you mean 'total'"),
        (lambda wb: wb.set(huors=1), UnknownArtifact, "Did you mean 'hours'"),
        (lambda wb: wb.set(total=1), DefinitionError, r"wb\.pin"),
        (lambda wb: wb.set(hours=True), InvalidValue, "should be a number"),
        (lambda wb: wb.input("tax", 1), DefinitionError, "the formula 'tax' and the new input"),
        (lambda wb: wb.formula("hours", lambda: 1), DefinitionError, "two producers"),
        (lambda wb: wb.formula("x", lambda: 1, lazzy=True), DefinitionError, "Did you mean 'lazy'"),
        (lambda wb: wb.formula("x", lambda a: a, consumes=["a", "b"]), DefinitionError, "cannot take"),
        (lambda wb: wb.formula("x", lambda: wb["rate"]), DefinitionError, "Add a parameter 'rate'"),
        (lambda wb: wb.formula("x", lambda: wb.set(rate=1)), DefinitionError, "uses the model"),
        (lambda wb: wb.input("x", 1, min=0), DefinitionError, "Use ge="),
        (lambda wb: wb.input("x", -1, ge=0), InvalidValue, "greater than or equal to 0"),
    ],
)
def test_a_mistake_names_its_cure_and_changes_nothing(ledger, mistake, error, message):
    head, before = ledger.head, shown(ledger, list(ledger))
    with pytest.raises(error, match=message):
        mistake(ledger)
    assert (ledger.head, shown(ledger, list(ledger))) == (head, before)


def test_a_formula_waits_for_what_it_lacks(ledger):
    ledger.formula("gross", lambda totl: totl)
    assert ledger.artifact("gross").status == "waiting"
    with pytest.raises(ArtifactError, match=r"needs 'totl'.*Did you mean 'total'"):
        ledger["gross"]
    del ledger["hours"]
    assert ledger.artifact("total").status == "waiting"


def test_a_default_stands_in_until_the_artifact_exists(wb):
    wb.input("net", 100)
    wb.formula("gross", lambda net, *, vat=0.25: net * (1 + vat))
    wb["net"] = 200
    assert wb["gross"] == 250
    wb.input("vat", 0.5)
    assert wb["gross"] == 300


def test_a_lazy_formula_runs_when_it_is_read(ledger):
    ledger.formula("report", lambda total: f"{total:.0f}", lazy=True)
    ledger.formula("shout", lambda report: report + "!")
    ledger["hours"] = 20
    assert (ledger.artifact("report").status, ledger.artifact("shout").status) == ("stale", "stale")
    assert "report" not in ledger.last_run.invoked
    assert ledger["shout"] == "1030!"
    ledger["hours"] = 30
    assert ledger.artifact("report").status == "stale"
    assert [parent.version for parent in ledger.why("report").inputs] == [1]


def test_annotations_are_contracts_that_convert_nothing(wb):
    wb.input("seats", 2)

    @wb.formula
    def cost(seats: Annotated[int, Field(le=10)]) -> float:
        return seats * 3

    assert type(wb["cost"]) is int
    for refused in (2.0, 11):
        wb["seats"] = refused
        with pytest.raises(ArtifactError, match="What 'cost' reads from 'seats' must be"):
            wb["cost"]
    assert cost(1) == 3


@pytest.mark.parametrize(
    ("edit", "culprit"), [(1.5, "What 'share' reads from 'seats'"), (9, "The result of 'share'")]
)
def test_a_contract_still_holds_after_many_good_edits(wb, edit, culprit):
    @wb.formula
    def share(seats: int) -> float:
        return "all" if seats == 9 else seats / 9

    wb.input("seats", 1)
    for seats in (2, 3, edit):
        wb["seats"] = seats
    with pytest.raises(ArtifactError, match=culprit):
        wb["share"]


def test_inputs_check_their_type_and_keep_numbers_as_given(wb):
    wb.input("any", 1, ge=0)
    wb.input("whole", 1, type=int)
    wb.set(any=250_000.5, whole=3.0)
    assert (wb["any"], type(wb["whole"])) == (250_000.5, int)
    for name, value in [("whole", 2.5), ("whole", "3"), ("any", math.nan), ("any", None)]:
        with pytest.raises(InvalidValue, match=name):
            wb[name] = value
    wb["any"] = np.int64(2**62)
    wb.formula("square", lambda any: any * any)
    assert wb["square"] == 2**124


def test_a_model_is_validated_on_entry_and_by_field(wb):
    class Plan(BaseModel):
        seats: int = Field(ge=1)
        name: str = "basic"

    plan = Plan(seats=1)
    wb.input("plan", plan)
    plan.seats = 0
    with pytest.raises(InvalidValue, match="seats"):
        wb["plan"] = plan
    wb["plan.seats"] = 4
    assert (wb["plan"], wb["plan.name"]) == (Plan(seats=4), "basic")
    with pytest.raises(UnknownArtifact, match=r"Did you mean 'plan\.seats'"):
        wb["plan.seat"] = 4


def test_declaring_again_keeps_an_edit_unless_the_value_is_new(ledger):
    ledger["hours"] = 12
    head = ledger.head
    ledger.input("hours", 10)
    assert (ledger["hours"], ledger.head) == (12, head)
    ledger.input("hours", 11)
    assert ledger["labor_cost"] == 550


def run_cell(namespace, source):
    exec(compile(source, "<cell>", "exec"), namespace)


def test_only_a_change_of_meaning_runs_a_formula_again(ledger):
    cells = {"wb": ledger}
    run_cell(cells, "@wb.formula\ndef gross(total):\n    return total * 2")
    head = ledger.head
    run_cell(cells, "\n@wb.formula\ndef gross(total):\n    # twice\n    return total * 2  # indeed")
    assert (ledger.last_run.invoked, ledger.head) == ([], head)
    run_cell(cells, "@wb.formula\ndef gross(total):\n    return total * 3")
    assert (ledger["gross"], ledger.last_run["gross"].reason) == (1545, "its code changed")


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("FEE = 2", 113),
        ("PRICES['a'] = 20", 122),
        ("def helper(x): return x", 10),
        ("Settings.extra = 0", 12),
        ("FEE = 1; PRICES = {'a': 10}; log.clear()", None),
    ],
)
def test_globals_and_helpers_are_dependencies(wb, change, expected):
    cells = {"wb": wb, "__name__": "cells"}
    run_cell(
        cells,
        "FEE, PRICES, log = 1, {'a': 10}, []\n"
        "class Settings: extra = 100\n"
        "def helper(x): return x + FEE + Settings.extra\n"
        "wb.input('n', 0)\n"
        "wb.formula('cost', lambda n: log.append(n) or helper(PRICES['a']))\n"
        "wb.formula('total', lambda cost: cost + (cost > 10))",
    )
    wb["n"] = 1
    wb["n"] = 2
    head = wb.head
    wb.refresh()
    assert wb.head == head, "what a formula appends is no edit"
    run_cell(cells, change)
    wb.refresh()
    assert wb.head == head if expected is None else wb["total"] == expected


def test_a_class_that_is_defined_again_stays_the_same_type(wb, monkeypatch):
    monkeypatch.setitem(sys.modules, "cells", types.ModuleType("cells"))
    cells = vars(sys.modules["cells"])
    cells["wb"] = wb
    classes = (
        "from enum import Enum\nfrom pydantic import BaseModel\n"
        "class Tier(Enum): LOW = 1; HIGH = 2\n"
        "class Plan(BaseModel):\n    tier: Tier\n"
    )
    declare = (
        "wb.input('plan', Plan(tier=Tier.LOW))\n"
        "@wb.formula\ndef high(plan: Plan): return plan.tier is Tier.HIGH"
    )
    run_cell(cells, f"{classes}{declare}\nwb['plan'] = Plan(tier=Tier.HIGH)")
    head = wb.head
    run_cell(cells, classes)
    wb.refresh()
    run_cell(cells, declare)
    assert wb.head == head
    wb.rerun("high")
    assert wb["high"] is True
    assert wb["plan"] == cells["Plan"](tier=cells["Tier"].HIGH)
    run_cell(cells, f"{classes}    seats: int = 3\n{declare}")
    assert (wb["plan"].seats, wb["high"]) == (3, True)
    changed = f"{classes}    seats: int = 4\n    fee: float = 0\n    def cost(self): return self.seats * 10\n"
    run_cell(cells, f"{changed}wb.refresh()\n{declare}\nwb.formula('cost', lambda plan: plan.cost())")
    assert (wb["cost"], wb["high"]) == (40, True)
    run_cell(cells, changed.replace("* 10", "* 20"))
    wb.refresh()
    assert (wb["cost"], wb["high"]) == (80, True)


def test_printed_text_is_attached_to_its_run(wb, capsys):
    wb.input("n", 1)
    wb.formula("loud", lambda n: print("got", n) or n)
    wb["n"] = 2
    assert wb.last_run["loud"].printed == "got 2\n"
    assert capsys.readouterr().out == "got 1\ngot 2\n"


def test_cached_results_are_reused_by_content(wb):
    wb.input("n", 1)
    wb.formula("slow", lambda n: n * 2, cache=True)
    wb["n"] = 2
    wb["n"] = 1
    assert (wb["slow"], wb.last_run.invoked) == (2, [])


def test_an_edit_to_another_column_does_not_invoke(wb):
    import pandas as pd

    wb.input("prices", pd.DataFrame({"price": [1, 2], "note": ["a", "b"]}))
    wb.formula("total", lambda prices: (list(prices), int(prices.price.sum())), columns={"prices": ["price"]})
    wb["prices"] = wb["prices"].assign(note=["c", "d"])
    assert (wb["total"], wb.last_run.invoked) == ((["price"], 3), [])
    wb["prices"] = wb["prices"].assign(price=[5, 5])
    assert wb["total"][1] == 10


def test_a_formula_may_use_a_workbench_of_its_own(wb):
    def nested(n):
        inner = Workbench()
        inner.input("n", n)
        return inner["n"] + 1

    wb.input("n", 1)
    wb.formula(nested)
    assert wb["nested"] == 2
