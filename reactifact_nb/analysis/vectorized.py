"""Runs a formula that is declared `vectorized` on arrays, and checks that against single runs."""

from __future__ import annotations

from collections.abc import Sequence
from math import isclose
from random import Random
from typing import Any

import numpy as np

from ..model.formulas import Formula
from ..values.sealed import lent
from .point_columns import Column, Source

_RANDOM_CHECKS = 4
_TOLERANCE = 1e-9


class NotVectorized(Exception):
    """A formula's claim is false. The arguments are its name and a message."""


def refute(name: str, reason: str) -> NotVectorized:
    return NotVectorized(name, f"{name!r} is declared vectorized, but {reason}. It ran point by point.")


def on_arrays(
    name: str, rule: Formula, arguments: Sequence[Source], count: int
) -> tuple[Column | None, str | None]:
    """The results, or None if these points need single runs; and the exception, if arrays raised one."""
    columns = [each for each in arguments if isinstance(each, Column)]
    if not columns or any(column.array is None for column in columns):
        return None, None
    try:
        result = _call(rule, arguments)
    except FloatingPointError:
        return None, None  # single runs tell which points raise, and which give inf or NaN
    except Exception as error:
        return None, f"{type(error).__name__}: {error}"
    if result.shape != (count,):
        raise refute(name, f"it turns {count} values into the shape {result.shape}")
    if result.dtype not in (np.float64, np.int64, np.bool_):
        return None, None
    has_integers = any(column.array.dtype == np.int64 for column in columns)
    if has_integers and _overflows(rule, arguments, result):
        return None, None
    made = Column(result)
    # The extremes also put the bounds in its annotations to the test, which arrays skip.
    rows = {row for column in (*columns, made) for row in column.extremes}
    for row in sorted(rows.union(Random(count).choices(range(count), k=_RANDOM_CHECKS))):
        point = [each.at(row) if isinstance(each, Column) else lent(each.stored) for each in arguments]
        try:
            single = rule.call(*point)
            agrees = _close(single, made.at(row))
        except Exception:
            return None, None
        if not agrees:
            raise refute(name, f"where a single run gives {single!r}, arrays give {made.at(row)!r}")
    return made, None


def _call(rule: Formula, arguments: Sequence[Source], as_floats: bool = False) -> Any:
    def given(each: Source, writable: bool) -> Any:
        if not isinstance(each, Column):
            return lent(each.stored)
        dtype = np.float64 if as_floats and each.array.dtype == np.int64 else each.array.dtype
        array = each.array.astype(dtype, copy=writable).view()
        array.flags.writeable = writable
        return array

    with np.errstate(all="raise", under="ignore"):
        try:
            return np.asarray(rule.function(*(given(each, False) for each in arguments)))
        except ValueError:
            # It may have written to an argument, as `x *= 2` does, which is harmless on a number.
            return np.asarray(rule.function(*(given(each, True) for each in arguments)))


def _overflows(rule: Formula, arguments: Sequence[Source], result: Any) -> bool:
    """NumPy's integers wrap round in silence, and floats do not."""
    try:
        return not np.allclose(result, _call(rule, arguments, as_floats=True), _TOLERANCE, 0, equal_nan=True)
    except Exception:
        return True


def _close(single: Any, vector: Any) -> bool:
    if single != single:
        return bool(vector != vector)
    return isclose(single, vector, rel_tol=_TOLERANCE, abs_tol=1e-15)
