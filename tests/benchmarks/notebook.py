"""What the notebook layer adds, in a real kernel: to a widget's message, an assignment and any cell."""

from functools import partial
from itertools import count
from statistics import median
from tempfile import TemporaryDirectory

from tests.benchmarks.harness import OURS, duration, measure, report, table
from tests.harness.kernel import Kernel
from tests.notebook.ledger import LEDGER

BY_HAND = """
import ipywidgets
def recompute(hours):
    global total
    labor_cost = hours * 50.0
    total = labor_cost + labor_cost * 0.08 - labor_cost * 0.05
slider = ipywidgets.IntText()
slider.observe(lambda change: recompute(change.new), "value")
"""

WATCH_MUCH = """
import numpy as np, pandas as pd
rows = np.arange(1_000_000)
bill = pd.DataFrame({"cost": rows / 7, "units": rows, "sku": rows.astype(str)})
globals().update({f"x{number}": float(number) for number in range(99)})
wide = pd.DataFrame(np.zeros((100, 2_000)))
wb.watch("bill", "wide", *(f"x{number}" for number in range(99)))
"""

# Wraps the hooks of the package, so that their time is known apart from the round trip's noise.
TIME_HOOKS = """
from time import perf_counter
spent = {"pre_run_cell": [], "post_run_cell": []}
def timed(event, hook):
    def call(argument):
        start = perf_counter()
        hook(argument)
        spent[event].append(perf_counter() - start)
    return call
for event in spent:
    hooks = get_ipython().events.callbacks[event]
    hooks[:] = [timed(event, h) if h.__self__.__module__.startswith("reactifact_nb") else h for h in hooks]
"""


def edits(ours, bare):
    ours.run(LEDGER + "wb.watch('hours'); slider = wb.bind('hours', ipywidgets.IntText())")
    bare.run(BY_HAND)
    values = count(11)

    def mover(kernel):
        model_id = kernel.value("slider.model_id")
        return lambda: kernel.wait(kernel.start_move(model_id, next(values)))

    cases = {
        "A widget's message": {OURS: mover(ours), "by hand": mover(bare)},
        "A cell that assigns": {
            OURS: lambda: ours.run(f"hours = {next(values)}"),
            "by hand": lambda: bare.run(f"recompute({next(values)})"),
        },
    }
    times = {title: measure(contenders, rounds=15, batch=0.1) for title, contenders in cases.items()}
    ours.move("slider", 10), bare.move("slider", 10)
    assert ours.value("wb['total']") == bare.value("total") == 515
    report("An edit of the ledger, from request to idle kernel", times)


def hooks(ours, bare):
    ours.run(WATCH_MUCH)
    ours.run(TIME_HOOKS)
    bare.run("import numpy as np; x1 = 1.0")
    rows = []
    for cell in ("pass", "n = int(np.sqrt(x1 + 2))"):
        ours.run("for each in spent.values(): each.clear()")
        trips = measure(
            {OURS: partial(ours.run, cell), "bare": partial(bare.run, cell)}, rounds=15, batch=0.1
        )
        spent = sum(map(median, ours.value("spent").values()))
        rows.append([f"`{cell}`", duration(spent), duration(trips["bare"]), f"{spent / trips['bare']:.3f}"])
    header = ["Cell", "Hooks", "Its round trip, without them", "Ratio"]
    table("An unrelated cell, with 99 watched numbers, a million rows and 2,000 columns", header, rows)


def main():
    with TemporaryDirectory() as folder:
        ours, bare = Kernel(folder), Kernel(folder)
        try:
            edits(ours, bare)
            hooks(ours, bare)
        finally:
            ours.close()
            bare.close()


if __name__ == "__main__":
    main()
