"""100,000 edits through a widget and the panel's protocol, with a panel open in JupyterLab."""

from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect

from tests.benchmarks.harness import table
from tests.harness.browser import chromium
from tests.harness.lab import jupyterlab

EDITS = 100_000

MODEL = """
import psutil
from reactifact_nb import Workbench
from reactifact_nb.views.session import Session

wb = Workbench()
wb.input("hours", 0, type=int, ge=0, le=10**6)
wb.inputs(rate=50.0, tax_rate=0.08, discount_rate=0.05)
wb.formula("labor_cost", lambda hours, rate: hours * rate)
wb.formula("tax", lambda labor_cost, tax_rate: labor_cost * tax_rate)
wb.formula("discount", lambda labor_cost, discount_rate: labor_cost * discount_rate)
wb.formula("total", lambda labor_cost, tax, discount: labor_cost + tax - discount)
slider, other_panel = wb.widget("hours"), Session(wb.engine, lambda message: None)
other_panel.receive({"id": 0, "op": "open"})
wb
"""
# The page could not send this many in minutes, so they enter where its messages would.
DRAG = f"""
before = psutil.Process().memory_info().rss
for hours in range(1, {EDITS // 2} + 1):
    slider.set_state({{"value": hours}})
for hours in range({EDITS // 2} + 1, {EDITS} + 1):
    other_panel.receive({{"id": hours, "op": "edit", "args": {{"name": "hours", "text": str(hours)}}}})
grown = psutil.Process().memory_info().rss - before
"""

if __name__ == "__main__":
    with TemporaryDirectory() as folder, chromium() as browser, jupyterlab(browser, Path(folder)) as lab:
        notebook = lab.open([MODEL])
        total = notebook.page.locator('[data-artifact="total"]').first
        expect(total).to_have_attribute("data-version", "0")
        notebook.add(DRAG, wait=False)
        expect(total).to_have_attribute("data-version", str(EDITS), timeout=300_000)
        grown = int(notebook.evaluate("grown"))
        row = [f"{grown / 1e6:.0f} MB", f"{grown / EDITS:,.0f} bytes", total.get_attribute("data-version")]
        table(
            f"{EDITS:,} edits of the ledger", ["Memory added", "For each edit", "Version on the page"], [row]
        )
