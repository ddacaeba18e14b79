"""Branches, long histories, stored workbenches and the memory budget."""

import resource
import subprocess
import sys
import tempfile
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from time import perf_counter

from reactifact_nb import Workbench
from tests.benchmarks.harness import OURS, duration, measure, report, table
from tests.benchmarks.shapes import chains, ledger


def editing(edit):
    values = count(2.0)
    return lambda: edit(next(values))


def branching(wb, shape=None):
    """Fork and, given a shape, edit the fork and read the result. It is deleted, so forks don't pile up."""
    values = count(2.0)

    def branch():
        fork = wb.branch("fork")
        if shape is not None:
            fork[shape.edited] = next(values)
            fork[shape.outputs[0]]
        wb.delete_branch(fork)

    return branch


def setting(wb, shape):
    def edit(value):
        wb[shape.edited] = value
        return wb[shape.outputs[0]]

    return editing(edit)


def branch_a_large_model():
    import reactifact
    from pydantic import create_model

    from tests.benchmarks import contenders

    shape = chains(200, 10)
    wb, computation = contenders.workbench(shape), contenders.loman_computation(shape)
    # As a favour, reactifact's context gets the values alone, without the runs that would make them.
    context, number = reactifact.Context(), create_model("Number", value=float)
    for name, value in shape.evaluate(1.0).items():
        context.create(number(value=value), id=name)

    def edit_a_copy(value):
        copy = computation.copy()
        copy.insert(shape.edited, value)
        copy.compute(shape.outputs)
        return copy.value(shape.outputs)

    bare = {OURS: branching(wb), "Loman": computation.copy, "reactifact": context.branch}
    edited = {OURS: branching(wb, shape), "Loman": editing(edit_a_copy)}
    cases = {"Branch": measure(bare, rounds=5), "Branch, edit and read": measure(edited, rounds=5)}
    report("Branching a model of 2,000 formulas", cases)


def call_by_call(contenders, calls=50):
    """Median seconds of single calls. Batches would soon make a short history a long one."""
    samples = {name: [] for name in contenders}
    for _ in range(calls):
        for name, contender in contenders.items():
            start = perf_counter()
            contender()
            samples[name].append(perf_counter() - start)
    return {name: median(times) for name, times in samples.items()}


def after_many_commits(folder):
    from tests.benchmarks.contenders import workbench

    shape, cases = ledger(), {}
    for label, stored in (("", False), (", stored", True)):
        models = {}
        for commits in (100_000, 100):
            wb = models[f"{commits:,} commits"] = workbench(
                shape, folder / f"{commits}.rfx" if stored else None
            )
            edit = setting(wb, shape)
            while wb.engine.head < commits:
                edit()
        for case, action in (("Branch", branching), ("Edit", partial(setting, shape=shape))):
            cases[case + label] = call_by_call({name: action(models[name]) for name in reversed(models)})
    report("The ledger, by the length of its history", cases)
    models["100,000 commits"].close()
    path, start = folder / "100000.rfx", perf_counter()
    Workbench(path).close()
    row = [f"{path.stat().st_size / 1e6:.0f} MB", duration(perf_counter() - start)]
    table("The file of the ledger with 100,000 commits", ["Size", "Opening"], [row])


def a_stored_edit(folder):
    from tests.benchmarks.contenders import with_loman, workbench

    shape = ledger()
    times = {
        f"{OURS}, stored": setting(workbench(shape, folder / "ledger.rfx"), shape),
        f"{OURS}, in memory": setting(workbench(shape), shape),
        "Loman, in memory": editing(with_loman(shape)),
    }
    # Long batches, so that they include moving the write-ahead log into the file.
    report("An edit of a stored workbench", {"The ledger": measure(times, rounds=5, batch=0.5)})


def derive_frames(path):
    import numpy as np
    import pandas as pd

    wb = Workbench(path)
    wb.input("n", 0)
    wb.formula("frame", lambda n: pd.DataFrame({"value": np.full(1_000_000, float(n))}))
    first = wb.head
    for n in range(1, 1001):
        wb["n"] = n
    assert (wb["frame"]["value"][0], wb.at(first)["frame"]["value"][0]) == (1000, 0)
    wb.close()
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))


def large_results(folder):
    """In a process of its own, whose peak is not that of the other benchmarks."""
    path = folder / "frames.rfx"
    peak = int(subprocess.check_output([sys.executable, "-m", __spec__.name, path]))
    row = [f"{peak / 1e6:.0f} MB", f"{path.stat().st_size / 1e6:.2f} MB"]
    table("1,000 edits that each derive an 8 MB frame", ["Peak memory of the process", "File"], [row])


if __name__ == "__main__":
    if len(sys.argv) > 1:
        derive_frames(sys.argv[1])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            large_results(Path(scratch))
            branch_a_large_model()
            a_stored_edit(Path(scratch))
            after_many_commits(Path(scratch))
