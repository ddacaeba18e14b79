"""A memory costs only what is added to it, and no run adds the same entry twice."""

import gc
import pickle
import tracemalloc
from time import process_time

import pytest
from pydantic import BaseModel

from reactifact_nb import Consume, Context, Workbench, create_agent, produce
from tests.storage.reopening import reopened


class Order(BaseModel):
    size: int


def scribe(wb, edition=1, consumes=Consume(id="n"), extra=(), **options):  # noqa: B008
    @produce()
    def note(inputs, effects):
        for entry in (inputs[0].data, *extra):
            effects.remember("seen", entry)
        effects.create(edition)

    wb.inputs(n=0, on=True)
    wb.memory("seen")
    wb.add(create_agent("scribe", [consumes], [note], remembers=["seen"], **options))
    return wb


def edits(wb, numbers):
    for n in numbers:
        wb["n"] = n


def followed_edits(wb, numbers):
    for n in numbers:
        wb["n"] = n
        assert wb.scenario("follower")["n"] == n


def creations(wb, numbers):
    for n in numbers:
        Context.of(wb.engine).create(Order(size=n))


def cost(work, *arguments):
    """The seconds that it takes, and the bytes that it keeps."""
    gc.collect()  # here and below, since it empties the lists of objects that Python keeps for reuse
    tracemalloc.start()
    try:
        started = process_time()
        kept = work(*arguments)  # noqa: F841
        seconds = process_time() - started
        gc.collect()
        return seconds, tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("add", [edits, followed_edits, creations])
def test_an_entry_costs_no_more_in_a_long_memory(wb, path, add):
    scribe(wb, consumes=Consume(Order) if add is creations else Consume(id="n"))
    early = cost(add, wb, range(1, 101))
    wb.refresh()
    size = path.stat().st_size
    add(wb, range(101, 1301))
    # Twice, since a dict of the whole history may double in one stretch.
    seconds, kept = zip(*(cost(add, wb, range(at, at + 100)) for at in (1301, 1401)), strict=True)
    assert min(seconds) < 3 * early[0]
    assert min(kept) < 2 * early[1]
    entries = wb["seen"]
    wb = reopened(wb)
    assert path.stat().st_size < 2 * 15 * size
    assert wb["seen"] == entries == pickle.loads(pickle.dumps(wb.engine.fact("seen"))).peek()
    assert len(entries) == 1500 + (add is not creations)
    assert scribe(wb, consumes=Consume(Order) if add is creations else Consume(id="n"))["seen"] == entries


def test_each_past_state_of_a_memory_can_be_read_without_being_kept(wb):
    edits(scribe(wb), range(1, 500))
    wb = reopened(wb)
    last = wb.head
    _, kept = cost(lambda: [len(wb.at(last - back)["seen"]) for back in range(0, 500, 2)])
    assert kept < 300_000
    assert wb.at(last - 497)["seen"] == [0, 1, 2]


@pytest.mark.parametrize("restarted", [reopened, lambda wb: wb])
def test_a_change_of_code_adds_only_entries_that_are_new(wb, restarted):
    scribe(wb)["n"] = 1
    wb = scribe(restarted(wb), edition=2)
    assert (wb.last_run.invoked, wb["seen"]) == (["scribe"], [0, 1])
    assert scribe(wb, extra=["x"])["seen"] == [0, 1, "x"]
    assert scribe(wb)["seen"] == scribe(wb, extra=["x"])["seen"] == [0, 1, "x"]
    wb.undo()
    assert wb["seen"] == [0, "x"]


@pytest.mark.parametrize("thread", [False, True])
def test_a_run_that_has_a_cause_of_its_own_adds_its_entry_again(thread):
    wb = scribe(Workbench(), when="on", thread=thread)
    steps = (lambda: wb.rerun("scribe"), lambda: wb.set(on=False), lambda: wb.set(on=True))
    for step in (*steps, lambda: wb.set(n=1), lambda: wb.set(n=0)):
        wb.wait()
        step()
    assert wb["seen"] == [0, 0, 0, 1, 0]


def test_an_agent_that_is_removed_and_added_again_repeats_nothing():
    wb = scribe(Workbench())
    del wb["scribe"]
    assert scribe(wb)["seen"] == [0]
