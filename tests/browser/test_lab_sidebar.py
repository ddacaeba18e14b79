"""The extension's sidebar, commands and launcher entry, in JupyterLab."""

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser.extension import LEDGER, badge, expect_badges, open_sidebar, sidebar_of, use_palette
from tests.browser.gestures import cut_off, enter, node, open_tab, press, violations
from tests.harness import ROOT

# One is the badges' and one the sidebar's. A page or a tab that is gone must leave none behind.
OBSERVERS = "len(wb.engine.project.observers)"


def test_the_sidebar_edits_the_model_and_outlasts_a_reload_and_a_restart(lab, subshells):
    nb = lab.open(LEDGER, subshells=subshells, run=False)
    sidebar = open_sidebar(nb.page)
    expect(sidebar).to_contain_text("No workbench yet")
    press(sidebar, "Run All Cells")
    expect(node(sidebar, "total")).to_contain_text("515")
    assert "site/reactifact_nb" in nb.evaluate("__import__('reactifact_nb').__file__")  # from the wheel

    enter(sidebar, "tax_rate", "0.12")
    expect(node(sidebar, "total")).to_contain_text("535")
    assert nb.evaluate("wb.last_run.invoked") == "['tax', 'total']"

    nb.reload()
    expect_badges(nb.cell(3), "tax v1", "discount v0")
    nb.command("reactifact-nb:show-sidebar")
    enter(sidebar, "hours", "20")
    expect(node(sidebar, "total")).to_contain_text("1,070")
    assert nb.evaluate(OBSERVERS) == "2"

    nb.restart()
    expect(sidebar).to_contain_text("No workbench yet")
    expect(nb.page.locator("[data-badge]")).to_have_count(0)
    nb.run_all()
    expect(node(sidebar, "total")).to_contain_text("515")
    expect_badges(nb.cell(4), "total v0")


def test_the_sidebar_follows_the_active_notebook_and_offers_each_workbench(lab):
    nb = lab.open([*LEDGER, "trip = Workbench()\ntrip.input('miles', 300)"])
    sidebar = open_sidebar(nb.page)
    expect(node(sidebar, "total")).to_be_attached()
    choice = sidebar.get_by_label("Workbench on show")
    expect(choice.locator("option")).to_have_text(["wb", "trip"])
    choice.select_option(label="trip")
    expect(node(sidebar, "miles")).to_contain_text("300")
    nb.run(5, "trip = Workbench()\ntrip.input('miles', 450)")
    expect(node(sidebar, "miles")).to_contain_text("450")
    expect(choice.locator("option")).to_have_text(["wb", "trip"])

    other = lab.write([LEDGER[0], "wb.input('guests', 8)"])
    nb.command("docmanager:open", path=other)
    expect(sidebar).to_contain_text(other)
    expect(sidebar).to_contain_text("No workbench yet")
    nb.wait_for_kernel()
    nb.run_all()
    expect(node(sidebar, "guests")).to_contain_text("8")

    nb.command("docmanager:open", path=nb.path.name)
    expect(node(sidebar, "miles")).to_contain_text("450")
    badge(nb.page, "tax").click()
    expect(node(sidebar, "tax").get_by_role("button")).to_have_attribute("aria-pressed", "true")

    nb.save()
    nb.command("application:close")
    nb.command("docmanager:open", path=nb.path.name)
    expect(node(sidebar, "total")).to_contain_text("515")
    assert nb.evaluate(OBSERVERS) == "2"


def test_palette_commands_act_on_the_branch_on_show(lab):
    nb = lab.open([*LEDGER, "wb['hours'] = 20"])
    page, sidebar = nb.page, sidebar_of(nb.page)
    expect_badges(nb.cell(4), "total v1")
    use_palette(page, "Undo Workbench Edit")
    expect_badges(nb.cell(4), "total v0")
    use_palette(page, "Redo Workbench Edit")
    expect_badges(nb.cell(4), "total v1")
    expect(sidebar).to_be_hidden()

    use_palette(page, "New Scenario")
    expect(sidebar.get_by_label("Name", exact=True)).to_be_focused()
    page.keyboard.type("rush\n")
    expect(sidebar.get_by_label("Branch", exact=True)).to_have_value("rush")
    enter(sidebar, "rate", "100")
    expect_badges(nb.cell(4), "total v2")
    expect(nb.cell(4).locator(".rfx-remark")).to_have_text("rush")
    assert nb.evaluate("wb['total']") == "1030.0"

    use_palette(page, "Compare Scenarios")
    expect(sidebar.get_by_role("row").filter(has_text="total")).to_contain_text("2,060")
    expect(sidebar.get_by_role("spinbutton", name="rate", exact=True)).to_be_hidden()
    with page.expect_download() as download:
        press(sidebar, "Download CSV")
    assert download.value.suggested_filename == "compare.csv"
    assert "total,1030.0,2060.0,1030.0,100.0" in download.value.path().read_text("utf-8-sig")
    with page.expect_download() as download:
        use_palette(page, "Export Workbench as HTML")
    assert download.value.suggested_filename == f"{nb.path.stem}.html"
    assert "2,060" in download.value.path().read_text()

    nb.add("wb.delete_branch('rush')")
    expect_badges(nb.cell(4), "total v1")
    expect(nb.cell(4).locator(".rfx-remark")).to_have_count(0)


def test_the_launcher_opens_a_copy_of_the_tour_and_overwrites_nothing(lab):
    nb = lab.open(["pass"], run=False)
    folder = lab.folder / "plans"
    folder.mkdir()
    (folder / "tour.ipynb").write_text("mine")
    nb.command("launcher:create", cwd="plans")
    nb.page.locator(".jp-LauncherCard:visible", has_text="Workbench Tour").click()
    expect(nb.page.get_by_role("heading", name="A tour of reactifact_nb")).to_be_visible()
    nb.wait_for_kernel()

    def sources(path):
        return [cell.source for cell in nbformat.read(path, as_version=4).cells]

    assert sources(folder / "tour1.ipynb") == sources(ROOT / "notebooks/tour.ipynb")
    assert (folder / "tour.ipynb").read_text() == "mine"


def test_the_inline_panel_works_without_the_extension(lab):
    lab.disable_extensions("reactifact-nb")
    try:
        nb = lab.open([*LEDGER, "wb"], own_page=True)
    finally:
        lab.disable_extensions()
    assert not nb.page.evaluate("jupyterapp.commands.hasCommand('reactifact-nb:undo')")
    enter(nb.output(5), "tax_rate", "0.12")
    expect(node(nb.output(5), "total")).to_contain_text("535")
    expect(nb.output(5).locator(".rfx-saved")).to_contain_text("535")
    nb.restart()
    expect(nb.output(5).locator(".rfx-saved")).to_be_visible()
    expect(nb.output(5).locator(".rfx")).to_be_hidden()


def test_compare_shows_every_digit_in_the_sidebar(lab):
    model = """
        wb.inputs(price=1_234_567.89, link="example.org/" + "a" * 80)
        wb.formula("revenue", lambda price: price * 9_876.54321, unit="CHF/year")
        wb.formula("dollars", lambda revenue: revenue, unit="$/year")
        wb.scenario("rush", price=9_876_543.21, link="none");
    """
    nb = lab.open([LEDGER[0], model], size=(1366, 768))
    sidebar = open_sidebar(nb.page)
    open_tab(sidebar, "Compare")
    expect(sidebar.locator("[data-row=revenue]")).to_contain_text("97,546,105,779 CHF/year")
    expect(sidebar.get_by_title("$97,546,105,779.00/year")).to_have_text("$97.5B/year")
    clipped = "all => all.filter(each => each.scrollWidth > each.clientWidth).map(each => each.textContent)"
    assert sidebar.locator(".rfx-compared, .rfx-value, .rfx-delta").evaluate_all(clipped) == []

    nb.add("wb['price'] = 12.5; wb.scenario('rush', price=987.5); wb.scenario('bear', price=10);")
    expect(sidebar.locator("[data-row=revenue] .rfx-value").nth(2)).to_have_text("98,765.43 CHF/year")
    assert sidebar.locator(".rfx-compared, .rfx-value, .rfx-delta").evaluate_all(clipped) == []
    assert violations(sidebar) == []


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_sidebar_and_badges_are_accessible_at_400_pixels(lab, theme):
    trouble = "wb.formula('broken', lambda hours: hours / 0)\nwb.formula('late', lambda nothing: nothing)"
    nb = lab.open([*LEDGER, trouble, "wb.scenario('rush', rate=80.0)"], theme=theme, run=False)
    sidebar = open_sidebar(nb.page)
    expect(sidebar).to_contain_text("No workbench yet")
    assert violations(sidebar) == []

    nb.run_all()
    nb.write(5, f"{trouble} # edited")
    expect(sidebar.locator("[data-pointed]")).to_have_count(2)
    assert sidebar.bounding_box()["width"] == pytest.approx(400, abs=2)
    assert violations(nb.cell(5).locator(".rfx-marks")) == []
    assert violations(sidebar) + cut_off(sidebar) == []
    badge(nb.page, "broken").click()
    expect(sidebar.locator(".rfx-inspector")).to_contain_text("ZeroDivisionError")
    assert violations(sidebar) + cut_off(sidebar) == []
    for tab in ("Compare", "History"):
        open_tab(sidebar, tab)
        expect(sidebar.get_by_role("tabpanel", name=tab)).to_contain_text("rush")
        assert violations(sidebar) + cut_off(sidebar) == []
