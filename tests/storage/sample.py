"""The model in `format_1.rfx`, which has one of everything that a file can hold."""

import enum
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
from pydantic import BaseModel

from reactifact_nb import Consume, create_agent, produce


class Tier(enum.Enum):
    BASIC = 1
    GOLD = 2


class Plan(BaseModel):
    tier: Tier = Tier.BASIC
    start: date = date(2026, 1, 1)


@produce()
def review(inputs, effects):
    effects.create(f"{inputs[0].data.tier.name} plan", id="verdict")
    effects.link("verdict", "about", "plan")
    effects.ask("Go ahead?", type=bool, id="approved")
    effects.remember("reviewed", inputs[0].data.tier)


def declare(wb):
    wb.input("hours", 10, ge=0, unit="h")
    wb.inputs(rate=Decimal("50.10"), plan=Plan(), weights=np.array([0.5, np.nan]))
    wb.table("prices", pd.DataFrame({"sku": ["a", "b"], "price": [1.5, 2.5]}), key="sku")
    wb.formula("cost", lambda hours, rate: hours * rate)
    wb.formula("spend", lambda prices: prices["price"].sum(), cache=True)
    wb.formula("per_hour", lambda cost, hours: float(cost) / hours)
    wb.formula("noise", lambda hours: np.arange(10_000) * hours)
    wb.memory("reviewed")
    wb.memory("scratch", stored=False)
    wb.add(create_agent("reviewer", [Consume(Plan)], [review], remembers=["reviewed"]))
    wb.scenario("rush", rate=Decimal(80))
    return wb


def work(wb):
    wb["hours"] = 0
    wb["hours"] = 12
    wb["plan.tier"] = Tier.GOLD
    wb.answer("approved", True)
    wb["prices"] = wb["prices"].assign(price=[1.5, 4.5])
    draft = wb.branch("draft")
    draft["weights"] = np.array([1, 2], "i1")
    draft.add(create_agent("auditor", [Consume(id="hours")], [produce()(_audit)]))
    wb.merge(draft)
    wb.branches["rush"].pin("per_hour", 2**80)
    wb.branch("dropped")["hours"] = 1
    wb.delete_branch("dropped")
    wb["hours"] = 13
    wb.undo()


def _audit(effects):
    effects.create("audited", id="audit")
