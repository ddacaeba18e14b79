"""What a scenario overrides in a model, and what a rollback makes its own."""

import pytest
from pydantic import BaseModel, model_validator

from reactifact_nb import ArtifactError


class Terms(BaseModel):
    days: int = 30
    fee: int = 1


class Plan(BaseModel):
    seats: int = 5
    price: int = 10
    terms: Terms = Terms()

    @model_validator(mode="after")
    def affordable(self):
        assert self.seats * self.price <= 1000, "too dear"
        return self


def test_a_merge_into_a_scenario_overrides_only_the_fields_that_it_brings(wb):
    wb.input("plan", Plan())
    scenario = wb.scenario("s", **{"plan.seats": 5})
    wb.branch("draft")["plan.terms.days"] = 60
    scenario.merge("draft")
    wb["plan"] = Plan(seats=6, price=11, terms=Terms(days=1, fee=2))
    assert scenario["plan"] == Plan(seats=5, price=11, terms=Terms(days=60, fee=2))


def test_resetting_a_field_keeps_the_other_overrides(wb):
    wb.input("plan", Plan())
    scenario = wb.scenario("s", plan=Plan(seats=6, price=11, terms=Terms(days=1, fee=2)))
    scenario.reset("plan.terms.fee")
    assert scenario["plan"] == Plan(seats=6, price=11, terms=Terms(days=1))
    scenario.reset("plan.terms")
    assert scenario["plan"] == Plan(seats=6, price=11)


def test_mending_a_failed_override_takes_the_parents_other_fields_as_they_are_now(wb):
    wb.input("plan", Plan())
    scenario = wb.scenario("s", **{"plan.seats": 100})
    wb["plan.price"] = 20
    with pytest.raises(ArtifactError, match="too dear"):
        scenario["plan"]
    scenario["plan.seats"] = 50
    assert scenario["plan"] == Plan(seats=50, price=20)


@pytest.mark.parametrize("whose", ["its own", "its parent's"])
def test_a_rollback_gives_a_scenario_what_the_commit_shows_and_can_be_undone(ledger, whose):
    ledger.input("plan", Plan())
    ledger.pin("discount", 5)
    scenario = ledger.scenario("s", rate=80.0)
    then = scenario.head if whose == "its own" else ledger.head
    ledger.set(**{"hours": 20, "plan.seats": 7})
    ledger.unpin("discount")
    scenario["rate"] = 90.0
    before = scenario["total"]
    scenario.rollback(then)
    assert {name: scenario[name] for name in scenario} == {name: ledger.at(then)[name] for name in scenario}
    assert (scenario.undo(), scenario["total"], scenario.redo()) == (True, before, True)
    ledger.set(**{"hours": 30, "tax_rate": 0.5, "plan.price": 11})
    assert (scenario["hours"], scenario["tax_rate"], scenario["plan"]) == (10, 0.5, Plan(price=11))
