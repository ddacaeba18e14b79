"""Values come back from the file with their exact types."""

import enum
import json
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from pydantic import BaseModel, ConfigDict, Field, HttpUrl, PrivateAttr, RootModel, field_validator

from reactifact_nb import Workbench
from reactifact_nb.storage.classes import name_of
from reactifact_nb.storage.value_codec import Decoder, Encoder
from reactifact_nb.values.equality import same
from tests.storage.reopening import reopened

T = TypeVar("T")
BERLIN = ZoneInfo("Europe/Berlin")


class Tier(enum.StrEnum):
    BASIC = "basic"
    GOLD = "gold"


class Access(enum.Flag):
    READ = 1
    WRITE = 2


class Point(NamedTuple):
    x: int
    y: float


@dataclass(frozen=True, slots=True)
class Size:
    width: int
    tags: list = field(default_factory=list)


class Plan(BaseModel):
    model_config = ConfigDict(extra="allow")
    tier: Tier
    cents: int = Field(0, alias="euros")
    since: datetime | None = None
    _seen: list = PrivateAttr(default_factory=list)

    @field_validator("cents")
    @classmethod
    def from_euros(cls, euros):
        return euros * 100


class Box(BaseModel, Generic[T]):
    content: T


class Site(BaseModel):
    url: HttpUrl


PLAIN = {
    "nothing": None,
    "numbers": [0, 1, 1.0, True, -0.0, 2**53 + 1, -(10**5000), 1e308, 5e-324, 1 - 2j, Fraction(1, 3)],
    "not finite": [float("nan"), float("inf"), -float("inf"), complex("nan+infj")],
    "decimals": [Decimal("1.10"), Decimal("1E+3"), Decimal("NaN"), Decimal("-0")],
    "text": ["", "list", "é😀\0\ud800", "x" * 1000, b"\xff\0", bytearray(b"ab")],
    "long text": "line\n" * 1000,
    "what looks like a tag": ["object", 1],
    "dates": [date(1, 1, 1), time(1, 2, 3, 4), timedelta(-1, 5, 7), datetime(2026, 1, 2, 3, 4, 5, 6)],
    "zones": [
        datetime(2026, 10, 25, 2, 30, tzinfo=BERLIN, fold=1),
        datetime(2026, 1, 1, tzinfo=UTC),
        time(1, tzinfo=timezone(timedelta(hours=5.5), "IST")),
    ],
    "containers": [(), (1, (2,)), {1}, frozenset({"a"}), range(1, 9, 2), deque([1], 3)],
    "mappings": [{2: "b", (1, 2): None, "2": 1}, OrderedDict(b=1), Counter("aab"), defaultdict(list, a=[1])],
    "others": [UUID(int=7), Path("a/b"), PureWindowsPath("c:/a"), SimpleNamespace(a=(1,))],
    "enums": [Tier.GOLD, Access.READ | Access.WRITE, {Tier.BASIC: 1}],
    "records": [Point(1, 2.0), Size(3, [Tier.GOLD])],
    "a model": Plan(tier="gold", euros=3, since="2026-01-01T10:00:00+02:00", note=(1, 2)),
    "other models": [Box[int](content=1), RootModel[list[int]]([1]), Site(url="https://example.org/a")],
}
ARRAYS = {
    "integers": np.arange(6, dtype="u1").reshape(2, 3),
    "strided": np.arange(24.0).reshape(2, 3, 4).T[::2],
    "no dimension": np.array(1.5, "f2"),
    "empty": np.empty((0, 3)),
    "big-endian": np.arange(3, dtype=">i4"),
    "flags": np.array([True, False]),
    "complex": np.array([1j, np.nan]),
    "days": np.array(["2026-01-01", "NaT"], "M8[D]"),
    "words": np.array(["a", "é😀"]),
    "structured": np.array([(1, 2.0)], [("a", "i4"), ("b", "f8")]),
    "objects": np.array([[1, "a"], [None, Decimal(1)]], object),
}
COLUMNS = pd.DataFrame(
    {
        "int": np.array([1, 2, 3], "i2"),
        "float": [1.5, np.nan, np.inf],
        "str": ["a", None, "=1"],
        "string": pd.array(["a", None, ""], "string[python]"),
        "mixed": pd.Series([1, None, float("nan")], dtype=object),
        "text as objects": pd.Series(["a", "b", "c"], dtype=object),
        "cells": [(1, 2), Decimal("1.0"), Tier.GOLD],
        "Int64": pd.array([2**62 + 1, None, 3], "Int64"),
        "Float32": pd.array([1.5, None, 3], "Float32"),
        "boolean": pd.array([True, None, False], "boolean"),
        "category": pd.Categorical(["b", None, "b"], ["z", "b"], ordered=True),
        "seconds": pd.to_datetime(["2026-01-01", None, "2026-01-03"]).as_unit("s"),
        "zoned": pd.to_datetime(["2026-01-01", None, "2026-07-01"]).tz_localize("Europe/Berlin"),
        "span": pd.to_timedelta([1, None, 3], "h"),
        "period": pd.PeriodIndex(["2026-01", None, "2026-03"], freq="M"),
        "interval": pd.interval_range(0, 3),
        "binned": pd.cut([1, 5, 9], 2),
        "arrow": pd.array([[1], None, []], pd.ArrowDtype(pa.list_(pa.int8()))),
    }
)
FRAMES = {
    "every dtype": COLUMNS,
    "no rows": COLUMNS[:0],
    "no columns": COLUMNS[[]],
    "nothing": pd.DataFrame(),
    "rows picked out": COLUMNS.iloc[[2, 0]],
    "odd labels": pd.DataFrame([[1, 2, 3]], columns=pd.Index([0, 0, ("a", 1)], name="n"), index=[1.5]),
    "levels": COLUMNS.set_index(["str", "zoned"])[["int"]].T,
    "month ends": pd.DataFrame({"a": [1, 2]}, pd.date_range("2026-01-31", periods=2, freq="ME", tz="UTC")),
    **{f"indexed by {name}": COLUMNS[["float"]].set_index(COLUMNS[name]) for name in COLUMNS},
}


def through_json(value):
    arrow = bytearray()
    encoder = Encoder(1, arrow)
    tree = json.loads(json.dumps(encoder.encode(value), allow_nan=False))
    return Decoder(
        lambda _, at, size, __: bytes(arrow[at : at + size]), map(name_of, encoder.classes)
    ).decode(tree)


@pytest.fixture(scope="module")
def restarted(tmp_path_factory):
    """One workbench with every value above, as an edit, opened anew."""
    wb = Workbench(tmp_path_factory.mktemp("values") / "values.rfx")
    for prefix, values in {"plain": PLAIN, "array": ARRAYS, "frame": FRAMES}.items():
        for name, value in values.items():
            wb.input(f"{prefix} {name}", None, type=Any)
            wb[f"{prefix} {name}"] = value
    return reopened(wb)


@pytest.mark.parametrize("name", PLAIN)
def test_plain_values(restarted, name):
    back = restarted[f"plain {name}"]
    if name == "other models":  # URLs are opaque to `same`
        assert (back, list(map(type, back))) == (PLAIN[name], list(map(type, PLAIN[name])))
    else:
        assert same(back, PLAIN[name])


def test_a_converting_validator_does_not_run_twice(restarted):
    plan = restarted["plain a model"]
    assert (plan.cents, plan.note, plan._seen) == (300, (1, 2), [])


@pytest.mark.parametrize("name", ARRAYS)
def test_arrays(restarted, name):
    np.testing.assert_array_equal(restarted[f"array {name}"], ARRAYS[name], strict=True)


@pytest.mark.parametrize("name", FRAMES)
def test_frames(restarted, name):
    back = restarted[f"frame {name}"]
    pd.testing.assert_frame_equal(back, FRAMES[name], check_exact=True, check_index_type=True)
    assert same(back, FRAMES[name])


def test_series_indexes_and_scalars_of_pandas():
    series = pd.Series([1, 2], ["a", "b"], name=("x", 1))
    series.attrs["unit"] = "h"
    scalars = [
        pd.NA,
        pd.NaT,
        pd.Timestamp("2026-01-01 00:00:00.000000001", tz=BERLIN),
        pd.Timestamp(0, unit="s"),
    ]
    others = [pd.Timedelta("1ns"), pd.Period("2026Q1"), pd.Interval(0, 1.5), np.datetime64("2026-01")]
    for value in (series, pd.RangeIndex(2, 9, 3, name="n"), *scalars, *others):
        assert same(through_json(value), value), value


atoms = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(), st.text(), st.binary(), st.fractions()),
    *(st.decimals(allow_nan=False), st.dates(), st.timedeltas(), st.uuids(), st.times()),
    st.datetimes(timezones=st.sampled_from([None, UTC, BERLIN])),
)
nested = st.recursive(
    atoms,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(atoms, inner),
    max_leaves=12,
)


@given(nested | arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)))
@settings(max_examples=300, derandomize=True, deadline=None)
def test_any_value_comes_back_the_same(value):
    assert same(through_json(value), value)
