import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from reactifact_nb import DefinitionError, Workbench


def model(wb):
    wb.inputs(a=1, b=1)
    wb.formula("product", lambda a, b: a * b)
    wb.formula("listed", lambda product: [product])
    wb.formula("total", lambda a, listed: a + listed[0])
    return wb


def is_consistent(state):
    return state["total"] == state["a"] + state["a"] * state["b"]


def test_edits_from_eight_threads_make_a_serial_history(wb):
    model(wb)
    wb.formula("later", lambda total: total, thread=True)
    follower, start = wb.scenario("follower", b=7), wb.head

    def edit(thread):
        for step in range(100):
            value = thread * 1000 + step + 2
            wb.set(a=value, b=value) if thread % 2 else wb.set(a=value)
            follower["total"]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(edit, range(8)))
    finally:
        sys.setswitchinterval(interval)
    history = wb.history().loc[start + 1 :]
    edits = history.index[history["kind"] == "edit"]
    assert len(edits) == 800
    assert all(is_consistent(wb.at(commit)) for commit in edits[::8])
    assert (wb["later"], follower["later"]) == (wb["total"], wb["a"] * 8)


def test_an_observer_may_edit_and_its_edit_is_announced_next(wb):
    model(wb)
    heard = []
    wb.subscribe(lambda names: "a" in names and wb.set(b=wb["a"]))
    wb.subscribe(lambda names: heard.append(names[0]))
    wb["a"] = 5
    assert (heard, wb["total"]) == (["a", "b"], 30)


def test_observers_that_never_settle_are_stopped(wb):
    model(wb)
    wb.subscribe(lambda names: wb.set(a=wb["a"] + 1))
    with pytest.raises(DefinitionError, match="1,000 times in a row"):
        wb["a"] = 2
    assert is_consistent(wb)


def test_interrupting_a_formula_keeps_the_edit_and_the_next_one_completes_it(wb):
    interrupt = threading.Event()

    def slow(product):
        if interrupt.is_set():
            raise KeyboardInterrupt
        return [product]

    model(wb).formula("listed", slow)
    wb.input("other", 0)
    interrupt.set()
    with pytest.raises(KeyboardInterrupt):
        wb["b"] = 3
    assert [wb.artifact(name).status for name in ("product", "listed", "total")] == [
        "fresh",
        "stale",
        "stale",
    ]
    interrupt.clear()
    wb["other"] = 1
    assert (wb.artifact("total").status, wb["total"]) == ("fresh", 4)


def interrupted(action, moment):
    """Raise KeyboardInterrupt at one of the places where Python looks for signals. Returns whether it did."""
    events = count()

    def profile(frame, event, argument):
        if (
            event in ("call", "c_return")
            and "reactifact_nb" in frame.f_code.co_filename
            and next(events) == moment
        ):
            raise KeyboardInterrupt

    sys.setprofile(profile)
    try:
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    return next(events) > moment


ACTIONS = {
    "edit": lambda wb: wb.set(a=2, b=3),
    "merge": lambda wb: wb.merge("draft"),
    "undo": lambda wb: wb.undo(),
    "define": lambda wb: wb.formula("product", lambda b, a: b * a),
    "follow": lambda wb: wb.branches["follower"]["total"],
}


@pytest.mark.filterwarnings("ignore")  # an interrupt may fall between making a coroutine and running it
@pytest.mark.parametrize("stored", [False, True], ids=["in memory", "stored"])
@pytest.mark.parametrize("action", ACTIONS.values(), ids=ACTIONS)
def test_an_interrupt_at_any_moment_leaves_a_consistent_model(action, stored, tmp_path):
    for moment in count(step=19 if stored else 3):
        path = tmp_path / f"{moment}.rfx" if stored else None
        wb = model(Workbench(path))
        wb.branch("draft").set(a=2, b=3)
        follower = wb.scenario("follower", b=7)
        wb["a"] = 2
        wb["a"] = 1
        if not interrupted(lambda wb=wb: action(wb), moment):
            break
        assert (wb["a"], wb["b"]) in [(1, 1), (2, 3), (2, 1)], moment
        assert is_consistent(wb), moment
        wb["a"] = 9
        assert (is_consistent(wb), follower["total"]) == (True, 72), moment
        if stored:
            expected = wb["total"]
            wb.close()
            wb = model(Workbench(path))
            assert wb["total"] == expected, moment
            wb.close()
    assert moment > 10
