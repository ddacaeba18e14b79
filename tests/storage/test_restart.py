"""Restart and Run All, in a real kernel."""

OPEN = """
from reactifact_nb import Consume, Workbench, create_agent, produce
wb = Workbench("plan.rfx")
"""
CLASSES = """
import enum
from pydantic import BaseModel, Field, field_validator

class Tier(enum.Enum):
    BASIC = 1
    GOLD = 2

class Plan(BaseModel):
    tier: Tier = Tier.BASIC
    seats: int = Field(1, ge=1)
    tags: list[str] = Field(default_factory=list)

    @field_validator("tags")
    @classmethod
    def known(cls, tags):
        assert set(tags) <= {"a", "b", "c"}
        return tags
"""
MODEL = """
rate = 50
wb.watch("rate")
wb.input("hours", 10, ge=0)
wb.input("plan", Plan())

@wb.formula(cache=True)
def licences(plan):
    print("licences ran")
    return plan.seats * plan.tier.value

@wb.formula
def total(hours, rate, licences):
    return hours * rate + licences

@produce(str)
def describe(inputs, effects):
    print("describe ran")
    effects.create(f"{inputs[0].data.seats} seats", id="summary")

wb.add(create_agent("writer", [Consume(Plan)], [describe]))
rush = wb.scenario("rush", hours=20, **{"plan.tier": Tier.GOLD})
draft = wb.branch("draft")
"""
SHOW = "wb.compare().loc['total'].to_dict(), wb['summary'], wb.artifact('total').version, rate"


def run_all(kernel, folder):
    kernel.run(f"import os; os.chdir({str(folder)!r})")
    return "".join(kernel.run(cell).stdout for cell in (OPEN, CLASSES, MODEL, "wb.compare();"))


def test_edits_scenarios_and_history_come_back(kernel, tmp_path):
    run_all(kernel, tmp_path)
    kernel.run("wb['plan.seats'] = 3; draft['plan.seats'] = 4; rush['hours'] = 30")
    kernel.run("wb['rate'] = 60")
    kernel.run("wb['hours'] = 12")
    before, messages = kernel.value(SHOW), kernel.value("list(wb.history()['message'])")
    assert before[0] == {"main": 723, "rush": 1806, "draft": 504}

    kernel.restart()
    assert run_all(kernel, tmp_path) == ""
    assert kernel.value(SHOW) == before
    assert kernel.value("list(wb.history()['message'])")[: len(messages)] == messages

    assert run_all(kernel, tmp_path) == ""
    assert kernel.value(SHOW) == before
    kernel.run("wb.undo()")
    assert kernel.value("wb['hours'], wb['rate'], wb['total']") == (10, 60, 603)
