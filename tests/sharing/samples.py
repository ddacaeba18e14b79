"""Models as source text, so that a test can run them here or in a notebook's kernel."""

from itertools import pairwise

from reactifact_nb import Workbench

LEDGER = """
from reactifact_nb import Workbench

wb = Workbench()
wb.input("hours", 10, ge=0, le=40, unit="h")
wb.input("rate", 50.0, ge=0, le=200, unit="$")
wb.input("tax_rate", 0.08, ge=0, le=0.3, unit="%")
wb.input("discount_rate", 0.05, ge=0, le=0.3, unit="%")

@wb.formula(unit="$")
def labor_cost(hours, rate):
    return hours * rate

@wb.formula(unit="$")
def tax(labor_cost, tax_rate):
    return labor_cost * tax_rate

@wb.formula(unit="$")
def discount(labor_cost, discount_rate):
    return labor_cost * discount_rate

@wb.formula(unit="$")
def total(labor_cost, tax, discount):
    return labor_cost + tax - discount
"""

SCENARIOS = """
wb["tax_rate"] = 0.12
wb.scenario("rush", rate=80.0, hours=8)
wb.branch("draft")["discount_rate"] = 0.15
wb["hours"] = 12
"""

TRIP = """
from math import ceil
from reactifact_nb import Workbench

wb = Workbench()
wb.input("students", 40, type=int, ge=0, le=150)
wb.input("seats", 50, type=int, ge=0, le=80)
wb.input("ticket", 12, ge=0, le=50, unit="$")
wb.formula("buses", lambda students, seats: ceil(students / seats))
wb.formula("transport", lambda buses: buses * 300, unit="$")
wb.formula("admission", lambda students, ticket: students * ticket, unit="$")
wb.formula("total", lambda transport, admission: transport + admission, unit="$");
"""

WORKFLOW = """
from pydantic import BaseModel
from reactifact_nb import Consume, Workbench, create_agent, produce, submodel

class Price(BaseModel):
    value: float

class Gross(BaseModel):
    value: float

@produce(Gross)
def gross(inputs, effects):
    made = effects.upsert(Gross(value=round(inputs[0].data.value * 1.2)), id="gross")
    effects.link(made, "based_on", inputs[0].id)

@submodel(inputs={"hours": float}, outputs={"cost": float})
def team(model):
    model.formula("cost", lambda hours: hours * 60.0)

wb = Workbench()
wb.input("price", Price(value=10))
wb.inputs(principal=1000.0, regions={"eu": 2, "us": 4})
wb.add(create_agent("vat", [Consume(Price)], [gross]))
wb.formula("shares", lambda regions: 8 / regions, map="regions")
wb.place("eu", team, hours="principal")

@wb.loop(start={"debt": 0.0}, max_rounds=50)
def financing(loop):
    loop.formula("interest", lambda debt: debt * 0.1)
    loop.formula("debt", lambda principal, interest: principal + interest)
"""

TAG = "<img src=x onerror=window.hit=1>"
HOSTILE_TEXTS = [
    TAG,
    "</script><script>hit=1</script><!--",
    "a\"b'c\\",
    "two\nlines",
    "שלום \u202eעולם",
    "$a$ &lt; `b` #35; *c*",
]
HOSTILE = f"""
import pandas as pd
from reactifact_nb import Workbench

texts = {HOSTILE_TEXTS!r}
tag = texts[0]
wb = Workbench()
for text in texts:
    wb.input(text, text)
wb.input("n", 1, ge=0, le=9, unit=tag)
wb.input("frame", pd.DataFrame({{tag: texts}}))

def refuse(n):
    print(tag)
    raise ValueError(tag)

wb.formula("joined " + tag, lambda *parts: " ".join(map(str, parts)), consumes=[*texts, "n"])
wb.formula("failing " + tag, refuse)
wb.formula("twice " + tag, lambda n: 2 * n, unit=tag)
wb.scenario(tag, **{{tag: texts[1]}})
wb["n"] = 2
"""


def built(*sources):
    """The workbench that these sources make."""
    namespace = {}
    for source in sources:
        exec(source, namespace)
    return namespace["wb"]


def chain_of(names):
    """An input, then formulas that each read the one before."""
    wb = Workbench()
    wb.input(names[0], 1)
    for before, name in pairwise(names):
        wb.formula(name, lambda value: value, consumes=[before])
    return wb
