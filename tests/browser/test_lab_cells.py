"""What the extension does with cells: badges, jumping, highlighting and deletion."""

import re

from playwright.sync_api import expect

from tests.browser.extension import LEDGER, badge, expect_badges, open_sidebar
from tests.browser.gestures import enter, node, press
from tests.harness.sizes import size

NOTE_FLASHES = """() => {
    const animate = Element.prototype.animate;
    window.flashed = new Set();
    Element.prototype.animate = function (...options) {
        if (this.dataset.badge) flashed.add(this.dataset.badge);
        return animate.apply(this, options);
    };
}"""
AGENT = """
    from reactifact_nb import Consume, create_agent, produce

    @produce(float)
    def bill(inputs, effects):
        effects.upsert(inputs[0].data * 2, id="invoice")

    wb.add(create_agent("clerk", [Consume(id="total")], [bill]))
"""


def test_badges_show_version_status_and_unrun_edits(lab):
    nb = lab.open([*LEDGER, AGENT])
    expect_badges(nb.cell(1), "hours v0", "rate v0", "tax_rate v0", "discount_rate v0")
    expect_badges(nb.cell(5), "clerk", "invoice v0")
    expect_badges(nb.cell(0))

    nb.page.evaluate(NOTE_FLASHES)  # until the reload below
    nb.add("wb['tax_rate'] = 0.12")
    expect_badges(nb.cell(3), "tax v1", "discount v0")
    expect_badges(nb.cell(5), "clerk", "invoice v1")
    assert set(nb.page.evaluate("[...flashed]")) == {"tax_rate", "tax", "total", "clerk", "invoice"}

    edited = nb.page.get_by_text("edited, not run")
    nb.write(2, LEDGER[2] + " / 0")
    expect(nb.cell(2)).to_contain_text("edited, not run")
    nb.reload()
    expect(edited).to_have_count(1)
    nb.run(2)
    expect(edited).to_have_count(0)
    expect(badge(nb.page, "labor_cost")).to_contain_text("failed")
    expect(badge(nb.page, "total")).to_contain_text("blocked")

    nb.run(2, LEDGER[2].replace("labor_cost", "wages"))
    expect_badges(nb.cell(2), "wages v0")
    nb.add("wb.formula('wages', lambda hours: hours)")
    expect_badges(nb.cell(2))
    expect_badges(nb.cell(7), "wages v1")


def test_badges_keep_names_as_text_and_keep_up_with_a_flood(lab):
    names = ["<img src=x onerror=console.error(1)>", 'it\'s "quoted"', "שלום", "__proto__"]
    many = "for n in range(300): wb.formula(f'f{n}', lambda x: x + 1)\nwb.formula('last', lambda x: 1 / 0)"
    nb = lab.open([LEDGER[0], f"for name in {[*names, 'x']!r}: wb.input(name, 0)", many])
    expect_badges(nb.cell(1), *(f"{name} v0" for name in [*names, "x"]))
    expect(nb.cell(2).get_by_role("button", name="293 more, 1 not fresh")).to_be_visible()
    edits = size(1000, 4000)
    nb.add(f"for n in range({edits}): wb['x'] = n + 1")
    expect(badge(nb.page, "f0")).to_have_text(f"f0 v{edits}")


def test_a_node_jumps_to_its_cell_and_a_cell_highlights_its_nodes(lab):
    nb = lab.open([*LEDGER[:4], *["pass\n" * 12] * 8, LEDGER[4]])
    sidebar = open_sidebar(nb.page)
    nb.cell(3).locator(".cm-content").click()
    expect(sidebar.locator("[data-pointed] .rfx-name")).to_have_text(["tax", "discount"])
    expect(nb.cell(12)).not_to_be_in_viewport()

    for _ in range(2):  # the second time, the node is selected already
        node(sidebar, "total").click()
        expect(nb.cell(12)).to_have_class(re.compile("jp-mod-active"))
        expect(nb.cell(12)).to_be_in_viewport()
        expect(sidebar.locator("[data-pointed] .rfx-name")).to_have_text(["total"])
        nb.cell(0).locator(".cm-content").click()
        expect(sidebar.locator("[data-pointed]")).to_have_count(0)


def test_deleting_a_cell_removes_its_formulas_until_that_is_undone(lab):
    nb = lab.open(LEDGER)
    page, sidebar = nb.page, open_sidebar(nb.page)
    enter(sidebar, "tax_rate", "0.12")
    expect_badges(nb.cell(4), "total v1")
    nb.evaluate("wb.scenario('exempt', tax=0).head")

    nb.delete(3)
    expect(page.get_by_text("The pin of 'tax' no longer applies in 'exempt'.")).to_be_visible()
    notice = page.get_by_role("alert").filter(has_text="Removed tax and discount")
    expect(notice).to_be_visible()
    expect(node(sidebar, "tax")).to_have_count(0)
    expect(badge(page, "total")).to_contain_text("waiting")
    press(notice, "Undo")
    expect_badges(nb.cell(3), "tax v1", "discount v0")
    expect_badges(nb.cell(4), "total v1")
    nb.add("pass")  # JupyterLab reports deletions with the next run, and this one no longer holds
    assert nb.evaluate("wb['total']") == "535.0"

    nb.delete(3)
    expect(node(sidebar, "tax")).to_have_count(0)
    press(sidebar, "Undo")
    expect(node(sidebar, "total")).to_contain_text("535")
    nb.run(4)
    assert nb.evaluate("wb['total']") == "535.0"


def test_rearranging_cells_loses_nothing(lab):
    nb = lab.open(LEDGER)
    expect_badges(nb.cell(4), "total v0")
    head = nb.evaluate("wb.head")
    nb.select(3)
    nb.command("notebook:move-cell-down")
    expect_badges(nb.cell(4), "tax v0", "discount v0")
    assert nb.evaluate("wb.head") == head

    nb.command("notebook:cut-cell")
    expect(badge(nb.page, "total")).to_contain_text("waiting")
    nb.evaluate("wb.set(hours=20)")
    nb.command_on(2, "notebook:paste-cell-below")
    expect_badges(nb.cell(3), "tax v1", "discount v1")
    assert nb.evaluate("wb['total']") == "1030.0"

    nb.delete(1)
    expect(badge(nb.page, "hours")).to_have_count(0)
    assert nb.evaluate("wb['hours'], wb['total']") == "(20, 1030.0)"
    nb.command("notebook:undo-cell-action")
    expect_badges(nb.cell(1), "hours v1", "rate v0", "tax_rate v0", "discount_rate v0")

    nb.command_on(3, "notebook:merge-cell-below")
    assert nb.evaluate("wb['total']") == "1030.0"
    nb.run(3)
    expect(nb.cell(3).locator("[data-badge] bdi")).to_have_count(3)
    assert nb.evaluate("wb['total']") == "1030.0"


def test_the_model_follows_copies_splits_merges_and_cell_types(lab):
    nb = lab.open([*LEDGER, "wb"], size=(1366, 768))

    def expect_model(total, *absent):
        script = "total.data if (total := wb.artifact('total')).status == 'fresh' else None"
        assert nb.evaluate(f"({script}) if 'total' in wb else None") == str(total)
        assert nb.evaluate("sorted({'discount', 'tax', 'total'} - {*wb})") == str(list(absent))

    nb.command_on(4, "notebook:copy-cell")
    nb.command_on(4, "notebook:paste-cell-below")
    nb.run(5, LEDGER[4] + " + 1000")
    expect_model(1515.0)
    nb.command("notebook:undo-cell-action")
    expect_model(515.0)

    nb.delete(4)
    nb.command("notebook:undo-cell-action")
    expect_model(515.0)
    nb.command("notebook:redo-cell-action")
    expect_model(None, "total")
    nb.command("notebook:undo-cell-action")

    nb.evaluate("wb.pin('tax', 25)")
    nb.command_on(3, "notebook:change-cell-to-raw")
    expect_model(None, "discount", "tax")
    nb.command_on(3, "notebook:change-cell-to-code")
    expect_model(500.0)

    nb.cell(3).locator(".cm-line").nth(1).click()
    nb.page.keyboard.press("Home")
    nb.command("notebook:split-cell-at-cursor")
    expect_badges(nb.cell(4), "discount v0")
    nb.command_on(3, "notebook:cut-cell")
    expect_model(None, "tax")
    nb.command_on(2, "notebook:paste-cell-below")
    nb.run(4)
    nb.run(3)
    expect_model(500.0)

    nb.command_on(4, "notebook:merge-cell-below")
    expect_model(500.0)
    nb.delete(4)
    expect_model(None, "discount", "total")

    nb.run(0)
    panel = nb.output(4)
    panel.scroll_into_view_if_needed()
    expect(panel.get_by_role("alert")).to_contain_text("This workbench has been replaced")
    expect(panel.get_by_role("spinbutton", name="hours", exact=True)).not_to_be_editable()
