"""The panel in real JupyterLab."""

import re

from playwright.sync_api import expect

from tests.browser.gestures import enter, node, open_tab, press
from tests.harness.sizes import size

LEDGER = """
from reactifact_nb import Workbench
wb = Workbench()
wb.input("hours", 10, ge=0, le=200)
wb.inputs(rate=50.0, tax_rate=0.08, discount_rate=0.05)
wb.formula("labor_cost", lambda hours, rate: hours * rate)
wb.formula("tax", lambda labor_cost, tax_rate: labor_cost * tax_rate)
wb.formula("discount", lambda labor_cost, discount_rate: labor_cost * discount_rate)
wb.formula("total", lambda labor_cost, tax, discount: labor_cost + tax - discount)
wb
"""

AGENTS = """
from pydantic import create_model
from reactifact_nb import Consume, Context, Runtime, create_agent, produce
Amount = create_model("Amount", value=float)

def agent(name, reads, function):
    @produce()
    async def work(inputs, effects):
        numbers = [getattr(each.data, "value", each.data) for each in inputs]
        effects.upsert(function(*numbers), id=name)
    return create_agent(name, [Consume(id=id) for id in reads], [work])

context = Context()
runtime = Runtime(context, [
    agent("labor_cost", ["hours", "rate"], lambda a, b: a * b),
    agent("tax", ["labor_cost", "tax_rate"], lambda a, b: a * b),
    agent("discount", ["labor_cost", "discount_rate"], lambda a, b: a * b),
    agent("total", ["labor_cost", "tax", "discount"], lambda a, b, c: a + b - c),
])
for id, value in dict(hours=10, rate=50, tax_rate=0.08, discount_rate=0.05).items():
    context.create(Amount(value=value), id=id)
await runtime.arun()
runtime
"""

AT_FIRST = {"labor_cost": ("500", 0), "tax": ("40", 0), "discount": ("25", 0), "total": ("515", 0)}
AFTER_TAX = AT_FIRST | {"tax": ("60", 1), "total": ("535", 1)}


def expect_badges(panel, badges):
    for name, (value, version) in badges.items():
        expect(node(panel, name).locator(".rfx-value")).to_have_text(value)
        expect(node(panel, name).locator(".rfx-badge")).to_have_text(f"v{version}")
        expect(node(panel, name)).to_have_attribute("data-version", str(version))
        expect(node(panel, name)).to_have_attribute("data-status", "fresh")


def test_the_ledger_through_every_way_of_editing(lab, subshells):
    binding = "import ipywidgets\nslider = ipywidgets.IntSlider(max=200)\nwb.bind('hours', slider)\nslider"
    notebook = lab.open(
        [LEDGER, binding, "tax_rate = 0.08\nwb.watch('tax_rate')", AGENTS], subshells=subshells
    )
    panel = notebook.output(0).locator(".rfx")
    expect_badges(panel, AT_FIRST)

    enter(panel, "tax_rate", "0.12")
    expect_badges(panel, AFTER_TAX)
    expect(panel.locator("[data-lit=ran] .rfx-name")).to_have_text(["tax", "total"])
    expect(panel.locator(".rfx-caption")).to_contain_text("2 of 4 formulas ran, 2 untouched")
    assert notebook.evaluate("wb.last_run.invoked, tax_rate") == "(['tax', 'total'], 0.12)"

    panel.get_by_role("slider", name="hours").press("ArrowRight")
    expect_badges(panel, {"total": ("588.5", 2)})
    notebook.output(1).get_by_role("slider").press("ArrowRight")
    expect_badges(panel, {"total": ("642", 3)})
    notebook.add("tax_rate = 0.05")
    expect_badges(panel, {"total": ("600", 4), "labor_cost": ("600", 2)})
    notebook.add("wb['hours'] = 20")
    expect_badges(panel, {"total": ("1,000", 5)})

    agents = notebook.output(3).locator(".rfx")
    expect_badges(agents, AT_FIRST)
    enter(agents, "tax_rate.value", "0.12")
    expect_badges(agents, AFTER_TAX)
    enter(agents, "hours.value", "20")
    expect_badges(agents, {"total": ("1,070", 2)})

    notebook.add("import asyncio\nawait asyncio.sleep(1)", wait=False)
    enter(panel, "hours", "30")
    expect_badges(panel, {"total": ("1,500", 6)})
    enter(panel, "hours", "40")
    expect_badges(panel, {"total": ("2,000", 7)})


def test_scenarios_are_made_compared_merged_and_undone_by_clicks_alone(lab):
    notebook = lab.open([LEDGER])
    panel = notebook.output(0).locator(".rfx")
    dialog, hours = panel.get_by_role("dialog"), panel.get_by_role("spinbutton", name="hours")

    def slide_to(share):
        slider, before = panel.get_by_role("slider", name="hours"), hours.input_value()
        slider.click(position={"x": slider.bounding_box()["width"] * share, "y": 10})
        expect(hours).not_to_have_value(before)
        return hours.input_value()

    def new_scenario(name):
        press(panel, "Scenario")
        press(dialog, "Create")
        expect(panel.get_by_label("Branch")).to_have_value(name)

    open_tab(panel, "Compare")
    new_scenario("scenario 1")
    first = slide_to(0.5)
    press(panel, "main")
    new_scenario("scenario 2")
    second = slide_to(0.8)
    press(panel, "main")
    expect(hours).to_have_value("10")
    ours = slide_to(0.3)
    expect(panel.locator("[data-row=hours] .rfx-value")).to_have_text([ours, first, second])
    totals = [f"{float(each) * 51.5:,g}" for each in (ours, first, second)]
    expect(panel.locator("[data-row=total] .rfx-value")).to_have_text(totals)

    press(panel, "Merge")
    dialog.get_by_label("Into").select_option("scenario 2")
    expect(dialog.get_by_role("radio")).to_have_count(2)
    expect(dialog.get_by_role("button", name="Merge")).to_be_disabled()
    dialog.get_by_role("radio", name="scenario 1").click()
    press(dialog, "Merge")
    expect(panel.locator("[data-row=hours] .rfx-value")).to_have_text([ours, first, first])
    press(panel, "Undo")
    expect(panel.locator("[data-row=hours] .rfx-value")).to_have_text([ours, first, second])
    press(panel, "Reset hours in scenario 2")
    expect(panel.locator("[data-row=hours] .rfx-value")).to_have_text([ours, first, ours])

    press(panel, "main")
    open_tab(panel, "History")
    panel.get_by_role("button", name=re.compile("^define")).click()
    expect_badges(panel, {"total": ("515", 0)})
    assert notebook.evaluate("wb['hours']") == ours
    panel.get_by_role("slider", name="history").press("ArrowRight")
    expect(node(panel, "hours").locator(".rfx-value")).to_have_text(ours)

    open_tab(panel, "Graph")
    panel.get_by_label("Branch").select_option("scenario 1")
    node(panel, "tax").get_by_role("button").click()
    press(panel, "Pin…")
    press(panel, "Pin")
    expect(node(panel, "tax")).to_contain_text("pinned")
    press(panel, "Unpin")
    expect(node(panel, "tax")).not_to_contain_text("pinned")
    press(panel, "Rename…")
    notebook.page.keyboard.type("rush\n")
    expect(panel.get_by_label("Branch")).to_have_value("rush")
    press(panel, "Delete…")
    press(dialog, "Delete")
    expect(panel.get_by_label("Branch").get_by_role("option")).to_have_text(["main", "scenario 2"])


WORKFLOW = """
from reactifact_nb import Consume, Workbench, create_agent, produce, submodel
wb = Workbench()
wb.input("regions", {"eu": 3, "us": 5})
wb.formula("costs", lambda regions: regions * 100, map="regions")

@submodel(inputs={"costs": dict}, outputs={"total": int})
def summary(group):
    group.formula("total", lambda costs: sum(costs.values()))
wb.place("quarter", summary, costs="costs")

@produce()
def ask(inputs, effects):
    effects.ask(f"How much of {inputs[0].data} is approved?", type=int, id="approved")
wb.add(create_agent("gate", [Consume(id="quarter.total")], [ask]))
wb.formula("budget", lambda approved: approved + 1)
wb
"""


def test_a_map_expands_a_group_folds_and_a_question_is_answered(lab):
    panel = lab.open([WORKFLOW]).output(0).locator(".rfx")
    node(panel, "costs").get_by_role("button", name="2 items").click()
    expect(node(panel, "costs").get_by_role("listitem")).to_contain_text(["eu 300", "us 500"])
    panel.get_by_role("textbox", name="regions").fill("{'eu': 3, 'us': 6}")
    panel.page.keyboard.press("Enter")
    expect(node(panel, "costs").get_by_role("listitem")).to_have_text(["eu 300", "us 600 ran"])

    panel.get_by_role("button", name="quarter sub-model").click()
    expect(node(panel, "quarter.total")).to_have_count(0)
    panel.get_by_role("button", name="quarter sub-model").click()
    expect_badges(panel, {"quarter.total": ("900", 1)})

    expect(node(panel, "budget")).to_have_attribute("data-status", "waiting")
    question = panel.get_by_role("group", name="How much of 900 is approved?")
    question.get_by_label("answer").fill("lots")
    press(question, "Answer")
    expect(question.get_by_role("alert")).to_contain_text("not a number")
    question.get_by_label("answer").fill("700")
    press(question, "Answer")
    expect_badges(panel, {"budget": ("701", 0)})
    expect(question).to_have_count(0)


CONTROLS = """
import time
from reactifact_nb import Workbench
wb, seen = Workbench(), []
wb.input("share", 0.4, ge=0.4, le=0.7, multiple_of=0.05)
wb.input("load", 1, ge=0, le=100)
wb.input("<img src=x onerror=alert(1)>", '"<b>שלום</b>"')

@wb.formula
def slow(load):
    seen.append(load)
    time.sleep(0.4)
    return 100 / load

wb.formula("after", lambda slow: slow * float("nan"))
wb
"""


def test_controls_store_clean_numbers_refuse_bad_ones_and_thin_a_drag(lab):
    notebook = lab.open([CONTROLS])
    panel, page = notebook.output(0).locator(".rfx"), notebook.page
    expect(panel.get_by_role("textbox", name="<img src=x")).to_have_value('"<b>שלום</b>"')
    expect_badges(panel, {"after": ("NaN", 0)})
    assert panel.locator("img, b").count() == 0

    for keys, stored in ((["ArrowRight"] * 3, "0.55"), (["End"], "0.7"), (["Home"], "0.4")):
        for key in keys:
            panel.get_by_role("slider", name="share").press(key)
        expect(node(panel, "share").locator(".rfx-value")).to_have_text(stored)
        assert notebook.evaluate("wb['share']") == stored

    enter(panel, "load", "101")
    expect(panel.get_by_role("alert")).to_contain_text("less than or equal to 100")
    page.keyboard.press("Escape")
    expect(panel.get_by_role("spinbutton", name="load")).to_have_value("1")

    panel.get_by_role("slider", name="load").press("Home")
    expect(node(panel, "slow")).to_contain_text("ZeroDivisionError")
    expect(node(panel, "after")).to_have_attribute("data-status", "blocked")

    notebook.evaluate("seen.clear()")
    box = panel.get_by_role("slider", name="load").bounding_box()
    page.mouse.move(box["x"] + 7, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"] + 10, steps=40)
    page.mouse.up()
    expect(node(panel, "slow").locator(".rfx-value")).to_have_text("1")
    assert int(notebook.evaluate("len(seen)")) < 20
    press(panel, "Undo")
    expect(panel.get_by_role("spinbutton", name="load")).to_have_value("0")


GRID = """
from reactifact_nb import Workbench
wb = Workbench()
for row in range({rows}):
    wb.input(f"r{{row}}c0", row, ge=0, le=1000)
    for column in range(1, {columns}):
        wb.formula(f"r{{row}}c{{column}}", lambda a, b: a + 1, consumes=[f"r{{row}}c{{column - 1}}", "r0c0"])
wb
"""

SMALLEST_TEXT = """panel => {
    const scale = node => node.getBoundingClientRect().width / node.offsetWidth;
    const size = text => parseFloat(getComputedStyle(text).fontSize) * scale(text.closest('.rfx-node'));
    return Math.min(...[...panel.querySelectorAll('.rfx-node :is(bdi, .rfx-badge)')].map(size));
}"""


def test_large_graphs_stay_legible_searchable_and_in_place(lab):
    notebook = lab.open([GRID.format(rows=10, columns=10)], theme="dark")
    panel, keyboard = notebook.output(0).locator(".rfx"), notebook.page.keyboard
    expect(panel.locator("[data-artifact]")).to_have_count(100)
    expect(panel).to_have_attribute("data-theme", "dark")
    assert panel.evaluate(SMALLEST_TEXT) >= 11

    node(panel, "r0c0").get_by_role("button").press("/")
    keyboard.type("r9c9")
    keyboard.press("Enter")
    expect(node(panel, "r9c9")).to_be_in_viewport()
    expect(panel.locator(".rfx-inspector")).to_contain_text("r9c8")
    press(panel, "Upstream")
    expect(panel.locator("[data-artifact]")).to_have_count(11)
    node(panel, "r9c9").get_by_role("button").press("ArrowLeft")
    expect(node(panel, "r9c8").get_by_role("button")).to_be_focused()

    keyboard.press("+")
    slider = panel.get_by_role("slider", name="r9c0")
    slider.focus()
    place = node(panel, "r9c9").bounding_box()
    slider.press("ArrowRight")
    expect(node(panel, "r9c9")).to_have_attribute("data-version", "1")
    expect(slider).to_be_focused()
    assert node(panel, "r9c9").bounding_box() == place

    length = size(1000, 2000)
    chain = notebook.add(GRID.format(rows=1, columns=length))
    expect(chain.locator("[data-artifact]")).to_have_count(length)
    chain.locator('input[type="range"]').press("ArrowRight")
    expect(node(chain, "r0c1")).to_have_attribute("data-version", "1")
    last = node(chain, f"r0c{length - 1}")
    expect(last).not_to_be_in_viewport()
    expect(last.locator(".rfx-value")).to_have_text(f"{length + 9:,}")
