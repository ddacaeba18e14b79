import re
import shutil

from playwright.sync_api import expect

from tests.browser.gestures import enter, node, press
from tests.harness import ROOT
from tests.sharing.samples import TRIP


def ids_of(nodes):
    return sorted(nodes.evaluate_all("nodes => nodes.map(node => node.dataset.id)"))


def test_hovering_previews_what_an_edit_can_reach(lab):
    notebook = lab.open([TRIP, "wb"])
    panel = notebook.output(1).locator(".rfx")
    panel.get_by_role("slider", name="seats").hover()
    expect(panel.locator("[data-preview]")).to_have_text("An edit of seats can reach 3 of 4 formulas.")
    expect(panel.locator("[data-spotlit]")).to_have_count(4)
    assert ids_of(panel.locator("[data-spotlit]")) == ["buses", "seats", "total", "transport"]
    enter(panel, "students", "45")
    expect(panel.locator("[data-preview], [data-dimmed]")).to_have_count(0)
    node(panel, "students").hover()
    expect(panel.locator("[data-preview]")).to_contain_text("An edit of students")
    node(panel, "total").hover()
    expect(panel.locator("[data-dimmed]")).to_have_count(0)

    notebook.add("wb.pin('transport', 0)")
    node(panel, "seats").hover()
    expect(panel.locator("[data-preview]")).to_contain_text("1 of 4")


def test_step_through_replays_an_edit_and_leaves_no_old_value_behind(lab):
    panel = lab.open([TRIP, "wb"]).output(1).locator(".rfx")
    story, total = panel.locator("[data-step]"), node(panel, "total")
    press(panel, "Teach")
    enter(panel, "students", "45")
    expect(total).to_contain_text("$840")
    press(panel, "Step through")
    expect(story).to_contain_text("students 40 → 45")
    expect(total).to_contain_text("$780")
    expect(total).to_have_attribute("data-version", "0")
    for words in ("Its result was equal", "$480 → $540", "$780 → $840", "transport was never invoked"):
        press(panel, "Next")
        expect(story).to_contain_text(words)
    expect(node(panel, "buses")).to_have_attribute("data-mark", "equal")
    expect(total).to_have_attribute("data-version", "1")
    press(panel, "Back")
    press(panel, "Back")
    expect(total).to_contain_text("$780")

    enter(panel, "seats", "60")  # it does not reach `total`, so the kernel will not send that again
    expect(story).to_contain_text("seats 50 → 60")
    expect(total).to_contain_text("$840")
    enter(panel, "ticket", "10")
    expect(story).to_contain_text("ticket")
    expect(panel.locator(".rfx-counter")).to_have_text("3 edits: 6 runs, against 12 to re-run everything")
    press(panel, "Leave teaching mode")
    expect(total).to_contain_text("$750")
    expect(panel.locator("[data-mark], [data-dimmed]")).to_have_count(0)
    expect(panel.get_by_role("button", name="Teach")).to_be_focused()


def test_a_prediction_is_marked_by_the_next_edit(lab):
    panel = lab.open([TRIP, "wb"]).output(1).locator(".rfx")
    verdict = panel.locator("[data-verdict]")
    press(panel, "Teach")
    press(panel, "Predict")
    for name in ("students", "buses", "transport", "total", "total"):
        node(panel, name).click()
    assert ids_of(panel.locator("[data-mark]")) == ["buses", "students", "transport"]
    expect(node(panel, "students")).to_have_attribute("data-mark", "will change")
    enter(panel, "students", "45")
    expect(verdict).to_contain_text("Not quite. You picked 1 of the 3 that ran. 1 pick did not run.")
    for name, mark in {"buses": "✓ ran", "transport": "✗ did not run", "total": "✗ also ran"}.items():
        expect(node(panel, name)).to_have_attribute("data-mark", mark)

    press(panel, "Try another")
    expect(panel.locator("[data-mark], [data-lit]")).to_have_count(0)
    node(panel, "buses").click()
    enter(panel, "seats", "60")
    expect(verdict).to_have_attribute("data-verdict", "correct")


def test_a_lessons_panel_stays_live_while_its_exercises_make_other_models(lab):
    lessons = ROOT / "notebooks" / "lessons"
    shutil.copy(lessons / "exercises.py", lab.folder)
    notebook = lab.open(lessons / "2_diamonds_cutoff_and_failure.ipynb")
    panel = notebook.output(1).locator(".rfx")
    press(panel, "Teach")
    slider, mouse = panel.get_by_role("slider", name="students"), notebook.page.mouse
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    for at, share in enumerate((0.28, 0.32, 0.38, 0.42)):  # from the handle, past the 50 seats of one bus
        mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2)
        expect(node(panel, "students")).to_have_attribute("data-version", str(at))
        if at == 0:
            mouse.down()
    mouse.up()
    expect(panel.locator(".rfx-caption")).to_have_text(re.compile(r"students 40 → 6\d: 4 of 4 formulas ran"))
    expect(panel.locator(".rfx-counter")).to_have_text("1 edit: 4 runs, against 4 to re-run everything")

    enter(panel, "seats", "0")
    enter(panel, "ticket", "10")
    expect(panel.locator(".rfx-caption")).to_contain_text("1 of 4 formulas ran, 1 failed, 2 blocked")
    press(panel, "buses failed")
    expect(panel.locator(".rfx-inspector")).to_contain_text("ZeroDivisionError")
    expect(notebook.output(3)).to_contain_text("Not answered yet")
    notebook.evaluate("__import__('gc').disable()")  # or the last try's model may be gone by luck
    notebook.run(7, "check_runs(['busses'], trip, students=45)")
    expect(notebook.output(7)).to_have_text("✗ The model has nothing named 'busses'. Did you mean 'buses'?")
    expect(notebook.run(7, "check_runs(['buses'], trip, seats=60)")).to_have_text("✓ Correct.")
