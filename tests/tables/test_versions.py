"""Edits, and versions that share memory, give what plain pandas gives."""

import gc
import random
from datetime import datetime
from enum import Enum

import numpy as np
import pandas as pd
import pytest
from pydantic import BaseModel, Field

from reactifact_nb import InvalidValue, Workbench
from reactifact_nb.tables.frames.row_keys import RowFinder

VALUES = {
    "int64": [1, 2, 3],
    "float32": [0.5, 1.5, None],
    "float64": [0.1, 2.0, None],
    "bool": [True, False],
    "str": ["a", "é", None],
    "string[python]": ["a", "b", None],
    "Int64": [1, 2, None],
    "category": ["x", "y"],
    "datetime64[us]": [pd.Timestamp("2024-01-31"), pd.Timestamp("2025-02-01"), None],
    "datetime64[us, UTC]": [pd.Timestamp("2024-01-31", tz="UTC"), None],
    "timedelta64[us]": [pd.Timedelta(days=1), pd.Timedelta(days=2)],
    "object": [1, "a"],
}
PLAIN = [name for name in VALUES if name != "object"]


def table_of(rows, dtypes):
    columns = {name: pd.Series((VALUES[name] * rows)[:rows], dtype=name) for name in dtypes}
    frame = pd.DataFrame({"sku": [f"k{row}" for row in range(rows)]} | columns)
    frame.attrs["currency"] = "EUR"
    return frame


@pytest.mark.parametrize("rows", [20, 5_000])
@pytest.mark.parametrize("dtypes", [PLAIN, list(VALUES)], ids=["plain", "with objects"])
def test_each_version_is_what_pandas_makes_whenever_it_is_read(rows, dtypes):
    chance, wb, expected = random.Random(rows), Workbench(), table_of(rows, dtypes)
    table, seen = wb.table("t", expected, key="sku"), []
    for _ in range(150):
        row, name = chance.choice([*range(0, rows, rows // 20), rows - 1]), chance.choice(dtypes)
        table[f"k{row}", name] = expected.loc[row, name] = chance.choice(VALUES[name])
        if chance.random() < 0.3:
            seen.append((wb.head, wb["t"], expected.copy()))
    for commit, read_then, frame in seen:
        for found in (read_then, wb.at(commit)["t"]):
            pd.testing.assert_frame_equal(found, frame)
            assert found.attrs == {"currency": "EUR"}


def test_many_edits_that_nobody_reads_all_arrive():
    wb = Workbench()
    table = wb.table("t", table_of(500, ["int64", "str"]), key="sku")
    for row in range(500):
        table.update({f"k{row}": {"int64": -row, "str": f"s{row}"}})
    assert wb["t"].to_numpy().tolist() == [[f"k{row}", -row, f"s{row}"] for row in range(500)]


@pytest.mark.parametrize("rows", [20, 5_000])
def test_writing_to_a_frame_that_was_read_changes_no_version(rows):
    wb, expected = Workbench(), table_of(rows, PLAIN)
    table = wb.table("t", expected, key="sku")
    wb["t"]
    table["k0", "int64"] = expected.loc[0, "int64"] = 7
    mine = wb["t"]
    for price in (7.0, 8.0, 9.0):  # until the version that it came from has let go of its frame
        table["k0", "float64"] = expected.loc[0, "float64"] = price
    gc.collect()
    for name in PLAIN:
        mine.loc[1, name] = VALUES[name][0]
    mine.index.name = mine.columns.name = mine.attrs["currency"] = "mine"
    assert mine.loc[1, "int64"] == 1
    pd.testing.assert_frame_equal(wb["t"], expected)
    assert wb["t"].attrs == {"currency": "EUR"}


@pytest.mark.parametrize("rows", [20, 20_000])
def test_a_frame_that_was_loaded_without_a_copy_can_be_written_to(tmp_path, rows):
    table_of(rows, ["int64", "datetime64[us]"]).to_csv(tmp_path / "t.csv", index=False)
    mine = Workbench().table("t", tmp_path / "t.csv").frame
    gc.collect()
    mine.loc[0, "int64"], mine.loc[0, "datetime64[us]"] = 9, pd.Timestamp("2030-01-01")
    assert mine.iloc[0].tolist() == ["k0", 9, pd.Timestamp("2030-01-01")]


def test_text_that_no_column_can_hold_is_refused_before_the_commit():
    wb = Workbench()
    table = wb.table("t", table_of(3, ["str"]), key="sku")
    with pytest.raises(InvalidValue, match="column 'str'"):
        table["k0", "str"] = "\ud800"
    assert table["k0", "str"] == "a"


def test_a_field_checks_and_converts_its_own_cell():
    class Row(BaseModel):
        sku: str
        qty: int = Field(5, ge=0)

    table = Workbench().table("t", pd.DataFrame({"sku": ["a"], "qty": [1]}), row=Row, key="sku")
    for given, stored in (("7", 7), (None, 5)):
        table["a", "qty"] = given
        assert table["a", "qty"] == stored
    with pytest.raises(InvalidValue, match="row 'a', column 'qty': -1 is refused"):
        table["a", "qty"] = -1


def test_a_column_of_mixed_objects_is_checked_cell_by_cell():
    class Size(Enum):
        SMALL = 1
        LARGE = 2

    class Row(BaseModel):
        size: Size = Size.LARGE

    sizes = pd.DataFrame({"size": [None, Size.SMALL, 1, np.nan, 3]}, dtype=object)
    assert Workbench().table("t", sizes[:4], row=Row).frame["size"].tolist() == [2, 1, 1, 2]
    with pytest.raises(InvalidValue, match="row 4, column 'size': 3 is refused"):
        Workbench().table("t", sizes, row=Row)


@pytest.mark.parametrize("key", [("n",), ("text",), ("text", "n")])
def test_rows_are_found_alike_by_scanning_and_by_hashes(key):
    numbers = np.random.default_rng(1).permutation(np.arange(-2, 98)).tolist()  # -1 and -2 hash alike
    finder = RowFinder(pd.DataFrame({"n": numbers, "text": [f"k{n}" for n in numbers]}), key)
    for n in range(110, -10, -1):
        parts = tuple({"n": n, "text": f"k{n}"}[name] for name in key)
        assert finder.find(parts if len(key) > 1 else parts[0]) == (
            numbers.index(n) if n in numbers else None
        )


@pytest.mark.parametrize(
    "spelling", ["{}", "Größe {}", "a long name, of more than eight words of eight bytes, ending in {}"]
)
def test_a_repeated_key_is_found_among_unsorted_ones(spelling):
    keys = [spelling.format(n) for n in np.random.default_rng(1).permutation(300)]
    assert len(Workbench().table("t", pd.DataFrame({"sku": keys}), key="sku").frame) == 300
    pieces = pd.concat([pd.DataFrame({"sku": keys}), pd.DataFrame({"sku": keys[7:8]})], ignore_index=True)
    with pytest.raises(InvalidValue, match="rows 7 and 300 both have"):
        Workbench().table("t", pieces, key="sku")


@pytest.mark.parametrize("count", [1, 60])
def test_rows_are_found_by_their_dates_however_many_are_named(count):
    days = pd.date_range("2027-01-01", periods=80)
    table = Workbench().table("t", pd.DataFrame({"day": days, "n": 0}), key="day")
    table.update({day.date(): {"n": 1} for day in days[:count]})
    assert table.frame["n"].tolist() == [1] * count + [0] * (80 - count)


@pytest.mark.parametrize("values", [[datetime(2027, 1, 1), datetime(2027, 1, 2)], [None, 1], ["a", "b"]])
@pytest.mark.parametrize("rows", [2, 3])
def test_a_column_of_objects_takes_several_cells_as_they_are(values, rows):
    table = Workbench().table("t", pd.DataFrame({"any": pd.Series([0] * rows, dtype=object)}))
    table.update({row: {"any": value} for row, value in enumerate(values)})
    assert table.frame["any"].dtype == object
    assert [(type(cell), cell) for cell in table.frame["any"][:2]] == [(type(one), one) for one in values]
