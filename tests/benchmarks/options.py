"""An edit and then a read of a chain of ten formulas, with one option on one of them and on all."""

from itertools import count
from typing import Annotated

from pydantic import Field

from reactifact_nb import Workbench
from tests.benchmarks.harness import measure, report

LENGTH = 10


def step(before):
    return before * 1.01 + 1


def annotated(before: float) -> float:
    return before * 1.01 + 1


def bounded(before: Annotated[float, Field(ge=0)]) -> Annotated[float, Field(ge=0)]:
    return before * 1.01 + 1


OPTIONS = {
    "plain": (step, {}),
    "when": (step, {"when": lambda enabled: enabled}),
    "retries": (step, {"retries": 2}),
    "lazy": (step, {"lazy": True}),
    "annotations": (annotated, {}),
    "with bounds": (bounded, {}),
}


def chain(option, where):
    wb = Workbench()
    wb.inputs(x0=1.0, enabled=True)
    for at in range(1, LENGTH + 1):
        function, options = OPTIONS[option if at in where else "plain"]
        wb.formula(f"x{at}", function, consumes=[f"x{at - 1}"], **options)
    return wb


def edit(wb, reading=LENGTH):
    values, last = count(1.5), f"x{reading}"

    def run():
        wb["x0"] = next(values)
        return wb[last]

    return run


def main():
    places = {"on the first": [1], "on the fifth": [5], "on all ten": range(1, LENGTH + 1)}
    times = {}
    for title, where in places.items():
        edits = {option: edit(chain(option, where)) for option in OPTIONS}
        assert len({run() for run in edits.values()}) == 1, "an option changed the result"
        times[title] = measure(edits, rounds=15)
    unread = {option: edit(chain(option, [1]), reading=0) for option in OPTIONS}
    times["on the first, and no result is read"] = measure(unread, rounds=15)
    report("An edit of ten formulas, with an option", times)


if __name__ == "__main__":
    main()
