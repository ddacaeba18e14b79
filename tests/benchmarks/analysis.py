"""Sweeps and simulations beside hand-written loops, reaktiv and NumPy, with options, and on two workers."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from time import process_time
from typing import Annotated

import numpy as np
import pandas as pd
import reaktiv
from distributed import Client, LocalCluster
from pydantic import Field
from scipy import stats

from reactifact_nb import Consume, Workbench, create_agent, produce
from tests.benchmarks.harness import OURS, duration, measure, report, table

TAX_RATE, DISCOUNT_RATE = 0.08, 0.05


def labor_cost(hours, rate):
    return hours * rate


def tax(labor_cost, tax_rate):
    return labor_cost * tax_rate


def discount(labor_cost, discount_rate):
    return labor_cost * discount_rate


def total(labor_cost, tax, discount):
    return labor_cost + tax - discount


def ledger(**options):
    wb = Workbench()
    wb.input("hours", 10, ge=0)
    wb.inputs(rate=50.0, tax_rate=TAX_RATE, discount_rate=DISCOUNT_RATE)
    for function in (labor_cost, tax, discount, total):
        wb.formula(function, **options)
    return wb


def sweeps():
    wb, columns = ledger(), ["hours", "rate", "total"]
    grid = {"hours": range(400), "rate": np.linspace(20, 120, 250).tolist()}

    def by_hand():
        rows = []
        for hours, rate in product(*grid.values()):
            labor = labor_cost(hours, rate)
            rows.append((hours, rate, total(labor, tax(labor, TAX_RATE), discount(labor, DISCOUNT_RATE))))
        return pd.DataFrame(rows, columns=columns)

    def with_reaktiv():
        hours, rate, tax_rate, discount_rate = map(reaktiv.Signal, (10, 50.0, TAX_RATE, DISCOUNT_RATE))
        labor = reaktiv.Computed(lambda: labor_cost(hours(), rate()))
        taxed = reaktiv.Computed(lambda: tax(labor(), tax_rate()))
        discounted = reaktiv.Computed(lambda: discount(labor(), discount_rate()))
        result = reaktiv.Computed(lambda: total(labor(), taxed(), discounted()))
        rows = []
        for point in product(*grid.values()):
            hours.set(point[0])
            rate.set(point[1])
            rows.append((*point, result()))
        return pd.DataFrame(rows, columns=columns)

    contenders = {
        OURS: lambda: wb.sweep(grid, "total").table,
        "Python loop": by_hand,
        "reaktiv": with_reaktiv,
    }
    pd.testing.assert_frame_equal(contenders[OURS](), by_hand())
    report("Sweeping the ledger", {"100,000 points": measure(contenders, rounds=3)})


def step(value):
    return value + 1.5


def with_parameter(value: float):
    return value + 1.5


def with_return(value) -> float:
    return value + 1.5


def with_bounds(value: Annotated[float, Field(ge=0)]) -> Annotated[float, Field(ge=0)]:
    return value + 1.5


OPTIONS = {
    "`when`": {"when": lambda x: x >= 0},
    "`when`, false at half of the points": {"when": lambda x: x >= 0.5},
    "`retries`": {"retries": 2},
    "`lazy`": {"lazy": True},
    "Parameter annotation": {"function": with_parameter},
    "Return annotation": {"function": with_return},
    "Annotations with bounds": {"function": with_bounds},
    "`fallback`": {"fallback": 0.0},
    "`cache`": {"cache": True},
    "`timeout`": {"timeout": 5},
    "`thread`": {"thread": True},
    "`debounce`": {"debounce": 0.01},
    '`wait="any"`': {"wait": "any"},
}


def chain(declare=None, at=(), length=10):
    """Formulas from `x` to `end`. `declare` makes those at the positions `at`."""
    wb, names = Workbench(), ["x", *(f"f{position}" for position in range(1, length)), "end"]
    wb.input("x", 1.0)
    for position in range(length):
        (declare if position in at else as_formula)(wb, names[position + 1], names[position])
    wb.wait()
    return wb


def as_formula(wb, name, parent, function=step, **options):
    wb.formula(name, function, consumes=[parent], **options)


def as_pinned_term(wb, name, parent):
    as_formula(wb, f"{name}_term", parent)
    wb.pin(f"{name}_term", 1.5)
    wb.formula(name, lambda value, term: value + term, consumes=[parent, f"{name}_term"])


def as_agent(wb, name, parent):
    write = produce()(lambda inputs, effects: effects.upsert(step(inputs[0].data), id=name) and None)
    wb.add(create_agent(f"{name}_writer", [Consume(id=parent)], [write]))


def as_map(wb, name, parent):
    wb.input("items", [1.5])
    wb.formula("terms", lambda items, value: value + items, consumes=["items", parent], map="items")
    wb.formula(name, lambda terms: terms[0])


def as_loop(wb, name, parent):
    @wb.loop(start={name: 0.0})
    def rounds(loop):
        loop.formula(name, step, consumes=[parent])


def time_sweeps(models, points):
    grid = {"x": np.linspace(0, 1, points)}
    return measure({name: partial(wb.sweep, grid, "end") for name, wb in models.items()}, rounds=5)


def options():
    declarers = {name: partial(as_formula, **given) for name, given in OPTIONS.items()}
    sizes, rows = (100, 100_000), []
    for name, declare in (declarers | {"A pin": as_pinned_term}).items():
        models = {"plain": chain(), "one": chain(declare, [5]), "all": chain(declare, range(10))}
        times = [time_sweeps(models, points) for points in sizes]
        rows.append([name, *(f"{t[on] / t['plain']:.1f}×" for t in times for on in ("one", "all"))])
    plain = ["None", *(duration(t["plain"]) for t in times for _ in range(2))]
    header = ["Option", *(f"{points:,} points, on {on}" for points in sizes for on in ("one", "all"))]
    table("Sweeping ten formulas with an option", header, [plain, *rows])


def engine_nodes():
    cases = {
        name: time_sweeps({f"among {n}": chain(declare, at(n), n) for n in (10, 100)}, 1_000)
        for name, declare, at in (
            ("An agent", as_agent, lambda n: [n // 2]),
            ("An agent at each end", as_agent, lambda n: [0, n - 1]),
            ("A loop", as_loop, lambda n: [n // 2]),
            ("A mapped formula", as_map, lambda n: [n // 2]),
        )
    }
    report("1,000 points through a node that needs the engine, among 10 or 100 formulas", cases)


def draws():
    wb, n = ledger(vectorized=True), 1_000_000
    uncertain = {"hours": (5, 10, 20), "rate": stats.norm(50, 5)}

    def by_hand():
        generator = np.random.default_rng(1)
        hours, rate = generator.triangular(5, 10, 20, n), generator.normal(50, 5, n)
        labor = labor_cost(hours, rate)
        result = total(labor, tax(labor, TAX_RATE), discount(labor, DISCOUNT_RATE))
        return pd.DataFrame({"hours": hours, "rate": rate, "total": result}, copy=False)

    contenders = {OURS: lambda: wb.simulate(uncertain, "total", n, seed=1).table, "NumPy": by_hand}
    assert np.allclose(contenders[OURS]().mean(), by_hand().mean(), rtol=0.01)
    report("Simulating the vectorized ledger", {"1,000,000 draws": measure(contenders, rounds=15)})


def cells():
    generator, rows = np.random.default_rng(1), 100_000
    frame = pd.DataFrame({"sku": [f"s{row}" for row in range(rows)], "price": generator.uniform(1, 9, rows)})
    frame["units"] = generator.integers(1, 99, rows)

    def revenue(prices):
        return (prices["price"] * prices["units"]).sum()

    wb = Workbench()
    wb.table("prices", frame, key="sku")
    wb.formula(revenue)

    def by_hand():
        swings = {}
        for row in range(200):
            ends = []
            for factor in (0.9, 1.1):
                edited = frame.copy(deep=False)
                edited.iat[row, 1] *= factor
                ends.append(revenue(edited))
            swings[f"prices[s{row}].price"] = abs(ends[1] - ends[0])
        return pd.Series(swings).sort_values(ascending=False)

    def swings(addresses):
        return wb.tornado("revenue", addresses, spread=0.1).table["swing"]

    ways = {"As a range": ["prices[s0:s199].price"], "Named one by one": list(by_hand().index)}
    assert all(np.allclose(swings(addresses), by_hand()) for addresses in ways.values())
    cases = {
        name: measure({"Python loop": by_hand, OURS: partial(swings, addresses)}, rounds=7)
        for name, addresses in ways.items()
    }
    report("A tornado over 200 cells of a 100,000-row table", cases)


def through_twenty(start, points, reads=1):
    """A sweep of `x` through 20 formulas on values like `start`, beside the same calls in a loop.

    Each formula `reads` the one or the two before it.
    """

    def first(start, x):
        return start * x

    def last(value):
        return float(value.iat[-1] if value.ndim == 1 else value.iat[-1, -1])

    wb, xs = Workbench(), np.linspace(1, 2, points).tolist()
    wb.inputs(start=start, x=1.0)
    wb.formula("f1", first)
    as_formula(wb, "f2", "f1")
    function = step if reads == 1 else lambda value, earlier: value - earlier
    for at in range(3, 20):
        wb.formula(f"f{at}", function, consumes=[f"f{at - 1}", f"f{at - 2}"][:reads])
    as_formula(wb, "end", "f19", last)

    def bare():
        ends = []
        for x in xs:
            recent = [first(start, x)]
            recent = [step(recent[0]), *recent][:reads]
            for _ in range(17):
                recent = [function(*recent), *recent][:reads]
            ends.append(last(recent[0]))
        return ends

    contenders = {"bare calls": bare, OURS: lambda: wb.sweep({"x": xs}, "end").table["end"].tolist()}
    assert contenders[OURS]() == bare()
    return {name: seconds / points for name, seconds in measure(contenders, rounds=7).items()}


def series():
    months = pd.Series(np.arange(36.0), pd.period_range("2027-01", periods=36, freq="M"))
    frame = pd.DataFrame(np.random.default_rng(1).random((100_000, 3)), columns=list("abc"))
    cases = {
        f"{name}{note}": through_twenty(start, points, reads)
        for reads, note in ((1, ""), (2, ", each read twice"))
        for name, start, points in (("36-value Series", months, 500), ("100,000-row frames", frame, 50))
    }
    report("A sweep point through 20 formulas", cases)


def workers():
    wb = ledger()

    @wb.formula
    def slow(total):
        until = process_time() + 0.01
        while process_time() < until:
            pass
        return total

    def on(executor):
        return lambda: wb.simulate({"hours": (5, 10, 20)}, "slow", 400, seed=1, executor=executor)

    with (
        ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool,
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster) as client,
    ):
        times = measure({"serial": on(None), "processes": on(pool), "Dask": on(client)}, rounds=3)
    cases = {name: {"two workers": times[name], "serial": times["serial"]} for name in ("processes", "Dask")}
    report("400 draws of a formula that computes for 10 ms", cases)


if __name__ == "__main__":
    sweeps()
    options()
    engine_nodes()
    draws()
    cells()
    series()
    workers()
