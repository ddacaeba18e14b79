"""With any options, a sweep gives what edits give, and runs each node in the cheapest way that does."""

import asyncio
import re
import threading
import time
from math import inf
from random import Random
from types import SimpleNamespace
from typing import Annotated

import numpy as np
import pytest
from pydantic import BaseModel, Field

from reactifact_nb import Consume, ReactifactError, Workbench, create_agent, produce
from reactifact_nb.analysis import formula_stage
from reactifact_nb.analysis.sandbox import Sandbox
from tests.analysis.models import fingerprint, of_x


def whole(x: int, y: int) -> int:
    return x + y


def bounded(x: Annotated[float, Field(ge=-3)], y) -> Annotated[float, Field(le=6)]:
    return x - y


async def later(x, y):
    await asyncio.sleep(0)
    return x * y


FUNCTIONS = [
    *[lambda x, y: x + y, lambda x, y: x - 2 * y] * 3,
    lambda x, y: x // y,
    lambda x, y: (x or 0) + (y or 1),
    lambda x, y: [x, y] if x > 2 else x,
    whole,
    bounded,
    later,
]
OPTIONS = [
    {"lazy": True},
    {"retries": 1, "backoff": 0},
    {"fallback": 7},
    {"fallback": lambda error: len(type(error).__name__)},
    {"cache": True},
    {"timeout": 60},
    {"thread": True},
    {"debounce": 1e-6},
    {"wait": "any"},
    {"vectorized": True},
]
CONDITIONS = ["{} > 0", "{} % 2", "4 // {} < 2", "{} < 99"]


class Part(BaseModel):
    size: float


def add_formula(wb, name, known, random):
    options = {
        key: value
        for each in random.sample(OPTIONS, random.choice([0, 1, 1, 2]))
        for key, value in each.items()
    }
    if random.random() < 0.3:
        asked = random.choice(known)
        options["when"] = random.choice(
            [asked, *(eval(f"lambda {asked}: {c.format(asked)}") for c in CONDITIONS)]
        )
    reads = [known[-1], random.choice([*known * 6, "nowhere"])]
    wb.formula(name, random.choice(FUNCTIONS), consumes=reads, **options)


def add_optional_reader(wb, name, known, random):
    wb.formula(name, eval(f"lambda b, {known[-1]}=5: b + {known[-1]}"))


def add_map(wb, name, known, random):
    wb.formula(f"{name}s", lambda item, x: x // item, consumes=["items", random.choice(known)], map="items")
    wb.formula(name, sum, consumes=[f"{name}s"])


def add_agent(wb, name, known, random):
    floor = random.choice([-99, -99, 0])

    @produce()
    def write(inputs, effects):
        if inputs[0].data > floor:
            effects.upsert(12 // (inputs[0].data - 2), id=name)

    wb.add(create_agent(f"{name}_writer", [Consume(id=known[-1])], [write]))


def add_collector(wb, name, known, random):
    @produce(Part)
    def make(inputs, effects):
        for at in range(int(inputs[0].data) % 3):
            effects.upsert(Part(size=at + 1), id=f"{name}:{at}")

    @produce()
    def add_up(inputs, effects):
        effects.upsert(sum(getattr(each.data, "size", each.data) for each in inputs), id=name)

    wb.add(create_agent(f"{name}_maker", [Consume(id=random.choice(INPUTS))], [make]))
    wb.add(
        create_agent(
            f"{name}_adder", [Consume(id=known[-1]), Consume(Part, many=True, optional=True)], [add_up]
        )
    )


def add_loop(wb, name, known, random):
    @wb.loop(start={name: 0}, name=f"{name}_rounds")
    def rounds(loop):
        loop.formula(name, lambda last, x: min(last + 1, x, 2), consumes=[name, known[-1]])


def add_chain(wb, name, known, random):
    """Agents with this many formulas between them run in separate sandboxes."""
    add_agent(wb, f"{name}_0", known, random)
    for at in range(12):
        wb.formula(f"{name}_{at + 1}", lambda x: -x, consumes=[f"{name}_{at}"])
    add_agent(wb, name, [f"{name}_12"], random)


FIRST_CHOICE = SimpleNamespace(choice=lambda choices: choices[0])
INPUTS = ["b", "c", "a"]
KINDS = [*[add_formula] * 14, add_optional_reader, add_map, add_agent, add_chain, add_collector, add_loop]


def random_model(random):
    wb, known = Workbench(), list(INPUTS)
    for name in INPUTS:
        wb.input(name, random.randint(1, 4), ge=-3)
    wb.input("items", [1, 2])
    for at in range(random.randint(2, 10)):
        random.choice(KINDS)(wb, f"f{at}", known if random.random() < 0.6 else INPUTS, random)
        known = [*known, f"f{at}"]
    wb.wait()
    present = [name for name in known[len(INPUTS) :] if name in wb]
    formulas = [name for name in present if wb.engine.rule(name).role == "formula"]
    if formulas and random.random() < 0.2:
        wb.pin(random.choice(formulas), 3)
    wb.wait()
    return wb, present


def without_missing_id(message):
    """Where several are missing, any of them may be named."""
    return re.sub(r" needs '.*", " is waiting.", message)


def read(branch, name):
    """The value and no message, or the reverse."""
    try:
        return branch[name], None
    except ReactifactError as error:
        if name not in branch:
            return None, f"There is no artifact {name!r}."
        if (cause := error.__cause__) is not None:
            return None, f"{error.origin!r} failed: {type(cause).__name__}: {cause}"
        return None, without_missing_id(str(error))


def by_edit(wb, point, outputs):
    branch = wb.branch(f"at {point}")
    try:
        branch.set(**point)
    except ReactifactError as refusal:
        return [(None, str(refusal))] * len(outputs)
    for name in list(branch):
        read(branch, name)  # what is lazy may be a graver cause, and wait="any" does not wait for it
    branch.wait()
    return [read(branch, name) for name in outputs]


@pytest.mark.filterwarnings("ignore:.*is declared vectorized")
@pytest.mark.parametrize("seed", range(80))
def test_a_sweep_of_a_random_model_gives_what_edits_give(seed):
    random = Random(seed)
    wb, names = random_model(random)
    outputs = random.sample(names, min(len(names), random.randint(1, 4))) or ["a"]
    grid = {"a": random.sample([-4, -2, -1, 0, 1, 2, 3, 4, 2.5], 4), "b": random.sample(range(-2, 5), 2)}
    before = fingerprint(wb)
    result = wb.sweep(grid, outputs)
    assert fingerprint(wb) == before
    for row, point in enumerate({"a": a, "b": b} for a in grid["a"] for b in grid["b"]):
        values, messages = zip(*by_edit(wb, point, outputs), strict=True)
        found = [result.table[name][row] for name in outputs]
        assert [None if value != value else value for value in found] == list(values), point
        message = without_missing_id(result.errors.get(row, ""))
        assert message == next(filter(None, messages), ""), point


@pytest.mark.parametrize("function", [FUNCTIONS[0], whole, bounded])
@pytest.mark.parametrize("options", [*(o for o in OPTIONS if "cache" not in o), {"when": lambda x: x > 1}])
def test_an_option_needs_no_engine(function, options, monkeypatch):
    wb = Workbench()
    wb.inputs(x=3, y=0)
    wb.formula("z", function, **options)
    monkeypatch.setattr(formula_stage, "_SLOW", inf)  # however busy the machine is
    monkeypatch.delattr(Sandbox, "columns")
    assert wb.sweep({"x": [2, 4]}).table["z"].tolist() == [2, 4]


@pytest.mark.parametrize("add", [add_agent, add_chain, add_collector, add_loop, add_map])
def test_the_formulas_around_a_node_that_needs_the_engine_do_not(add):
    wb, on_arrays = Workbench(), set()
    wb.inputs(a=3, b=3, c=3, items=[1, 2])

    def add_witness(name, parent):
        def witness(x):
            if np.ndim(x):
                on_arrays.add(name)
            return x + 3

        wb.formula(name, witness, consumes=[parent], vectorized=True)

    add_witness("before", "a")
    add(wb, "middle", ["before"], FIRST_CHOICE)
    add_witness("after", "middle")
    if add is add_chain:
        add_witness("middle_6", "middle_5")
    add_witness("beside", "a")
    assert wb.sweep({"a": [3, 4, 5]}, ["after", "beside"]).errors.empty
    assert on_arrays == {"before", "after", "beside", *["middle_6"] * (add is add_chain)}


def test_a_formula_that_only_another_agent_reads_runs_only_if_that_agent_does():
    wb, calls = Workbench(), []
    wb.input("a", 3)
    add_agent(wb, "first", ["a"], FIRST_CHOICE)
    wb.formula("between", lambda first: calls.append(first) or first)
    add_agent(wb, "second", ["between"], FIRST_CHOICE)
    assert wb.sweep({"a": [4, 5]}, "first").table["first"].tolist() == [6, 4]
    assert calls == [12]


def test_an_id_may_pass_from_one_agent_to_another():
    wb = Workbench()
    wb.input("x", 1)
    wb.formula("double", lambda x: 2 * x)
    low = produce()(lambda inputs, effects: inputs[0].data < 5 and effects.upsert(1, id="fee") and None)
    high = produce()(
        lambda inputs, effects: inputs[0].data > 9 and effects.upsert(inputs[0].data, id="fee") and None
    )
    wb.add(create_agent("low", [Consume(id="x")], [low]))
    wb.add(create_agent("high", [Consume(id="double")], [high]))
    wb.formula("total", lambda fee: fee + 100)
    assert wb.sweep({"x": [7, 2, 8]}, "total").table["total"].tolist() == [114, 101, 116]


def test_an_agent_that_has_never_written_keeps_no_id_from_an_earlier_point():
    wb = Workbench()
    wb.input("a", 2)
    add_agent(wb, "share", ["a"], FIRST_CHOICE)
    wb.formula("total", lambda share=-1: share)
    assert wb.sweep({"a": [4, 2, 5]}, "total").table["total"].tolist() == [6, -1, 4]


def test_a_point_gets_as_many_attempts_as_an_edit():
    calls = []
    wb = Workbench()
    wb.input("x", 1)
    wb.formula("y", lambda x: calls.append(x) or 6 // x, retries=2, backoff=0, fallback=-1)
    assert wb.sweep({"x": [2, 0, 3]}).table["y"].tolist() == [3, -1, 2]
    assert sorted(calls) == [0, 0, 0, 1, 2, 3]


def test_only_the_point_that_hangs_times_out():
    wb, released = Workbench(), threading.Event()
    wb.input("x", 1)
    wb.formula("y", lambda x: released.wait() if x == 40 else x, timeout=0.5)
    try:
        result = wb.sweep({"x": range(100)})
    finally:
        released.set()
    assert result.errors.to_dict() == {
        40: "'y' failed: TimeoutError: It took longer than its timeout of 0.5 s."
    }
    assert result.table["y"].dropna().tolist() == [x for x in range(100) if x != 40]


def test_a_threaded_formula_leaves_the_callers_thread_and_may_return_an_awaitable():
    wb = of_x(abs)
    wb.formula("on", lambda x: threading.get_ident(), thread=True)
    wb.formula("square", lambda x: later(x, x), thread=True)
    table = wb.sweep({"x": [2, 3]}, ["on", "square"]).table
    assert threading.get_ident() not in table["on"].tolist()
    assert table["square"].tolist() == [4, 9]


def test_a_cache_spares_slow_calls():
    wb = of_x(abs, 1)
    wb.formula("stamp", lambda y: time.sleep(0.002) or time.perf_counter_ns(), cache=True)
    first = wb["stamp"]
    wb["x"] = 2
    stamps = wb.sweep({"x": [1, 3, -3, -1]}, "stamp").table["stamp"].tolist()
    assert stamps == [first, stamps[1], stamps[1], first]


@pytest.mark.parametrize("options", [{"thread": True}, {"retries": 1}, {"costly": True}])
def test_a_slow_formula_is_not_repeated_where_its_arguments_stay(options):
    wb, calls = Workbench(), []
    wb.inputs(x=1, k=1)
    wb.formula("slow", lambda x: time.sleep(0.06) or calls.append(x) or x, **options)
    wb.formula("y", lambda slow, k: slow * k)
    wb.wait()
    table = wb.tornado("y", {"x": (2, 3), "k": (4, 6)}, allow_costly=True).table
    assert (table["swing"].to_dict(), calls) == ({"k": 2, "x": 1}, [1, 2, 3])


def test_an_interrupt_in_a_condition_keeps_the_points_done():
    def stubborn(x):
        if x == 40:
            raise KeyboardInterrupt
        return x % 2

    wb = of_x(abs)
    wb.formula("odd", lambda x: x, when=stubborn)
    with pytest.warns(UserWarning, match="Interrupted after 40 of 100 points"):
        result = wb.sweep({"x": range(100)}, ["odd", "y"])
    assert result.table["odd"].dropna().tolist() == list(range(1, 40, 2))
