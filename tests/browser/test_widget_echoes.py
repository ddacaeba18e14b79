"""Only a person changes an input: what a browser makes of a value never comes back as an edit."""

from playwright.sync_api import expect

from tests.browser.gestures import enter

MODEL = """
    import ipywidgets as widgets
    from datetime import UTC, date, datetime, time
    from decimal import Decimal
    from typing import Literal
    from pydantic import BaseModel, Field
    from reactifact_nb import Workbench

    class Plan(BaseModel):
        share: float = Field(0.5, ge=0, le=1)

    wb = Workbench("echoes.rfx")
    wb.input("users", 5000, ge=0, le=100000)
    wb.input("tax", 0.08, gt=0, le=0.3, unit="%")
    wb.input("seats", 10, type=int, ge=0, le=100)
    wb.input("price", Decimal("1.50"), ge=0, le=10)
    wb.input("count", 1, type=int)
    wb.input("region", "eu", type=Literal["eu", "us"])
    wb.inputs(
        margin=0.25, rate=1.5, on=False, name="a", notes="a\\nb", plan=Plan(), day=date(2030, 1, 1),
        hour=time(9), local=datetime(2030, 1, 1), moment=datetime(2030, 1, 1, tzinfo=UTC),
    )
    wb.formula("taxed", lambda users, tax: users * tax);
"""
WIDGETS = """
    display(wb.bind("margin", widgets.FloatSlider(min=0, max=1)))
    display(wb.bind("seats", widgets.IntSlider(min=20, max=50, step=10)))
    widgets.VBox([wb.widget(name) for name in wb])
"""
FROM_A_CELL = """dict(
    users=777, tax=0.00125, seats=97, price=Decimal("3.14159265358979323846"), count=2**53 + 1, region="us",
    margin=-1 / 3, rate=0.1 + 0.2, on=True, name=" two\\nlines ", notes="c\\r\\nd", plan=Plan(share=0.123),
    day=date(1, 2, 3), hour=time(9, 8, 7, 654321), local=datetime(2031, 2, 3, 4, 5, 6, 789012),
    moment=datetime.fromisoformat("2031-02-03T04:05:06.789012+09:00"),
)"""


def settle(nb):
    """Wait until the page has drawn all that the kernel sent, and the kernel has had its answers."""
    for _ in range(3):
        nb.evaluate("None")
        nb.page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")


def values(nb, expression):
    settle(nb)
    return nb.evaluate(f"repr(({expression}))").strip("'\"")


def test_every_kind_of_widget_leaves_awkward_values_alone_through_a_restart(lab):
    nb = lab.open([MODEL, WIDGETS, "wb"])
    panel, readouts = nb.output(2).locator(".rfx"), nb.output(1).locator(".widget-readout")
    labels = nb.output(1).locator(".widget-vbox .widget-slider .widget-label")
    expect(readouts.first).to_have_text("0.25")
    expect(nb.output(1).locator(".widget-vbox [contenteditable]:visible")).to_have_count(0)
    assert values(nb, "{wb.artifact(name).version for name in wb}") == "{0}"

    for name, text in {"users": "250", "tax": "7.5", "seats": "3", "margin": "1.234"}.items():
        enter(panel, name, text)
    expect(readouts).to_contain_text(["1.234", "3"])
    expect(labels).to_contain_text(["users: 250", "tax: 7.5%"])
    assert (
        values(nb, "[wb[name] for name in ('users', 'tax', 'seats', 'margin')]") == "[250, 0.075, 3, 1.234]"
    )

    nb.add(f"wb.set(**{FROM_A_CELL})")
    changed = f"[name for name, value in {FROM_A_CELL}.items() if repr(wb[name]) != repr(value)]"
    expect(labels).to_contain_text(["users: 777", "tax: 0.125%"])
    assert labels.evaluate_all("all => all.every(each => each.scrollWidth <= each.clientWidth)")
    panel.get_by_role("textbox", name="notes").press("Tab")  # a text area has its own line endings
    assert values(nb, changed) == "[]"
    versions = values(nb, "[wb.artifact(name).version for name in wb]")

    nb.restart()
    nb.run_all()
    expect(labels).to_contain_text(["users: 777", "tax: 0.125%"])
    assert values(nb, changed) == "[]"
    assert values(nb, "[wb.artifact(name).version for name in wb]") == versions


SLIDERS = """
    import ipywidgets as widgets
    from reactifact_nb import Workbench

    wb = Workbench()
    wb.inputs(share=0.55, span=(0.25, 0.75), dose=37.0, size="xl", early=0.5)
    share = wb.bind("share", widgets.FloatSlider(min=0.4, max=0.7, step=0.05))
    span = wb.bind("span", widgets.FloatRangeSlider(max=1))
    dose = wb.bind("dose", widgets.FloatLogSlider())
    size = wb.bind("size", widgets.SelectionSlider(options=["s", "m", "l", "xl"]))
    early = widgets.FloatSlider(0.25, max=1)
    display(share, share, span, dose, size, early)
"""
# The page draws and answers during each sleep, and the kernel hears of it only after the cell.
LATER = """
    import time
    time.sleep(0.7)
    wb.bind("early", early)
    for wb["share"] in (0.6, 0.45, 0.65):
        time.sleep(0.05)
    share.step, span.max, dose.step, size.options = 0.1, 0.5, 0.5, ["xl", "m"]
    share.orientation = "vertical"
    share.orientation = "horizontal"
    span.max = 1
"""


def test_a_slider_edits_only_when_a_person_moves_it(lab):
    nb = lab.open([SLIDERS, LATER])
    handles, mouse = nb.output(0).get_by_role("slider"), nb.page.mouse
    model = "[wb[name] for name in wb], [wb.artifact(name).version for name in wb]"
    untouched = "([0.65, (0.25, 0.75), 37.0, 'xl', 0.5], [3, 0, 0, 0, 0])"
    assert values(nb, model) == untouched
    nb.reload()
    shown = ["0.65", "0.65", "0.25 \N{EN DASH} 0.75", "37.0", "xl", "0.50"]
    expect(nb.output(0).locator(".widget-readout")).to_have_text(shown)
    assert values(nb, model) == untouched

    handles.nth(3).press("ArrowRight")
    assert values(nb, "wb['span']") == "(0.25, 0.9)"
    handles.nth(4).press("ArrowRight")
    assert values(nb, "wb['dose']") == "100.0"

    def grab():
        handles.first.hover()
        mouse.down()
        return handles.first.bounding_box()

    nb.evaluate("wb.set(share=0.52)")
    settle(nb)
    box = grab()
    for distance in (70, 8):  # away, and back to the step at which the handle stood for 0.52
        mouse.move(box["x"] + distance, box["y"], steps=3)
    mouse.up()
    assert values(nb, "wb['share']") == "0.5"
    mouse.move(grab()["x"] + 300, box["y"], steps=3)
    assert values(nb, "wb['share']") == "0.7"  # before it is let go
    mouse.up()


def test_a_loop_of_edits_leaves_no_view_behind(lab):
    """Jupyter drops messages past 3,000 in three seconds."""
    live = "@wb.live\ndef doubled(users):\n    print(users * 2)"
    nb = lab.open([MODEL.replace('"echoes.rfx"', ""), 'wb.widget("users")', live, "wb"])
    nb.add('for users in range(1, 4001):\n    wb["users"] = users')
    expect(nb.output(1)).to_contain_text("users: 4,000")
    expect(nb.output(2)).to_contain_text("8000")
    expect(nb.output(3).locator('[data-artifact="taxed"]').first).to_contain_text("320")
    expect(nb.page.get_by_text("IOPub message rate exceeded")).to_have_count(0)
