import time

import nbformat
import pytest
from nbclient import NotebookClient
from nbconvert import HTMLExporter
from playwright.sync_api import expect

from tests.browser.gestures import enter, node, open_tab, press
from tests.harness import ROOT
from tests.harness.browser import collect_errors
from tests.panel.plan import plan
from tests.sharing.samples import HOSTILE, HOSTILE_TEXTS, LEDGER, SCENARIOS, TAG, WORKFLOW, built, chain_of


@pytest.fixture
def page(browser):
    """A page with the network off. A console error, or a request to anywhere, fails the test."""
    page = browser.new_page(offline=True, viewport={"width": 1400, "height": 800})
    with collect_errors(page) as errors:
        page.on("request", lambda request: request.url.startswith("http") and errors.append(request.url))
        yield page
    page.close()
    assert not errors


def assert_stayed_text(page):
    assert page.evaluate("[window.hit, document.querySelector('img[src=x]')]") == [None, None]


def assert_shows_picture(area):
    picture = area.get_by_alt_text("The dependency graph")
    expect(picture).to_be_visible()
    assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 300


def test_the_exported_file_works_offline(page, tmp_path):
    page.goto(built(LEDGER, SCENARIOS).export_html(tmp_path / "quote.html").as_uri())
    total = node(page, "total")
    expect(total).to_contain_text("$642.00")
    expect(page.get_by_role("spinbutton", name="hours")).to_be_disabled()
    total.click()
    expect(page.locator(".rfx-inspector")).to_contain_text("$535.00")

    page.get_by_label("Branch").select_option("rush")
    expect(total).to_contain_text("$684.80")
    open_tab(page, "Compare")
    expect(page.locator('[data-row="total"] .rfx-value')).to_have_text(["$642.00", "$684.80", "$485.00"])
    open_tab(page, "History")
    page.get_by_role("button", name="tax_rate 8 % → 12 %").click()
    expect(total).to_contain_text("$535.00")
    expect(total).to_have_attribute("data-version", "1")
    press(page, "Back to now")
    expect(total).to_contain_text("$684.80")


def test_the_exported_file_charts_series(page, tmp_path):
    page.goto(plan().export_html(tmp_path / "plan.html").as_uri())
    node(page, "cash").click()
    expect(page.locator("figcaption")).to_contain_text("$4,636,063.68")
    expect(page.locator(".rfx-cells li")).to_have_count(36)
    node(page, "regions").click()
    expect(page.locator('[data-text="First rows"]')).to_contain_text("$260.00    4 %")
    open_tab(page, "Compare")
    press(page, "cash")
    page.locator(".u-over").hover(position={"x": 1, "y": 20})
    expect(page.locator("figcaption")).to_contain_text("bear $2,951,400.00")


def test_the_exported_file_has_map_items_and_shows_values_without_scripts(page, browser, tmp_path):
    wb = built(WORKFLOW)
    address = wb.export_html(tmp_path / "flow.html").as_uri()
    page.goto(address)
    page.get_by_role("button", name="2 items").click()
    expect(page.locator('[data-item="eu"]')).to_contain_text("4")
    with browser.new_context(java_script_enabled=False) as plain:
        (mail := plain.new_page()).goto(address)
        assert "60,000" in mail.inner_text("main")


def visit_every_view(panel):
    cards = panel.locator(".rfx-card")
    expect(cards).to_have_count(len(HOSTILE_TEXTS) + 5)
    for card, text in zip(cards.all(), HOSTILE_TEXTS, strict=False):
        assert card.locator(".rfx-name, .rfx-value").all_text_contents() == [text, text]
    for card in cards.all():
        card.click()
        expect(panel.locator(".rfx-inspector .rfx-facts")).not_to_be_empty()
        assert_stayed_text(panel.page)
    panel.get_by_role("combobox", name="Search").fill("<img")
    expect(panel.get_by_role("listbox")).to_contain_text(TAG)
    for tab, view in (("Compare", ".rfx-compare"), ("History", ".rfx-commits")):
        open_tab(panel, tab)
        expect(panel.locator(view)).to_contain_text(TAG)
        assert_stayed_text(panel.page)


def test_hostile_text_stays_text_in_the_exported_file(page, tmp_path):
    page.goto(built(HOSTILE).export_html(tmp_path / "a.html", title=f"</title>{TAG}$x", code=True).as_uri())
    expect(page).to_have_title(f"</title>{TAG}$x")
    visit_every_view(page.locator(".rfx"))


def test_hostile_text_stays_text_in_the_panel(lab):
    notebook = lab.open([HOSTILE, "wb"])
    panel = notebook.output(1).locator(".rfx")
    visit_every_view(panel)
    open_tab(panel, "Graph")
    node(panel, "frame").click()
    expect(panel.locator(".rfx-drawer")).to_contain_text(TAG)
    press(panel, "Teach")
    press(panel, "Step through")
    press(panel, "Next")
    expect(panel.locator("[data-step]")).to_contain_text(TAG)
    open_tab(panel, "Analyse")
    press(panel, "Explain")
    expect(panel.get_by_label("Differs on")).to_contain_text(TAG)
    press(panel, "Merge")
    expect(panel.get_by_role("dialog")).to_contain_text(TAG)
    expect(notebook.output(1).locator(".rfx-saved")).to_contain_text(HOSTILE_TEXTS[-1])
    assert_stayed_text(notebook.page)


def test_mermaid_draws_any_name_as_it_is(page):
    names = [
        *HOSTILE_TEXTS,
        *["end", "graph", "style", "direction", "TB_x", "direction TB", "_a_", "**b**", "1. c", "- d", "# e"],
        *[
            "a-->b",
            "x]",
            "%% y",
            "%%{init: {}}%%",
            "fa:fa-car",
            "style a:#f;",
            "a|b",
            "a\\nb",
            "www.a.b",
            "日本",
        ],
    ]
    page.add_script_tag(path=ROOT / "labextension/node_modules/mermaid/dist/mermaid.min.js")
    draw = """async source => {
        document.body.innerHTML = (await mermaid.render("diagram", source)).svg;
        return [...document.querySelectorAll(".node, .cluster-label, g.edgeLabel")].map(g => g.textContent);
    }"""
    labels = page.evaluate(draw, chain_of(names).to_mermaid(values=False))
    # Mermaid drops the space where it wraps a line.
    assert ["".join(text.split()) for text in labels if text] == ["".join(name.split()) for name in names]
    expect(page.locator(".flowchart-link")).to_have_count(len(names) - 1)
    assert {"eu", "financing", "based_on"} <= set(page.evaluate(draw, built(WORKFLOW).to_mermaid()))
    page.evaluate(draw, built(HOSTILE).to_mermaid())
    assert_stayed_text(page)


def test_a_reopened_notebook_shows_its_last_values(lab, tmp_path):
    notebook = lab.open([LEDGER, "wb"])
    output = notebook.output(1)
    saved = output.locator(".rfx-saved")
    expect(node(output, "total")).to_contain_text("$515.00")
    expect(saved).to_be_hidden()
    enter(output, "tax_rate", "10")
    expect(saved).to_contain_text("$525.00")

    notebook.reload()  # the kernel lives on, so the panel comes back, and the copy still follows it
    enter(output, "tax_rate", "12")
    expect(saved).to_contain_text("$535.00")
    expect(saved).to_be_hidden()

    notebook.restart()
    notebook.reload()
    assert_shows_picture(output)
    expect(output.get_by_role("row", name="total")).to_contain_text("$535.00")
    notebook.evaluate("'the widget manager has had its answer'")
    time.sleep(1)
    expect(output).not_to_contain_text("model not found")

    content = nbformat.read(notebook.path, as_version=4)
    content.cells[0].source += "\n# A change that Jupyter has not signed makes the notebook untrusted."
    nbformat.write(content, path := tmp_path / "received.ipynb")
    stranger = lab.open(path, run=False)
    assert stranger.page.evaluate("jupyterapp.shell.currentWidget.model.cells.get(1).trusted") is False
    assert_shows_picture(stranger.output(1))
    expect(stranger.output(1).get_by_role("row", name="total")).to_contain_text("$535.00")


def test_nbconverts_page_shows_the_graph_offline(browser, tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in (HOSTILE, "wb")])
    html = HTMLExporter().from_notebook_node(NotebookClient(notebook).execute())[0]
    (path := tmp_path / "notebook.html").write_text(html, "utf-8")
    with browser.new_context(offline=True) as context:
        (page := context.new_page()).goto(path.as_uri())
        assert_shows_picture(page)
        expect(page.locator(".rfx-saved")).to_contain_text(TAG)
        assert_stayed_text(page)


@pytest.mark.parametrize("ending", ["shutdown", "restartKernel"])
def test_panels_live_outputs_and_widgets_show_their_last_values_once_the_kernel_is_gone(lab, ending):
    live = "@wb.live\ndef shown(total):\n    print('Due', total)"
    notebook = lab.open([LEDGER, "wb", live, "wb.widget('hours')", "wb.widget('total')"])
    enter(notebook.output(1), "tax_rate", "12")
    notebook.output(3).get_by_role("slider").press("ArrowRight")
    expect(notebook.output(1).locator(".rfx-saved")).to_contain_text("$588.50")

    def expect_last_values():
        assert_shows_picture(notebook.output(1))
        expect(notebook.output(1).locator(".rfx")).to_have_count(0)
        for cell, text in enumerate(["Due 588.5", "hours: 11 h", "total: $588.50"], start=2):
            expect(notebook.output(cell).locator("pre")).to_have_text(text)

    notebook.page.evaluate(f"jupyterapp.shell.currentWidget.sessionContext.{ending}()")
    expect_last_values()
    notebook.reload()
    expect_last_values()
