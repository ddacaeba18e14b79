"""Values whose labels are as awkward as people make them."""

from datetime import date

import numpy as np
import pandas as pd
from hypothesis import strategies as st

TEXTS = st.sampled_from(
    [
        *(
            "eu",
            "EU",
            "a, b",
            "a,b",
            "x[0]",
            "]",
            '"',
            "'s",
            'say "hi"',
            "007",
            "7",
            "1.0",
            "*",
            "",
            " ",
            " pad ",
        ),
        *("10:30", "a:b", "a.b", "2027-06", "back\\slash", "two\nlines", "Zürich", "None", "True", "-1"),
    ]
) | st.text(max_size=4)
NUMBERS = st.floats(1, 100).map(lambda number: round(number, 2))


@st.composite
def indexes(draw, most=4):
    count = draw(st.integers(1, most))

    def some(labels):
        return draw(st.lists(labels, min_size=count, max_size=count, unique=True))

    makers = [
        lambda: pd.Index(some(TEXTS)),
        lambda: pd.Index(some(st.integers(-3, 3000))),
        lambda: pd.Index(some(st.sampled_from([0.1, 2.5, 1e-7, 3.0, -4.0]))),
        lambda: pd.Index(some(st.sampled_from(["1", 1, "2", 2, 2.5, date(2027, 1, 31), None])), dtype=object),
        lambda: pd.CategoricalIndex(some(TEXTS)),
        lambda: pd.period_range("2027-11", periods=count, freq=draw(st.sampled_from("MQYWD"))),
        lambda: pd.date_range("2027-01-31", periods=count, freq=draw(st.sampled_from(["D", "MS", "12h"]))),
        lambda: pd.date_range("2027-03-28", periods=count, freq="h", tz="Europe/Lisbon"),
        lambda: pd.interval_range(0, count),
        lambda: pd.MultiIndex.from_tuples(some(st.tuples(TEXTS, st.integers(2023, 2024)))),
    ]
    return draw(st.sampled_from(makers))()


@st.composite
def containers(draw):
    """A value that holds numbers only."""
    rows = draw(indexes())

    def numbers(count):
        return draw(st.lists(NUMBERS, min_size=count, max_size=count))

    def frame():
        columns = draw(indexes(most=2))
        return pd.DataFrame(np.reshape(numbers(len(rows) * len(columns)), (len(rows), -1)), rows, columns)

    makers = [
        lambda: pd.Series(numbers(len(rows)), rows),
        frame,
        lambda: dict(zip(rows.tolist(), numbers(len(rows)), strict=True)),
        lambda: {label: {draw(TEXTS): numbers(2)} for label in rows.tolist()},
        lambda: {draw(TEXTS): pd.Series(numbers(len(rows)), rows)},
        lambda: numbers(3),
        lambda: np.reshape(numbers(4), draw(st.sampled_from([(4,), (2, 2)]))),
    ]
    return draw(st.sampled_from(makers))()


@st.composite
def tables(draw):
    """A frame of numbers, and the columns of its key."""
    keys = draw(st.lists(st.tuples(TEXTS.filter(str.strip), st.integers(2023, 2024)), min_size=1, max_size=4))
    key = draw(st.sampled_from([["sku"], ["sku", "year"]]))
    frame = pd.DataFrame(keys, columns=["sku", "year"])[key].drop_duplicates()
    for column in draw(st.lists(TEXTS, min_size=1, max_size=2, unique=True)):
        frame[column] = draw(st.lists(NUMBERS, min_size=len(frame), max_size=len(frame)))
    return frame.reset_index(drop=True), key


def numbers_in(value):
    """Each number, in the order in which addresses list them. It shares no code with the package."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [number for item in value for number in numbers_in(item)]
    if isinstance(value, pd.DataFrame):
        value = value.select_dtypes(float)
    return np.ravel(value).tolist()
