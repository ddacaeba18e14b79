"""Tables of 100,000 and 1,000,000 rows: loading, editing, the cost of history, and opening the grid."""

import gc
import tempfile
import tracemalloc
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import BaseModel, Field

from reactifact_nb import Workbench
from reactifact_nb.views.session import Session
from tests.benchmarks.harness import OURS, measure, report, table

SIZES = [100_000, 1_000_000]
EDITED = ["quantity", "price", "cost", "service"]


class Line(BaseModel):
    sku: str
    quantity: int = Field(ge=0)
    price: float = Field(ge=0)


def bill(rows):
    random = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "sku": [f"SKU-{number:07}" for number in range(rows)],
            "service": random.choice(["Compute", "Storage, cold", "Network"], rows),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 365, rows), "D"),
            "quantity": random.integers(1, 5_000, rows),
            "price": random.random(rows).round(4),
            "cost": (random.random(rows) * 1_000).round(2),
        }
    )


def with_prose(frame):
    """Add what costs most to check: long text with accents, and words that a row of totals has too."""
    words = np.array(["Größe", "café", "total", "Straße", "año", "storage", "the", "of", "and", "invoice"])
    notes = np.random.default_rng(2).choice(words, (len(frame), 12))
    return frame.assign(service=list(map(" ".join, notes)))


def loading(frame, folder):
    path = folder / f"{len(frame)}.csv"
    frame.to_csv(path, index=False)
    return measure(
        {
            "pandas.read_csv": lambda: pd.read_csv(path),
            "read_csv, with dates": lambda: pd.read_csv(path, parse_dates=["day"]),
            OURS: lambda: Workbench().table("bill", path),
            "with key": lambda: Workbench().table("bill", path, key="sku"),
            "with key and row model": lambda: Workbench().table("bill", path, row=Line, key="sku"),
        },
        rounds=21,
    )


def other_files(frame):
    """Yield a table, how it is saved, and what `read_csv` needs in order to give numbers and dates too."""
    random, rows = np.random.default_rng(3), len(frame)
    resources = [f"/subscriptions/{number:032x}" for number in range(500)]
    texts = {f"tag {number}": random.choice(resources, rows) for number in range(10)}
    texts |= {f"kind {number}": random.choice(["Usage", "Purchase", ""], rows) for number in range(30)}
    numbers = {f"month {number}": random.random(rows).round(3) for number in range(60)}
    times = frame["day"] + pd.to_timedelta(random.integers(0, 86_400, rows), "s")
    dollars = frame.assign(cost=(frame["cost"] * 10).map("${:,.2f}".format))
    in_dollars = {"converters": {"cost": lambda text: float(text[1:].replace(",", ""))}}
    yield "60 more columns of numbers", frame.assign(**numbers), {}, {}
    yield "40 more columns of text", frame.assign(**texts), {}, {}
    yield "Accented prose", with_prose(frame), {}, {}
    yield "`1,5` and `31.01.2024`", frame, {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"}, {}
    yield "`$1,234.50`", dollars, {}, in_dollars
    yield "`01/31/2024 09:30:00`", frame.assign(day=times), {"date_format": "%m/%d/%Y %H:%M:%S"}, {}


def loading_another(path, frame, saving, reading):
    frame.to_csv(path, index=False, **saving)
    return measure(
        {
            "pandas.read_csv": lambda: pd.read_csv(path, sep=saving.get("sep", ",")),
            "read_csv, told the formats": lambda: pd.read_csv(path, parse_dates=["day"], **saving, **reading),
            OURS: lambda: Workbench().table("bill", path),
        },
        rounds=9,
    )


def editor(wb, frame, columns, **options):
    """Return a call that edits another cell each time, anywhere in the table."""
    handle, numbers = wb.table("bill", frame, key="sku", **options), count(1)

    def edit():
        number = next(numbers)
        column = columns[number % len(columns)]
        value = f"Service {number}" if column == "service" else 10_000 + number
        handle[f"SKU-{number * 7_919 % len(frame):07}", column] = value

    return edit


def editing(frame, dependent):
    """A dependent adds the copy of the frame that it is given."""

    def bench():
        wb = Workbench()
        if dependent:
            wb.formula("rows", lambda bill: len(bill))
        return wb

    editors = {
        "a number": editor(bench(), frame, ["price"]),
        "a text": editor(bench(), frame, ["service"]),
        "with a row model": editor(bench(), frame, ["price"], row=Line),
    }
    for edit in [*editors.values()] * 25:  # else the first look-ups would set how many calls make a turn
        edit()
    return measure({"DataFrame.copy()": frame.copy, **editors}, rounds=15)


def history(frame, folder):
    def allocated():
        gc.collect()
        return tracemalloc.get_traced_memory()[0] + pa.total_allocated_bytes()

    def stored():
        return sum(file.stat().st_size for file in folder.glob(f"{len(frame)}.rfx*"))

    edit = editor(Workbench(folder / f"{len(frame)}.rfx"), frame, EDITED)
    tracemalloc.start()
    before = allocated(), stored()
    for _ in range(1_000):
        edit()
    grown = allocated() - before[0], stored() - before[1]
    tracemalloc.stop()
    size = frame.memory_usage(deep=True).sum()
    return [
        f"{len(frame):,} rows",
        f"{size / 1e6:.1f} MB",
        *(f"{more / 1e6:.1f} MB ({more / size:.2f}×)" for more in grown),
    ]


def opener(frame):
    """Return a call that opens a panel's view of the table, and fetches the grid's first rows."""
    wb = Workbench()
    wb.table("bill", frame, key="sku")

    def open_grid():
        replies = []
        session = Session(wb.engine, replies.append)
        session.receive({"id": 1, "op": "open", "args": {}})
        session.receive({"id": 2, "op": "grid.rows", "args": {"name": "bill", "start": 0, "stop": 25}})
        session.close()
        assert len(replies[-1]["result"]["rows"]) == 25

    return open_grid


def main():
    frames = {f"{rows:,} rows": bill(rows) for rows in SIZES}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shuffled = {
            f"{case}, shuffled": frame.sample(frac=1, random_state=1) for case, frame in frames.items()
        }
        report("Loading a CSV", {case: loading(frame, folder) for case, frame in (frames | shuffled).items()})
        others = other_files(frames["100,000 rows"])
        times = {case: loading_another(folder / "other.csv", *file) for case, *file in others}
        report("Loading other kinds of CSV, of 100,000 rows", times)
        readers = {"no dependent": False, "a dependent reads it": True}
        edits = {
            f"{case}, {reader}": editing(frame, dependent)
            for case, frame in frames.items()
            for reader, dependent in readers.items()
        }
        report("Editing one cell, found by its key", edits)
        openers = {case: opener(frame) for case, frame in ({"1,000 rows": bill(1_000)} | frames).items()}
        report("Opening the grid", {"in the kernel": measure(openers)})
        rows = [history(frame, folder) for frame in frames.values()]
        table("What 1,000 one-cell edits add", ["", "the table", "to memory", "to the file"], rows)


if __name__ == "__main__":
    main()
