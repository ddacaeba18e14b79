"""Sweeps and simulations beside hand-written loops, reaktiv and NumPy, and on two workers."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from time import process_time

import numpy as np
import pandas as pd
import reaktiv
from distributed import Client, LocalCluster
from scipy import stats

from reactifact_nb import Workbench
from tests.benchmarks.harness import OURS, measure, report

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
    draws()
    workers()
