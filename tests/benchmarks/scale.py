"""How costs grow with the model, shapes and values that the edit benchmark lacks, and importing."""

import compileall
import subprocess
import sys
from itertools import count
from pathlib import Path
from statistics import median

import loman
import numpy as np
import pandas as pd
import pydantic
from pydantic import BaseModel
from reaktiv import Computed, Signal

import reactifact_nb
from reactifact_nb import Workbench
from tests.benchmarks.harness import OURS, duration, measure, report, table


class Plan(BaseModel):
    seats: float
    name: str = "basic"


def chains(size, order=1):
    """Chains of ten formulas, each on an input of its own."""
    wb = Workbench()
    wb.inputs(**{f"n{i}": 0.0 for i in range(0, size, 10)})
    for i in range(size)[::order]:
        wb.formula(f"f{i}", lambda x: x + 1, consumes=[f"f{i - 1}" if i % 10 else f"n{i}"])
    return wb


def one_chain(size, order):
    wb = Workbench()
    wb.input("f0", 0.0)
    for i in range(1, size + 1)[::order]:
        wb.formula(f"f{i}", lambda x: x + 1, consumes=[f"f{i - 1}"])
    assert wb[f"f{size}"] == size


def loman_chain(size):
    computation = loman.Computation()
    computation.add_node("f0", value=0.0)
    for i in range(1, size + 1):
        computation.add_node(f"f{i}", lambda x: x + 1, kwds={"x": f"f{i - 1}"})
    computation.compute_all()
    assert computation.value(f"f{size}") == size


def editor(wb, name, output, make=float):
    values = count(1)

    def edit():
        wb[name] = make(next(values))
        return wb[output]

    return edit


def model_size():
    busy = chains(100)
    for number in range(100):
        busy.scenario(f"scenario {number}", n10=float(number))
    models = {"100 formulas": chains(100), "100,000": chains(100_000), "100, with 100 scenarios": busy}
    times = measure({size: editor(wb, "n0", "f9") for size, wb in models.items()}, rounds=15)
    report("An edit, by the size of the model", {"10 formulas run": times})


def defining():
    cases = {}
    for size in (2_000, 20_000):
        contenders = {
            "in order": lambda size=size: one_chain(size, 1),
            "in reverse": lambda size=size: one_chain(size, -1),
            **({"Loman": lambda size=size: loman_chain(size)} if size == 2_000 else {}),
        }
        cases[f"{size:,} formulas"] = measure(contenders, rounds=3)
    report("Defining and computing a chain", cases)


def twins(make, functions):
    """One model in both libraries. `functions` maps each name to its function and its parents."""
    wb, signals, values = Workbench(), {"x": Signal(make(0))}, count(1)
    wb.input("x", make(0))
    for name, (function, parents) in functions.items():
        wb.formula(name, function, consumes=parents)
        sources = [signals[parent] for parent in parents]
        signals[name] = Computed(lambda f=function, sources=sources: f(*[source() for source in sources]))

    def peer():
        signals["x"].set(make(next(values)))
        return signals["out"]()

    times = measure({OURS: editor(wb, "x", "out", make), "reaktiv": peer})
    signals["x"].set(wb["x"])
    assert wb["out"] == signals["out"]()
    return times


def other_shapes():
    def annotated(x: float) -> float:
        return x + 1

    def chain(step, last):
        links = {f"s{i}": (step, [f"s{i - 1}" if i else "x"]) for i in range(9)}
        return links | {"out": (last, ["s8"])}

    wide = {f"c{i}": (lambda x: x + 1, ["x"]) for i in range(1_000)}
    frame = pd.DataFrame({"cost": range(100_000)}, dtype=float)
    cases = {
        "1,000 children of one parent, then their sum": twins(
            float, wide | {"out": (lambda *c: sum(c), list(wide))}
        ),
        "10 annotated formulas": twins(float, chain(annotated, annotated)),
        "10 formulas on text": twins(str, chain(lambda x: x + "a", len)),
        "10 on lists of 100": twins(lambda n: [n] * 100, chain(lambda x: x[::-1], sum)),
        "10 on pydantic models": twins(
            lambda n: Plan(seats=n), chain(lambda x: Plan(seats=x.seats + 1), lambda x: x.seats)
        ),
        "10 on frames of 100,000 rows": twins(
            lambda n: frame + n, chain(lambda x: x * 1.5, lambda x: float(x["cost"].sum()))
        ),
    }
    report("Edit, then read: other shapes and values", cases)


def through_twenty(start, function):
    wb = Workbench()
    wb.inputs(x0=start, rate=1.0)
    for at in range(1, 21):
        wb.formula(f"x{at}", function, consumes=[f"x{at - 1}", "rate"])
    rates = (1 + number / 1e6 for number in count(1))

    def bare(rate=None):
        value, rate = start, rate or next(rates)
        for _ in range(20):
            value = function(value, rate)
        return value

    def edit():
        wb["rate"] = next(rates)
        return wb["x20"]

    assert edit().equals(bare(wb["rate"]))
    return measure({"bare calls": bare, OURS: edit}, rounds=15, batch=0.1)


def series_and_frames():
    months = pd.Series(1.0, pd.period_range("2027-01", periods=36, freq="M"))
    numbers = pd.DataFrame(np.random.default_rng(1).random((100_000, 3)), columns=["price", "qty", "cost"])
    bill = numbers.assign(sku=[f"SKU-{row}" for row in range(100_000)])
    cases = {
        "36-value Series, `x * rate`": (months, lambda x, rate: x * rate),
        "36-value Series, `x * rate + 1`": (months, lambda x, rate: x * rate + 1),
        "36-value Series, `(x * rate).cumsum() / 20`": (months, lambda x, rate: (x * rate).cumsum() / 20),
        "100,000-row frames, `x * rate + 1`": (numbers, lambda x, rate: x * rate + 1),
        "100,000-row frames, one column changed": (bill, lambda x, rate: x.assign(price=x["price"] * rate)),
    }
    report("An edit through 20 formulas", {name: through_twenty(*case) for name, case in cases.items()})


def importing():
    statements = ["from pydantic import BaseModel", "import reactifact_nb"]
    timed = "from time import perf_counter as now; start = now(); {}; print(now() - start)"
    compileall.compile_dir(Path(reactifact_nb.__file__).parent, quiet=1)  # as installing does
    compileall.compile_dir(Path(pydantic.__file__).parent, quiet=1)
    rounds = [
        [float(subprocess.check_output([sys.executable, "-c", timed.format(code)])) for code in statements]
        for _ in range(15)
    ]
    theirs, ours = map(median, zip(*rounds, strict=True))
    table(
        "Importing",
        [f"`{code}`" for code in statements],
        [[duration(theirs), f"{duration(ours)} ({ours / theirs:.2f}×)"]],
    )


if __name__ == "__main__":
    importing()
    other_shapes()
    series_and_frames()
    defining()
    model_size()
