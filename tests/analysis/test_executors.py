import multiprocessing
import os
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from pydantic import Field
from scipy import stats

from reactifact_nb import DefinitionError, InvalidValue, Workbench
from tests.analysis.models import bookstore, of_x

UNCERTAIN = {"demand": stats.norm(193, 40), "price": (9, 10, 12)}


def test_threads_give_the_serial_results():
    wb = bookstore(retries=1)
    other = wb.scenario("other", demand=100, price=11)
    with ThreadPoolExecutor(3) as pool:
        for analyse in (
            lambda **on: wb.simulate(UNCERTAIN, n=300, seed=1, **on),
            lambda **on: wb.tornado("profit", **on),
            lambda **on: wb.goal_seek("profit", 0, "demand", **on),
            lambda **on: wb.explain("profit", other, **on),
        ):
            pd.testing.assert_frame_equal(analyse(executor=pool).table, analyse().table)


def test_a_process_gets_a_big_table_once():
    class Metered(ProcessPoolExecutor):
        sizes = []

        def submit(self, function, *arguments):
            self.sizes.append(sum(len(each) for each in arguments if each))
            return super().submit(function, *arguments)

    wb = Workbench()
    wb.input("x", 1)
    wb.table("big", pd.DataFrame({"cost": np.ones(500_000)}))
    wb.formula("y", lambda x, big: x * big["cost"].iloc[0])
    with Metered(1, multiprocessing.get_context("spawn")) as pool:
        assert wb.sweep({"x": range(2_000)}, executor=pool).table["y"].tolist() == list(range(2_000))
        assert len(pool.sizes) > 3
        assert sum(pool.sizes) < 1.1 * 8 * 500_000
        lock = threading.Lock()
        with pytest.raises(DefinitionError, match=r"cannot be sent.*lock"):
            of_x(lambda x: lock.locked()).sweep({"x": [1]}, executor=pool)


def test_a_notebooks_formulas_classes_and_agents_reach_other_processes(kernel):
    kernel.run("""
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        from pydantic import BaseModel, Field
        from reactifact_nb import Consume, Workbench, create_agent, produce

        class Plan(BaseModel):
            seats: int = Field(ge=1)

        class Bill(BaseModel):
            amount: float

        FEE = 5
        __spec__ = None  # as in a new kernel; the fixture's reset removed it

        @produce(Bill)
        async def bill(inputs, effects):
            effects.upsert(Bill(amount=inputs[0].data.seats * FEE), id="bill")

        wb = Workbench()
        wb.inputs(plan=Plan(seats=2), tax=0.5)
        wb.add(create_agent("biller", [Consume(Plan)], [bill]))

        @wb.formula
        def total(bill: Bill, tax: float) -> float:
            return bill.amount * (1 + tax)

        other = wb.branch("other")
        other.set(tax=1, plan=Plan(seats=3))
        other.formula("total", lambda bill, tax: bill.amount * (2 + tax))
        wb.wait(), other.wait()
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            agents = wb.sweep({"plan.seats": [1, 0, 4]}, ["bill", "total"], executor=pool).table
            formulas = wb.sweep({"tax": [0, 1]}, "total", executor=pool).table
            effects = wb.explain("total", other, executor=pool).table
    """)
    assert kernel.value("agents['total'].dropna().tolist(), formulas['total'].tolist()") == (
        [7.5, 30],
        [10, 20],
    )
    assert kernel.value(
        "agents['bill'][0] == Bill(amount=5) and effects.equals(wb.explain('total', other).table)"
    )


def test_options_and_maps_reach_other_processes():
    def half(x: float) -> Annotated[float, Field(le=2)]:
        return x / 2

    wb = Workbench()
    wb.inputs(x=1, items=[1, 2])
    wb.formula(half, when=lambda x: x > 0, fallback=2)
    wb.formula("parts", lambda items, half: items * half, map="items")
    wb.formula("total", lambda parts, extra=1: sum(parts) + extra, timeout=60)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        table = wb.sweep({"x": [2, 0, 9]}, "total", executor=pool).table
    assert table["total"].dropna().tolist() == [4, 7]
    pd.testing.assert_frame_equal(table, wb.sweep({"x": [2, 0, 9]}, "total").table)


def test_something_else_is_no_executor():
    with pytest.raises(InvalidValue, match="executor= takes"):
        of_x(abs).sweep({"x": [1]}, executor=4)


def test_a_dask_worker_killed_midway_loses_nothing(tmp_path):
    home, folder = os.getpid(), str(tmp_path)
    wb = bookstore()

    @wb.formula
    def logged(profit):
        if os.getpid() != home:
            time.sleep(0.01)
            with open(f"{folder}/{os.getpid()}.calls", "ab") as calls:  # noqa: PTH123
                calls.write(b".")
        return profit

    def calls_by_worker():
        return {int(path.stem): path.stat().st_size for path in tmp_path.glob("*.calls")}

    done_at_kill = []

    def kill_one_midway(own):
        while not finished.wait(0.02):
            calls = calls_by_worker()
            if len(calls) == 2 and min(calls.values()) > 30:
                done_at_kill.append(sum(calls.values()))
                return os.kill(own[0], 9)
        return None

    finished = threading.Event()
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": folder}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        client.run(
            lambda: bool(__import__("reactifact_nb.analysis.executors"))
        )  # so that both start together
        killer = threading.Thread(target=kill_one_midway, args=[list(client.run(os.getpid).values())])
        killer.start()
        try:
            spread = wb.simulate(UNCERTAIN, ["logged"], n=600, seed=3, executor=client)
        finally:
            finished.set()
            killer.join()
    assert 0 < done_at_kill[0] < 600
    pd.testing.assert_frame_equal(spread.table, wb.simulate(UNCERTAIN, ["logged"], n=600, seed=3).table)
