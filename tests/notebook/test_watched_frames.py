"""A watched frame is looked at after the cells that can get at it, and after no others."""

import pandas as pd
import pytest

from tests.notebook.pages import Page

MODEL = """
import functools, threading, types, numpy as np
df = pd.DataFrame({'n': [1.0, 2.0], 's': ['a', 'b'], 'k': pd.array([1, 2]), 'c': pd.Categorical(['a', 'b'])})
other, numbers = df.copy(), np.zeros(3)
wb.watch('df')
wb.formula('text', lambda df: df.to_csv() + repr(df.c.dtype.categories))
def double(x): return 2 * x
"""
TEXT = "df.to_csv() + repr(df.c.dtype.categories)"


@pytest.fixture
def model(shell):
    page = Page(shell, file=False)
    page.write(open=page.open, model=MODEL)
    page.scratch("seen = []; wb.subscribe(seen.append)")
    return page


@pytest.mark.parametrize(
    "cell", ["pass", "x = double(np.sqrt(2))", "numbers[0] = 1", "same = wb", "other.loc[0, 'n'] = 5"]
)
def test_an_unrelated_cell_looks_at_no_column(model, monkeypatch, cell):
    looked, items = [], pd.DataFrame.items
    monkeypatch.setattr(pd.DataFrame, "items", lambda frame: looked.append(frame) or items(frame))
    model.scratch(cell)
    assert not any(frame is model.value("df") for frame in looked)


@pytest.mark.parametrize(
    ("before", "write"),
    [
        ("alias = df", "alias.loc[0, 'n'] = 9"),
        ("held = {'frames': [df]}", "held['frames'][0]['new'] = 9"),
        ("held = [df, *map(str, range(1000))]", "held[0].loc[0, 'n'] = 9"),
        ("held = types.SimpleNamespace(frame=df)", "held.frame.loc[0, 'n'] = 9"),
        ("def bump(): df.loc[0, 'n'] = 9\ndef outer(): bump()", "outer()"),
        ("def bump(frame=df): frame.loc[0, 'n'] = 9", "bump()"),
        ("class Tool:\n    def bump(self): df.loc[0, 'n'] = 9\ntool = Tool()", "tool.bump()"),
        ("add = functools.partial(df.insert, 0)", "add('new', 9)"),
        ("cells = df.loc", "cells[0, 'n'] = 9"),
        ("steps = (df.insert(0, name, 9) for name in ['new'])", "next(steps)"),
        ("pass", "globals()['df'].loc[0, 'n'] = 9"),
        ("pass", "%time df.loc[0, 'n'] = 9"),
        ("pass", "df.n.array[0] = 9"),
        ("pass", "df.s.array[0] = 'z'"),
        ("pass", "df.k.values[0] = 9"),
        ("pass", "df.c.values[0] = 'b'"),
        ("pass", "df['c'] = df.c.cat.rename_categories(['x', 'y'])"),
        ("pass", "df['c'] = df.c.cat.add_categories(['z'])"),
        ("pass", "df.c.cat.categories.name = 'kind'"),
        (
            "df['c'] = pd.Categorical([1, 2]); wb['text']; seen.clear()",
            "np.asarray(df.c.cat.categories)[0] = 0",
        ),
        ("column = df['n']", "column.array[0] = 9"),
        ("cells = df.k.array", "cells[0] = 9"),
        ("cells = np.asarray(df.n.array)[1:]", "cells[0] = 9"),
        ("def bump(): df.n.array[0] = 9", "bump()"),
    ],
)
def test_a_write_by_any_way_is_committed_as_its_cell_ends_and_leaves_history_alone(model, before, write):
    model.scratch(before)
    old = model.value(TEXT)
    model.scratch(write)
    assert len(model.value("seen")) == 1
    assert model.value("wb['text']") == model.value(TEXT) != old
    model.scratch("wb.undo()")
    assert model.value("wb['text']") == model.value(TEXT) == old


def test_a_read_sees_a_raw_write_of_its_own_statement(model):
    model.scratch("got = []\nfor n in (7, 8):\n    df.n.array[0] = n\n    got.append(wb['df'].n[0])")
    assert model.value("got") == [7, 8]


def test_a_read_sees_what_a_callback_wrote_between_cells(model):
    model.by_hand("df.insert(0, 'new', 9)")
    model.scratch("pass")
    model.scratch("text = wb['text']")
    assert model.value("text") == model.value(TEXT)
