import asyncio
import threading

import pytest

from reactifact_nb import ArtifactError


async def until(event):
    while not event.is_set():
        await asyncio.sleep(0.001)


def test_an_edit_does_not_wait_but_a_read_does(wb):
    go = threading.Event()
    wb.input("n", 1)

    @wb.formula
    async def slow(n):
        await until(go)
        print("done with", n)
        return n * 2

    wb.formula("after", lambda slow: slow + 1)
    wb["n"] = 2
    assert (wb.artifact("slow").status, wb.artifact("after").status) == ("running", "stale")
    go.set()
    assert wb["after"] == 5
    assert wb.last_run.invoked == ["slow", "after"]
    assert wb.last_run["slow"].printed == "done with 2\n"


def test_independent_async_and_threaded_formulas_run_side_by_side(wb):
    threads, tasks = threading.Barrier(3, timeout=20), asyncio.Barrier(3)

    async def meet(n):
        await asyncio.wait_for(tasks.wait(), 20)
        return n

    wb.input("n", 1)
    for i in range(3):
        wb.formula(f"thread{i}", lambda n: threads.wait() * 0 + n, thread=True)
        wb.formula(f"task{i}", meet)
    wb.formula("total", lambda *parts: sum(parts), consumes=[name for name in wb if name != "n"])
    assert wb["total"] == 6


def test_superseded_work_is_cancelled_and_never_published(wb):
    started, cancelled = threading.Event(), threading.Event()
    wb.input("n", 1)

    @wb.formula
    async def stubborn(n):
        if n == 1:
            started.set()
            try:
                await asyncio.sleep(60)
            except asyncio.CancelledError:
                cancelled.set()
        return n

    assert started.wait(20)
    wb["n"] = 2
    assert cancelled.wait(20)
    assert (wb["stubborn"], wb.artifact("stubborn").version) == (2, 0)


def test_an_equal_async_result_stops_there(wb):
    wb.input("n", 1)

    @wb.formula
    async def parity(n):
        return n % 2

    wb.formula("label", lambda parity: "odd" if parity else "even")
    wb.wait()
    wb["n"] = 3
    assert (wb["label"], wb.last_run.invoked) == ("odd", ["parity"])


@pytest.mark.parametrize("thread", [False, True])
def test_one_retry_means_two_tries_and_then_a_visible_failure(wb, thread):
    calls = []

    def fetch():
        calls.append(1)
        raise ConnectionError("503")

    wb.formula(fetch, retries=1, backoff=0, thread=thread)
    with pytest.raises(ArtifactError, match="503"):
        wb["fetch"]
    assert len(calls) == 2
    assert wb.last_run["fetch"].attempts == ["ConnectionError: 503"] * 2


def test_a_timeout_fails_the_run_or_gives_its_fallback(wb):
    never = threading.Event()
    wb.formula("plain", lambda: never.wait(20), timeout=0.02)
    wb.formula("guarded", lambda: never.wait(20), timeout=0.02, fallback=lambda error: type(error).__name__)
    with pytest.raises(ArtifactError, match=r"timeout of 0\.02 s"):
        wb["plain"]
    assert wb["guarded"] == "TimeoutError"
    never.set()


def test_async_code_cannot_use_the_back_door(wb):
    wb.input("rate", 1)

    @wb.formula
    async def sneaky():
        return wb["rate"]

    with pytest.raises(ArtifactError, match="Add a parameter 'rate'"):
        wb["sneaky"]


def test_a_branch_made_during_a_run_finishes_its_own(wb):
    go = threading.Event()
    wb.input("n", 1)

    @wb.formula
    async def slow(n):
        await until(go)
        return n

    fork = wb.branch("fork")
    wb["n"] = 2
    go.set()
    assert (fork["slow"], wb["slow"]) == (1, 2)
