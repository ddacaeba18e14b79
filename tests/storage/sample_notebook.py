"""The notebook that wrote `notebook_1.rfx` and `notebook_2.rfx`, and what was then done by hand.

`python -m tests.storage.sample_notebook FOLDER` writes such a file in today's format.
"""

import sys

from tests.harness.kernel import Kernel

CELLS = (
    """
import enum, json, logging, math
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, field_validator

from reactifact_nb import Consume, Workbench, create_agent, produce

wb = Workbench("plan.rfx")
log = logging.getLogger("plan")
""",
    """
class Grade(enum.Enum):
    BASIC = 1
    GOLD = 2

class Subscription(BaseModel):
    tier: Grade = Grade.BASIC
    seats: int = Field(1, ge=1)
    start: date = date(2027, 1, 1)
    tags: list[str] = Field(default_factory=list)

    @field_validator("tags")
    @classmethod
    def tidy(cls, tags):
        return sorted(tags)

    def price(self):
        log.debug("pricing")
        return math.ceil(self.seats * self.tier.value * 9.5)

@dataclass
class Truck:
    load: float

class PriceRow(BaseModel):
    sku: str
    price: float = Field(ge=0)

class Remark(BaseModel):
    text: str
""",
    """
rate = 50
wb.watch("rate")
wb.input("hours", 10, ge=0, unit="h")
wb.input("plan", Subscription())
wb.inputs(vans=[Truck(1.0)], fee=Decimal("1.10"), tier=Grade.BASIC)
prices = wb.table("prices", pd.DataFrame({"sku": ["a", "b"], "price": [1.0, 2.0]}), row=PriceRow, key="sku")
""",
    """
@wb.formula(cache=True)
def licences(plan):
    return plan.price()

@wb.formula
def curve(hours):
    return np.arange(10_000) * hours

@wb.formula
def freight(vans):
    return sum(van.load for van in vans)

@wb.formula
def total(hours, rate, licences, prices, freight, approved):
    return float(hours * rate + licences + prices["price"].sum() + freight) if approved else 0
""",
    """
@produce()
def review(inputs, effects):
    plan, curve = (each.data for each in inputs)
    log.info("reviewing")
    effects.remember("notes", Remark(text=json.dumps([plan.seats, int(np.max(curve))])))
    effects.ask(f"Buy {plan.seats} seats?", type=bool, id="approved", about=plan)
    effects.ask("Why?", type=Remark, id="reason")

wb.memory("notes")
reads = [Consume(Subscription), Consume(id="curve")]
wb.add(create_agent("reviewer", reads, [review], remembers=["notes"], costly=True))
rush = wb.scenario("rush", hours=20, **{"plan.tier": Grade.GOLD})
draft = wb.branch("draft")
""",
)
BY_HAND = (
    "wb['plan.seats'] = 3",
    "wb.set(rate=60, fee=Decimal('2.50'), tier=Grade.GOLD, vans=[Truck(1.0), Truck(2.5)])",
    "prices['a', 'price'] = 5; prices.add({'sku': 'c', 'price': 4})",
    "wb.answer('approved', True); wb.answer('reason', Remark(text='Growth'))",
    "rush.table('prices')['b', 'price'] = 20; rush['plan.tags'] = ['x']; rush.answer('approved', True)",
    "rush.pin('freight', 100)",
    "draft['plan.seats'] = 7; draft.answer('approved', False)",
    "wb['hours'] = 12",
    "wb.undo()",
)

if __name__ == "__main__":
    kernel = Kernel(sys.argv[1])
    for cell in (*CELLS, *BY_HAND, "wb.compare(); wb.close()"):
        kernel.run(cell)
    print(kernel.value("{n: (b['total'], [e.text for e in b['notes']]) for n, b in wb.branches.items()}"))
    kernel.close()
