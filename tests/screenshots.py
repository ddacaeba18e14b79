"""Make the pictures in docs/images/, from a real JupyterLab: `python -m tests.screenshots`."""

from argparse import ArgumentParser
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from tests.browser import extension
from tests.browser.gestures import enter, node, open_tab, press
from tests.harness import ROOT
from tests.harness.lab import installed_jupyterlab
from tests.panel import plan
from tests.sharing.samples import LEDGER, SCENARIOS, TRIP, built

SIZE = (1240, 900)


def picture_of(target):
    page = getattr(target, "page", target)
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur()")
    page.wait_for_timeout(400)
    return Image.open(BytesIO(target.screenshot(animations="disabled"))).convert("RGB")


def panel_of(notebook, height, result="total"):
    panel = notebook.output(1).locator(".rfx")
    panel.evaluate(f"panel => panel.style.setProperty('--rfx-height', '{height}px')")
    expect(node(panel, result)).to_be_visible()
    return panel


def ledger(lab, theme):
    notebook = lab.open([LEDGER, "wb"], theme=theme, size=SIZE)
    panel = panel_of(notebook, 400)
    enter(panel, "tax_rate", "12")
    expect(node(panel, "total")).to_contain_text("$535.00")
    yield "panel", panel
    notebook.add(SCENARIOS)
    open_tab(panel, "History")
    expect(panel.locator(".rfx-commits")).to_contain_text("hours")
    yield "history", panel
    open_tab(panel_of(notebook, 600), "Compare")
    expect(panel.locator('[data-row="total"]')).to_be_visible()
    yield "compare", panel


def series(lab, theme):
    model = f"{Path(plan.__file__).read_text()}\nwb = plan()"
    panel = panel_of(lab.open([model, "wb"], theme=theme, size=(1366, 900)), 560, "cash")
    enter(panel, "fixed", "280000")
    node(panel, "cash").click()
    expect(panel.locator("figcaption")).to_contain_text("before")
    yield "series", panel
    open_tab(panel, "Compare")
    press(panel, "cash")
    expect(panel.locator("figcaption")).to_contain_text("bear")
    yield "series-compared", panel


def teaching(lab, theme):
    panel = panel_of(lab.open([TRIP, "wb"], theme=theme, size=SIZE), 420)
    press(panel, "Teach")
    press(panel, "Predict")
    for name in ("buses", "transport", "admission"):
        node(panel, name).click()
    enter(panel, "students", "45")
    expect(panel.locator("[data-verdict]")).to_be_visible()
    yield "predict", panel
    press(panel, "Step through")
    while "equal" not in panel.locator("[data-step]").inner_text():
        press(panel, "Next")
    yield "step-through", panel


def sidebar(lab, theme):
    notebook = lab.open(extension.LEDGER, theme=theme, size=(1300, 740))
    view = extension.open_sidebar(notebook.page)
    expect(node(view, "total")).to_be_visible()
    notebook.select(3)
    enter(view, "tax_rate", "0.12")
    expect(node(view, "total")).to_contain_text("535")
    yield "extension", notebook.page


def exported(lab, theme):
    wb = built(LEDGER, SCENARIOS)
    page = lab.browser.new_page(color_scheme=theme, viewport={"width": 1200, "height": 480})
    page.goto(wb.export_html(lab.folder / "quote.html", title="Quote for the spring job").as_uri())
    node(page, "total").click()
    expect(page.locator(".rfx-facts")).to_be_visible()
    yield "export", page
    page.close()


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--theme", choices=["light", "dark"], default="light")
    parser.add_argument("--into", type=Path, default=ROOT / "docs" / "images")
    options = parser.parse_args()
    (options.into / "graph.svg").write_text(built(LEDGER, SCENARIOS).to_svg() + "\n")
    with installed_jupyterlab() as lab:
        for scenes in (ledger, series, teaching, sidebar, exported):
            for name, target in scenes(lab, options.theme):
                picture_of(target).save(options.into / f"{name}.png", optimize=True)
            lab.close_notebooks()


if __name__ == "__main__":
    main()
