import contextlib
import copy
import dataclasses
import gc
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from reactifact_nb import InvalidValue, Workbench
from reactifact_nb.history.merge import Resolver, merge_values
from reactifact_nb.values.digests import digest
from reactifact_nb.values.equality import same
from reactifact_nb.values.mutations import Imprint
from reactifact_nb.values.sealed import opened, seal

quick = settings(max_examples=150, derandomize=True, deadline=None)


class Order(BaseModel):
    lines: list[int] = []
    a: int = 0
    b: int = 0


@dataclasses.dataclass
class Box:
    lines: list


def frame(**changes):
    return pd.DataFrame(
        {"n": [1.0, np.nan], "s": ["a", None], "t": pd.to_datetime(["2026", "2027"])} | changes
    )


def long_frame():
    return pd.DataFrame({"n": np.arange(20_000), "s": "a"})


MUTATIONS = {
    "list": (lambda: [[1], 2], lambda v: v[0].append(3)),
    "dict": (lambda: {"a": {1}}, lambda v: v["a"].add(2)),
    "model": (lambda: Order(lines=[1]), lambda v: v.lines.append(2)),
    "dataclass": (lambda: Box([1]), lambda v: v.lines.clear()),
    "array": (lambda: np.arange(3), lambda v: (v.setflags(write=True), v.fill(9))),
    "array shape": (lambda: np.arange(4), lambda v: v.resize((2, 2), refcheck=False)),
    "frame cell": (frame, lambda v: v.iloc.__setitem__((0, 0), 9)),
    "frame label": (frame, lambda v: setattr(v.index, "name", "x")),
    "frame array": (frame, lambda v: v["n"].array.__setitem__(0, 9)),
    "frame in a dict": (lambda: {"a": frame()}, lambda v: v["a"].iloc.__setitem__((0, 0), 9)),
    "frame array in a dict": (lambda: {"a": frame()}, lambda v: v["a"]["n"].array.__setitem__(0, 9)),
    "frame array of labels": (frame, lambda v: v.columns.array.__setitem__(0, "m")),
    "frame array of row labels": (lambda: frame().set_axis([3, 4]), lambda v: np.asarray(v.index).fill(9)),
    "frame array, long": (long_frame, lambda v: v["n"].array.__setitem__(0, 9)),
    "frame array of text, long": (long_frame, lambda v: v["s"].array.__setitem__(0, "z")),
    "frame cell, long": (long_frame, lambda v: v.iloc.__setitem__((0, 0), 9)),
    "frame label, long": (long_frame, lambda v: setattr(v.index, "name", "x")),
    "frame array of a series": (lambda: pd.Series([1.0, 2.0]), lambda v: v.array.__setitem__(0, 9)),
    "frame text": (frame, lambda v: v.iloc.__setitem__((0, 1), "z")),
    "frame date": (frame, lambda v: v.iloc.__setitem__((0, 2), pd.Timestamp("2030"))),
    "frame of lists": (lambda: frame(s=[[1], [2]]), lambda v: v.iloc[0, 1].append(9)),
}


@pytest.mark.parametrize(("make", "mutate"), MUTATIONS.values(), ids=MUTATIONS)
def test_no_mutation_reaches_the_model_or_its_history(make, mutate):
    def attempt(value):
        with contextlib.suppress(ValueError):
            mutate(value)

    wb, given = Workbench(), make()
    wb.input("value", given)
    start, fork = wb.head, wb.branch("fork")
    wb.formula("vandal", lambda value: attempt(value))
    wb.formula("copy", lambda value: value)
    attempt(wb["copy"])
    assert same(wb["copy"], make())
    for value in (given, wb["value"], wb.artifact("value").data, fork["value"], wb.at(start)["value"]):
        attempt(value)
    assert all(same(source["value"], make()) for source in (wb, fork, wb.at(start)))


@pytest.mark.parametrize("kind", [kind for kind in MUTATIONS if not kind.startswith("frame array")])
def test_a_snapshot_notices_a_mutation(kind):
    make, mutate = MUTATIONS[kind]
    value = make()
    snapshot = Imprint(value)
    assert snapshot.matches(value)
    mutate(value)
    assert not snapshot.matches(value)


NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (1, 1.0),
        (1, True),
        ([1], (1,)),
        ({1}, {1.0}),
        (Decimal("1.0"), Decimal("1.00")),
        (NOON, NOON.astimezone(timezone(timedelta(hours=1)))),
        (np.zeros((2, 3)), np.zeros((3, 2))),
        (np.zeros(2), np.zeros(2, "float32")),
        (frame(), frame().rename(columns={"n": "m"})),
        (frame(), frame(t=pd.to_datetime(["2026", "2028"]))),
        (frame(), frame().set_axis([5, 6])),
        (frame(s=pd.Categorical(["a", "b"])), frame(s=pd.Categorical(["a", "b"], ["b", "a"]))),
    ],
)
def test_values_differ_by_type_shape_and_labels(a, b):
    assert same(a, copy.deepcopy(a))
    assert digest(a) == digest(copy.deepcopy(a))
    assert not same(a, b)
    assert digest(a) != digest(b)


atoms = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats().map(lambda x: x + 0.0)
    | st.text(max_size=3)
    | st.dates()
)
values = st.recursive(
    atoms,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner)
        | st.dictionaries(st.text(max_size=1), inner, max_size=2)
    ),
)


@quick
@given(values, values)
def test_equality_isolation_and_digests_agree(a, b):
    assert same(opened(seal(a)), a)
    assert same(a, b) == same(b, a) == (digest(a) == digest(b)) == (repr(a) == repr(b))


orders = st.builds(Order, a=st.integers(0, 2), b=st.integers(0, 2)).map(seal)


@quick
@given(orders, orders, orders)
def test_merging_obeys_its_laws(base, ours, theirs):
    def merged(*sides, prefer=None):
        resolver = Resolver(prefer)
        return opened(merge_values("x", *sides, resolver)), {conflict.id for conflict in resolver.conflicts}

    assert (
        merged(base, ours, base)
        == merged(base, base, ours)
        == merged(base, ours, ours)
        == (opened(ours), set())
    )
    assert merged(base, ours, theirs, prefer="ours") == merged(base, theirs, ours, prefer="theirs")
    contested = {
        f"x.{f}" for f in "ab" if len({getattr(side.peek(), f) for side in (base, ours, theirs)}) == 3
    }
    assert merged(base, ours, theirs)[1] == contested


def test_a_value_that_contains_itself_is_refused():
    endless = []
    endless.append(endless)
    with pytest.raises(InvalidValue, match="100 levels"):
        Workbench().input("x", endless)


@pytest.mark.parametrize("dtype", ["float64", "Int64", "str", "category", "datetime64[s, UTC]", "object"])
def test_a_large_frame_is_safe(dtype):
    def make():
        return pd.DataFrame({"x": pd.Series(np.arange(200_000) % 7).astype(dtype)})

    wb = Workbench()
    wb.input("table", make())
    for table in (wb["table"], wb["table"].iloc[:9]):
        with contextlib.suppress(ValueError):
            table["x"].array[0] = table["x"].iloc[1]
    mine = wb["table"]
    assert same(mine, make())
    del wb, table
    gc.collect()
    mine.loc[0, "x"] = mine.loc[1, "x"]  # as the last holder of the memory, too
    assert mine.loc[0, "x"] == make().loc[1, "x"]
