import pytest
from playwright.sync_api import expect

from tests.browser.gestures import node, open_tab, press, violations

MODEL = """
import pandas as pd
from pydantic import BaseModel, Field
from reactifact_nb import Workbench

class Service(BaseModel):
    service: str
    cost: float = Field(json_schema_extra={"unit": "$"})
    growth: float = Field(ge=-0.2, le=0.2, json_schema_extra={"unit": "%"})

wb = Workbench()
bill = {"service": ["Compute", "Storage", "AI"], "cost": [3e5, 1e5, 5e4], "growth": [0.01, 0.02, 0.08]}
wb.table("services", pd.DataFrame(bill), row=Service, key="service")
wb.input("budget", 7e6, unit="$")

@wb.formula(unit="$")
def monthly(services):
    cost, growth = services["cost"].to_numpy(), services["growth"].to_numpy()
    months = pd.period_range("2027-01", periods=12, freq="M")
    return pd.Series([cost @ (1 + growth) ** month for month in range(12)], months)

wb.formula("left", lambda budget, monthly: budget - monthly.sum(), unit="$")
wb.scenario("boom", **{"services[AI].growth": 0.15})
wb
"""


@pytest.fixture
def notebook(lab):
    return lab.open([MODEL])


def test_a_tornado_a_break_even_and_a_fan_of_growth_rates_by_clicks(notebook):
    panel = notebook.output(0).locator(".rfx")
    finding = panel.get_by_role("region", name="Finding")

    def field(name):
        return panel.get_by_label(name, exact=True)

    def finds(text):
        press(panel, "Run")
        expect(finding).to_contain_text(text, timeout=60_000)

    node(panel, "services").click()
    panel.get_by_role("gridcell", name="8 %").click()
    press(panel, "Vary this")
    press(panel, "Goal seek")
    expect(field("By changing")).to_have_value("services[AI].growth")
    root = float(notebook.evaluate("wb.goal_seek('left', 0, by='services[AI].growth').value"))
    finds(f"left is $0 where services[AI].growth is {root * 100:.2f} %.")

    press(panel, "Tornado")
    field("Vary all").uncheck()
    field("Vary services[*].growth").check()
    field("Spread").fill("50")
    swing = 5e4 * sum(1.12**month - 1.04**month for month in range(12))
    finds(f"services[AI].growth moves left most, by ${swing:,.2f}.")
    expect(finding.locator("tbody tr")).to_have_count(3)

    press(panel, "Simulate")
    field("Result").select_option("monthly")
    expect(field("Part of the result")).to_have_value("monthly[*]")
    field("Vary services[AI].growth").uncheck()
    field("Vary services[*].growth").check()
    field("Draws").fill("100")
    finds("monthly[2027-12] averages $5")
    expect(finding.get_by_role("img", name="Chart")).to_be_visible()
    expect(finding.locator("tbody tr")).to_have_count(12)


def test_a_series_is_charted_pinned_by_cell_and_compared(notebook):
    panel = notebook.output(0).locator(".rfx")
    monthly, readout = node(panel, "monthly"), panel.locator("figcaption")
    monthly.click()
    panel.locator(".u-over").hover(position={"x": 1, "y": 20})
    expect(readout).to_have_text("2027-01monthly[2027-01]now $450,000.00")

    box = panel.get_by_label("monthly[2027-12]", exact=True)
    box.fill("5,700,400")
    box.press("Enter")
    expect(monthly.locator(".rfx-value")).to_have_text("$5.7M")
    expect(monthly.locator('path[data-faint="true"]')).to_have_count(1)
    assert not violations(panel.locator(".rfx-inspector"))

    open_tab(panel, "Compare")
    press(panel, "Reset monthly[2027-12] in main")
    press(panel, "monthly")
    expect(panel.get_by_role("table", name="Values of monthly").get_by_role("row")).to_have_count(13)
    expect(readout).to_contain_text(f"boom ${3e5 * 1.01**11 + 1e5 * 1.02**11 + 5e4 * 1.15**11:,.2f}")

    open_tab(panel, "Graph")
    panel.get_by_label("Branch", exact=True).select_option("boom")
    node(panel, "services").click()
    panel.locator('[role="gridcell"][data-flag="override"]').click()
    press(panel, "Reset")
    expect(panel.get_by_role("gridcell", name="8 %")).to_be_visible()
