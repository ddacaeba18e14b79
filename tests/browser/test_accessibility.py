"""Walks through every view of the panel, and audits each."""

import pytest
from playwright.sync_api import expect

from tests.browser.gestures import cut_off, enter, node, open_tab, press, violations
from tests.sharing.samples import LEDGER, SCENARIOS, WORKFLOW, built

EXTRAS = """
from datetime import date
from typing import Literal
import pandas as pd
from reactifact_nb import create_agent, produce

wb.inputs(urgent=False, client="Acme", due=date(2030, 1, 1), parts=pd.DataFrame({"cost": [1.5, 2.5]}))
wb.input("plan", "basic", type=Literal["basic", "pro"])
wb.formula("broken", lambda urgent: 1 / urgent)
wb.formula("after", lambda broken: broken)
ask = produce()(lambda effects: effects.ask("Go ahead?", type=bool, id="approved"))
wb.add(create_agent("gate", produces=[ask]))
wb["discount_rate"] = 0.1
"""


def reading_views(panel):
    """Yields the name of each view that an exported file has too, once it is on screen."""
    expect(node(panel, "total")).to_be_visible()
    yield "graph"
    node(panel, "total").click()
    expect(panel.locator(".rfx-facts")).to_be_visible()
    yield "inspector"
    press(panel, "Close the inspector")
    panel.get_by_role("combobox", name="Search").fill("ta")
    expect(panel.get_by_role("listbox")).to_be_visible()
    yield "search"
    open_tab(panel, "Compare")
    expect(panel.locator('[data-row="total"]')).to_be_visible()
    yield "compare"
    open_tab(panel, "History")
    panel.get_by_role("button", name="tax_rate 8 % → 12 %").click()
    expect(node(panel, "total")).to_contain_text("$535.00")
    yield "history"
    open_tab(panel, "Graph")


def editing_views(panel):
    enter(panel, "rate", "-1")
    expect(panel.get_by_role("alert")).to_be_visible()
    yield "refused edit"
    panel.page.keyboard.press("Escape")
    node(panel, "broken").click()
    expect(panel.locator('[data-text="Traceback"]')).to_be_visible()
    yield "failure"
    node(panel, "parts").click()
    expect(panel.locator(".rfx-drawer")).to_contain_text("2.5")
    yield "grid"
    press(panel, "Close the inspector")
    for button, words in (("Scenario", "Name"), ("Merge", "rate")):
        press(panel, button)
        expect(panel.get_by_role("dialog")).to_contain_text(words)
        yield button.lower()
        panel.page.keyboard.press("Escape")
    open_tab(panel, "Analyse")
    panel.get_by_label("Result", exact=True).select_option("total")
    press(panel, "Run")
    expect(panel.get_by_role("img", name="Chart")).to_be_visible(timeout=60_000)
    yield "sweep"
    for analysis in ("Tornado", "Goal seek", "Simulate", "Explain"):
        press(panel, analysis)
        yield analysis.lower()
    open_tab(panel, "Graph")


def teaching_views(panel):
    press(panel, "Teach")
    node(panel, "tax_rate").hover()
    expect(panel.locator("[data-preview]")).to_be_visible()
    yield "preview"
    press(panel, "Predict")
    node(panel, "tax").click()
    node(panel, "discount").click()
    enter(panel, "tax_rate", "20")
    expect(panel.locator("[data-verdict]")).to_be_visible()
    yield "predict"
    press(panel, "Step through")
    press(panel, "Next")
    yield "step-through"
    press(panel, "Leave teaching mode")


def workflow_views(panel):
    panel.get_by_role("button", name="2 items").click()
    expect(panel.locator('[data-item="eu"]')).to_be_visible()
    yield "agents, groups and maps"


def audit(panel, *walks):
    found = {view: violations(panel) + cut_off(panel) for walk in walks for view in walk(panel)}
    faults = [f"{view}: {fault}" for view, some in found.items() for fault in some]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(("theme", "width"), [("light", 1200), ("dark", 400)])
def test_the_panel(lab, theme, width):
    notebook = lab.open([LEDGER + SCENARIOS + EXTRAS, "wb"], theme=theme, size=(1400, 1400))
    notebook.add_style(f".rfx {{ width: {width}px !important }}")
    audit(notebook.output(1).locator(".rfx"), reading_views, editing_views, teaching_views)
    audit(notebook.add(WORKFLOW + "wb").locator(".rfx"), workflow_views)


@pytest.mark.parametrize(("theme", "width"), [("light", 400), ("dark", 1200)])
def test_the_exported_file(browser, tmp_path, theme, width):
    with browser.new_context(color_scheme=theme, viewport={"width": width, "height": 900}) as context:
        page = context.new_page()
        page.goto(built(LEDGER, SCENARIOS).export_html(tmp_path / "quote.html").as_uri())
        audit(page.locator("html"), reading_views)
        assert page.evaluate("document.documentElement.scrollWidth") == width
