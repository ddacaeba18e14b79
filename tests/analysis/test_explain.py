import math

import pandas as pd
import pytest
from pydantic import BaseModel, model_validator

from reactifact_nb import (
    ArtifactError,
    Consume,
    DefinitionError,
    InvalidValue,
    Workbench,
    create_agent,
    produce,
)
from tests.analysis.models import fingerprint


def ledger(**options):
    wb = Workbench()
    wb.inputs(hours=10, rate=50, note="")
    wb.formula("labor", lambda hours, rate: hours * rate, **options)
    wb.formula("total", lambda labor: labor + 100)
    return wb


def effects(result):
    return result.table["effect"].to_dict()


def product_of(count):
    wb = Workbench()
    names = [f"x{at}" for at in range(count)]
    wb.inputs(**dict.fromkeys(names, 1.0))
    wb.formula("y", lambda *xs: math.prod(xs), consumes=names)
    return wb, wb.scenario("all", **dict.fromkeys(names, 1.1))


def test_twelve_differences_are_exact():
    wb, other = product_of(12)
    result = wb.explain("y", other)
    assert result.exact
    assert list(effects(result).values()) == pytest.approx([(1.1**12 - 1) / 12] * 12, rel=1e-12)
    assert math.fsum(result.table["effect"]) == other["y"] - wb["y"]


def test_more_are_sampled_with_their_error_and_still_add_up():
    wb, other = product_of(20)
    result = wb.explain("y", other)
    table = result.table
    assert ((table["effect"] - (1.1**20 - 1) / 20).abs() < 4 * table["std_error"]).all()
    assert table["std_error"].max() < 0.01
    assert math.fsum(table["effect"]) == other["y"] - wb["y"]
    assert "standard error" in result.summary


def test_commits_are_explained_and_an_idle_difference_has_no_effect():
    wb = ledger()
    first = wb.head
    wb.set(hours=12, note="later")
    second = wb.head
    wb["rate"] = 80
    before = fingerprint(wb)
    assert effects(wb.explain("total", first)) == {"rate": -330, "hours": -130, "note": 0}
    assert effects(wb.explain("total", wb.at(second), base=first)) == {"hours": 100, "note": 0}
    assert effects(wb.explain("total", "main")) == {}
    assert fingerprint(wb) == before


def test_a_changed_formula_is_one_difference_with_the_inputs_that_it_brings():
    wb = ledger()
    other = wb.branch("other")
    other["hours"] = 20
    other.input("markup", 2)
    other.formula("labor", lambda hours, rate, markup: hours * rate * markup)
    assert effects(wb.explain("total", other)) == {"hours": 750, "labor": 750, "markup": 0}
    assert effects(other.explain("total", wb)) == {"hours": -750, "labor": -750, "markup": 0}


def test_pins_tables_and_changed_bounds_are_differences():
    wb = ledger()
    wb.table("prices", pd.DataFrame({"sku": ["a", "b"], "price": [1.0, 2.0]}), key="sku")
    wb.input("extra", 1, le=5)
    wb.formula("total", lambda labor, prices, extra: labor + prices["price"].sum() + extra)
    other = wb.branch("other")
    other.table("prices")["a", "price"] = 8.0
    assert effects(wb.explain("total", other)) == {"prices[a].price": 7}
    other.pin("labor", 0)
    other.input("extra", 50, le=99)
    assert effects(wb.explain("total", other)) == {"labor": -500, "extra": 49, "prices[a].price": 7}


class Shares(BaseModel):
    a: float
    b: float
    strict: bool = False

    @model_validator(mode="after")
    def add_up(self):
        assert not self.strict or self.a + self.b == 1
        return self


@pytest.mark.parametrize(("strict", "expected"), [(False, {"s.a": 2.5, "s.b": -0.25}), (True, {"s": 2.25})])
def test_a_model_differs_by_field_unless_its_fields_hold_only_together(strict, expected):
    wb = Workbench()
    wb.input("s", Shares(a=0.5, b=0.5, strict=strict))
    wb.formula("y", lambda s: 10 * s.a + s.b)
    assert effects(wb.explain("y", wb.scenario("other", s=Shares(a=0.75, b=0.25, strict=strict)))) == expected


class Quote(BaseModel):
    price: float


class Sum(BaseModel):
    price: float


def test_an_artifact_that_an_agent_collects_is_a_difference():
    @produce(Sum)
    def add(inputs, effects):
        effects.upsert(Sum(price=sum(each.data.price for each in inputs)), id="sum")

    wb = Workbench()
    wb.input("first", Quote(price=1))
    wb.add(create_agent("adder", [Consume(Quote, many=True)], [add]))
    other = wb.branch("other")
    other["first.price"] = 3
    other.input("second", Quote(price=10))
    assert effects(wb.explain("sum.price", other)) == {"second": 10, "first.price": 2}


def test_old_code_does_not_run_with_todays_globals():
    settings = {"fee": 1}
    wb = ledger()
    wb.formula("total", lambda labor: labor + settings["fee"])
    first = wb.head
    settings["fee"] = 5
    wb.refresh()
    assert effects(wb.explain("total", first)) == {"total": -4}
    wb["hours"] = 11
    with pytest.raises(ArtifactError, match="old code cannot run"):
        wb.explain("total", first)


def test_what_no_difference_accounts_for_is_named():
    wb, ticks = Workbench(), iter(range(9))
    wb.formula("y", lambda: next(ticks))
    first = wb.head
    wb.rerun("y")
    assert effects(wb.explain("y", first)) == {"(not explained)": -1}


def test_what_cannot_be_explained_is_refused_with_its_cause():
    wb = ledger(costly=True)
    with pytest.raises(DefinitionError, match="costly"):
        wb.explain("total", wb.scenario("other", hours=1, rate=2))
    with pytest.raises(InvalidValue, match="of this workbench"):
        wb.explain("total", ledger())
    wb.formula("labor", lambda hours, rate: 1 / (hours + rate - 12))
    with pytest.raises(ArtifactError, match=r"with only \['rate'\] taken from other.*ZeroDivisionError"):
        wb.explain("total", "other")
