"""Teaching mode's side in the kernel."""

import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reactifact_nb import Workbench
from tests.panel.viewer import Viewer
from tests.sharing.samples import LEDGER, TRIP, WORKFLOW, built


def told(view):
    return [f"{step['subject']} {step['story']}" for step in view.ask("teach.steps")]


def test_there_is_nothing_to_step_through_before_an_edit():
    assert told(Viewer(built(TRIP))) == []


def test_steps_say_why_each_ran_stopped_or_was_never_invoked():
    view = Viewer(built(TRIP))
    view.type("seats", "60")
    assert told(view) == [
        "seats 50 → 60. Only what depends on this is looked at.",
        "buses ran because seats changed. Its result was equal, so the change stops here.",
        "transport, total were never invoked: the change stopped before it got there.",
        "admission was never invoked: no path leads there from the edit.",
    ]
    view.type("ticket", "10")
    assert told(view)[1] == "admission ran because ticket changed: $480 → $400."


def test_steps_follow_a_failure_and_its_healing():
    view = Viewer(built(TRIP))
    view.type("seats", "0")
    assert told(view)[1:3] == [
        "buses ran because seats changed, and failed with ZeroDivisionError: division by zero",
        "transport was not invoked: buses failed.",
    ]
    view.type("ticket", "10")
    assert told(view)[2:] == [
        "buses was never invoked: still failed from before.",
        "transport, total were never invoked: still blocked from before.",
    ]
    view.type("seats", "20")
    assert told(view)[1] == "buses ran because seats changed, and is fresh now: 2."


def test_an_undo_invokes_nothing():
    view = Viewer(built(LEDGER))
    view.type("tax_rate", "12")
    view.ask("undo")
    steps = view.ask("teach.steps")
    assert steps[0]["ids"] == ["tax_rate"]
    assert {id for step in steps[1:] for id in step["ids"]} == {"labor_cost", "tax", "discount", "total"}
    assert not any(step["ran"] for step in steps)


@pytest.mark.parametrize(
    ("name", "text", "story"),
    [
        ("price.value", "20", "vat ran because price changed, and wrote gross."),
        ("price.value", "10.1", "vat ran because price changed. Its result was equal"),
        ("principal", "500", "financing ran because principal changed, and wrote "),
    ],
)
def test_agents_and_loops_take_one_step_each(name, text, story):
    wb = built(WORKFLOW)
    view = Viewer(wb)
    view.type(name, text)
    wb.wait()
    assert len([line for line in told(view) if line.startswith(story)]) == 1, told(view)


def test_the_answer_is_the_first_edit_with_its_whole_drag():
    wb = built(TRIP)
    view, since = Viewer(wb), wb.head
    wb.formula("each", lambda ticket: ticket)
    assert view.ask("teach.answer", since=since) is None
    view.type("seats", "45", "drag")
    assert view.ask("teach.answer", since=since) == ["buses"]
    view.type("seats", "30", "drag")
    view.type("ticket", "1")
    assert view.ask("teach.answer", since=since) == ["buses", "transport", "total"]


def test_the_caption_the_steps_the_answer_and_the_counter_tell_of_the_whole_drag():
    wb = built(TRIP)
    view, since = Viewer(wb), wb.head
    for students in (43, 47, 50, 54, 57, 61, 64):
        view.type("students", str(students), "drag")
    assert view.run["caption"] == "students 40 → 64: 4 of 4 formulas ran"
    assert told(view) == [
        "students 40 → 64. Only what depends on this is looked at.",
        "buses ran because students changed: 1 → 2.",
        "admission ran because students changed: $480 → $768.",
        "transport ran because buses changed: $300 → $600.",
        "total ran because transport, admission changed: $780 → $1,368.",
    ]
    assert sorted(view.ask("teach.answer", since=since)) == sorted(view.run["ran"])
    assert view.ask("teach.tally", since=since) == {"edits": 1, "runs": 4, "everything": 4}
    assert Viewer(wb).run == view.run


def test_a_drag_is_told_whole_however_long_it_is_and_wherever_it_ends():
    wb = built(TRIP)
    view = Viewer(wb)
    for students in (60, *[41, 42] * 300):
        view.type("students", str(students), "drag")
    assert Viewer(wb).run["caption"] == view.run["caption"] == "students 40 → 42: 4 of 4 formulas ran"
    assert told(view)[3] == "transport ran because buses changed: $300 → $300."
    view.ask("undo")
    assert view.run["caption"] == "undo students (42 back to 40): nothing ran"


def test_the_answer_waits_for_background_runs():
    wb = Workbench()
    wb.input("n", 1)

    @wb.formula
    async def slow(n):
        await asyncio.sleep(0.2)
        return n

    wb.formula("after", lambda slow: slow)
    wb.wait()
    view, since = Viewer(wb), wb.head
    wb["n"] = 2
    assert view.ask("teach.answer", since=since) is None
    wb.wait()
    assert view.ask("teach.answer", since=since) == ["slow", "after"]
    assert view.ask("teach.tally", since=since) == {"edits": 1, "runs": 2, "everything": 2}


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.data())
def test_steps_and_the_counter_agree_with_the_calls_that_were_made(data):
    calls, names, wb = [], ["a", "b"], Workbench()
    wb.inputs(a=0, b=0)

    def counting(name):
        return lambda *values: calls.append(name) or sum(values) % 3

    for name in "cdefgh":
        reads = data.draw(st.lists(st.sampled_from(names), min_size=1, max_size=3, unique=True))
        wb.formula(name, counting(name), consumes=reads)
        names.append(name)
    view, since, runs = Viewer(wb), wb.head, 0
    for value in (1, 2, 5):
        calls.clear()
        wb[data.draw(st.sampled_from("ab"))] = value
        runs += len(calls)
        steps = view.ask("teach.steps")[1:]
        assert [step["subject"] for step in steps if step["ran"]] == calls
        assert sorted(id for step in steps for id in step["ids"]) == names[2:]
    assert view.ask("teach.tally", since=since) == {"edits": 3, "runs": runs, "everything": 18}
