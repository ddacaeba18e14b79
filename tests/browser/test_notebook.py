"""Watched variables, bound widgets and live outputs, as a user meets them in JupyterLab."""

import nbformat
from playwright.sync_api import expect

from tests.browser.gestures import enter, node
from tests.harness import ROOT
from tests.notebook.ledger import LEDGER


def expect_versions(nb, **versions):
    for name, version in versions.items():
        expect(nb.page.locator(f'.jp-Cell [data-artifact="{name}"]')).to_have_attribute(
            "data-version", str(version)
        )


def drag(handle, *distances):
    handle.hover()
    box, mouse = handle.bounding_box(), handle.page.mouse
    mouse.down()
    for distance in distances:
        mouse.move(box["x"] + distance, box["y"] + 4, steps=10)
    mouse.up()


def test_a_variable_and_a_slider_edit_the_ledger_even_while_a_cell_runs(lab, subshells):
    cells = [
        LEDGER,
        "tax_rate = 0.08\nwb.watch('tax_rate')",
        "wb.bind('hours', ipywidgets.IntSlider())",
        "wb",
    ]
    nb = lab.open(cells, subshells=subshells)
    expect_versions(nb, labor_cost=0, tax=0, discount=0, total=0)
    nb.add("tax_rate = 0.12")
    expect_versions(nb, tax=1, total=1, labor_cost=0, discount=0)
    handle = nb.output(2).get_by_role("slider")
    handle.press("ArrowRight")
    expect_versions(nb, total=2, labor_cost=1, tax=2, discount=1)

    output = nb.add("import time\ntax_rate = 0.5\nprint('begun', flush=True)\ntime.sleep(1)", wait=False)
    expect(output).to_contain_text("begun")
    handle.press("ArrowRight")
    expect_versions(nb, total=4, labor_cost=2)
    assert nb.evaluate("wb['total']") == "870.0"


def test_a_slider_moved_while_a_cell_awaits_stays_alive(lab, subshells):
    nb = lab.open(
        [LEDGER, "wb.watch('rate'); wb.widget('labor_cost')", "wb.bind('hours', ipywidgets.IntSlider())"],
        subshells=subshells,
    )
    cost, handle = nb.output(1).get_by_role("textbox"), nb.output(2).get_by_role("slider")
    output = nb.add("import asyncio\nrate = 1.0\nprint('begun')\nawait asyncio.sleep(1.5)", wait=False)
    expect(output).to_contain_text("begun")
    handle.press("ArrowRight")
    expect(cost).to_have_value("11")
    for hours in ("12", "13"):
        handle.press("ArrowRight")
        expect(cost).to_have_value(hours)


def test_dragging_reaches_both_ends_skips_stale_positions_and_is_one_undo_step(lab):
    model = """
        import time
        wb.input("share", 0.5, ge=0.4, le=0.7, multiple_of=0.05)
        shares, slow = [], []
        wb.formula("seen", lambda share: shares.append(share) or share)
        wb.formula("late", lambda hours: slow.append(hours) or time.sleep(0.5) or hours);
    """
    sliders = ["wb.widget('share')", "wb.bind('hours', ipywidgets.IntSlider())"]
    nb = lab.open([LEDGER, model, *sliders, "wb.widget('seen')", "wb.widget('late')"])
    seen, late = (nb.output(index).get_by_role("textbox") for index in (4, 5))
    share = nb.output(2).get_by_role("slider")
    for key, values in (
        ("ArrowLeft", ["0.45", "0.4"]),
        ("ArrowRight", ["0.45", "0.5", "0.55", "0.6", "0.65", "0.7"]),
    ):
        for value in values:
            share.press(key)
            expect(seen).to_have_value(value)
    assert nb.evaluate("sorted(set(shares))") == "[0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7]"

    drag(nb.output(3).get_by_role("slider"), 50, 100, 400)
    expect(late).to_have_value("100")
    assert 2 < int(nb.evaluate("len(slow)")) < 12  # of some 25 positions
    nb.add("wb.undo()")
    expect(late).to_have_value("10")


COUNT_BLANK_FRAMES = """output => {
    window.frames_seen = {all: 0, blank: 0};
    const height = output.offsetHeight;
    const look = () => {
        frames_seen.all += 1;
        frames_seen.blank += output.offsetHeight < height - 20;
        if (output.isConnected) requestAnimationFrame(look);
    };
    look();
}"""


def test_live_outputs_redraw_with_no_blank_frame_and_go_on_after_a_reload(lab):
    outputs = """
        import matplotlib.pyplot as plt, pandas as pd
        from IPython.display import Markdown
        @wb.live
        def chart(total):
            plt.subplots(figsize=(3, 1))[1].barh(["total"], [total])
        @wb.live
        def table(tax):
            return pd.DataFrame({"tax": [tax]}).style.format("{:.0f}")
        @wb.live
        def sentence(total):
            return Markdown(f"# It costs {total:.1f}")
    """
    nb = lab.open([LEDGER, "wb.bind('hours', ipywidgets.IntSlider())", outputs])
    slider, live = nb.output(1).get_by_role("slider"), nb.output(2)
    expect(live.get_by_role("heading")).to_contain_text("515.0")
    first = live.locator("img").get_attribute("src")
    live.evaluate(COUNT_BLANK_FRAMES)
    for total in ("566.5", "618.0", "669.5"):
        slider.press("ArrowRight")
        expect(live.get_by_role("heading")).to_contain_text(total)
    expect(live.locator("td")).to_have_text("52")
    assert live.locator("img").get_attribute("src") != first
    frames = nb.page.evaluate("frames_seen")
    assert frames["all"] > 5
    assert frames["blank"] == 0
    nb.reload()
    slider.press("ArrowRight")
    expect(live.get_by_role("heading")).to_contain_text("721.0")


def test_renaming_and_deleting_cells_leave_no_ghost(lab):
    nb = lab.open([LEDGER, "wb.formula('gros', lambda total: total);", "pass"])
    nb.run(1, "wb.formula('gross', lambda total: total);")
    assert nb.evaluate("'gros' in wb, 'gross' in wb") == "(False, True)"
    nb.delete(1)
    expect(nb.run(1, "'gross' in wb")).to_contain_text("False")


def test_twenty_panels_keep_the_notebook_small(lab):
    nb = lab.open([LEDGER, "for _ in range(20): display(wb)"])
    expect(nb.output(1).locator('[data-artifact="total"]').first).to_be_visible()
    assert nb.save().stat().st_size < 2_000_000


def test_the_tour_leaves_the_first_edit_to_its_reader_and_runs_twice_over(lab):
    nb = lab.open(ROOT / "notebooks/tour.ipynb")
    panel = nb.page.locator(".jp-Cell .rfx")
    versions = "{name: version for name in wb if (version := wb.artifact(name).version)}"
    expect(node(panel, "total")).to_contain_text("$515")
    assert nb.evaluate(f"wb['total'], {versions}") == "(515.0, {})"

    enter(panel, "tax_rate", "12")
    expect(node(panel, "total")).to_contain_text("$535")
    assert nb.evaluate(versions) == "{'tax_rate': 1, 'tax': 1, 'total': 1}"
    enter(panel, "discount_rate", "7.5")  # between two steps of its widget
    expect(nb.page.locator(".widget-slider .widget-label")).to_have_text("discount_rate: 7.5%")
    assert nb.evaluate("wb['discount_rate']") == "0.075"

    nb.run_all()
    expect(node(panel, "total")).to_contain_text("$515")
    expect(node(panel, "total")).to_have_attribute("data-status", "fresh")
    outputs = [output for cell in nbformat.read(nb.save(), 4).cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr"]
