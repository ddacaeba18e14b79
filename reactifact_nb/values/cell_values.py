"""A value as its column stores it."""

import datetime
import numbers
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_scalar

from ..errors import listed
from .formatting import LARGEST_EXACT_FLOAT

Column: TypeAlias = Callable[[], pd.Series]  # asked for only if the dtype may have to change
Fitted: TypeAlias = tuple[Any, str | None]

_NUMPY_SCALARS = np.number, np.bool_


def plain(value: Any) -> Any:
    """Return a cell as a Python value. Every kind of missing value is None."""
    if isinstance(value, _NUMPY_SCALARS):
        value = value.item()
    if isinstance(value, float):
        return value if value == value else None
    return None if value is pd.NA or value is pd.NaT else value


def fitted(value: Any, dtype: Any, column: Column, free: bool) -> Fitted:
    """Return a value as its column stores it, and the dtype that the column needs, if another.

    A column is `free` until an earlier value of the same edit has changed its dtype.
    """
    if isinstance(value, str) and isinstance(dtype, pd.StringDtype):
        return value.encode().decode(), None  # a plain str, and one that Arrow can hold
    if not is_scalar(value):
        raise TypeError("a cell takes a single value")
    if value is None:
        if not isinstance(dtype, np.dtype) or dtype.kind not in "iub":
            return None, None
        return None, "boolean" if dtype.kind == "b" else "float64" if _fits_float(column()) else "Int64"
    if dtype.kind in "iuf":
        return _fitted_number(value, dtype, column, free)
    if pd.api.types.is_object_dtype(dtype):
        return value, None
    if dtype.kind == "M":
        return _fitted_date(value, dtype), None
    if isinstance(dtype, pd.CategoricalDtype):
        if value not in dtype.categories:
            raise ValueError(f"the column's categories are {listed(dtype.categories)}")
    elif dtype.kind == "b" and not isinstance(value, bool):
        raise TypeError("the column holds True or False")
    elif pd.api.types.is_string_dtype(dtype) and not isinstance(value, str):
        raise TypeError("the column holds text")
    return plain(pd.Series([value], dtype=dtype).iat[0]), None


def _fitted_number(value: Any, dtype: Any, column: Column, free: bool) -> Fitted:
    if isinstance(value, bool) or not isinstance(value, (int, float, numbers.Real, Decimal)):
        if isinstance(value, str) and free and column().isna().all():  # nothing said what it holds
            return value.encode().decode(), "str"
        raise TypeError("the column holds numbers")
    if dtype.kind == "f":
        return float(value) if dtype == np.float64 else plain(pd.array([float(value)], dtype=dtype)[0]), None
    if float(value).is_integer():
        limits = np.iinfo(getattr(dtype, "numpy_dtype", dtype))
        if not limits.min <= int(value) <= limits.max:  # type: ignore[arg-type]
            raise OverflowError(f"the column holds {dtype}, from {limits.min:,} to {limits.max:,}")
        return int(value), None  # type: ignore[arg-type]
    if not _fits_float(column()):
        raise ValueError("the column holds whole numbers that are too large to become fractions")
    return float(value), "float64"


def _fitted_date(value: Any, dtype: Any) -> pd.Timestamp:
    if isinstance(value, str):
        try:
            value = datetime.datetime.fromisoformat(value)
        except ValueError:
            raise ValueError("write a date as 2024-01-31") from None
    if not isinstance(value, datetime.date | np.datetime64):
        raise TypeError("the column holds dates")
    moment, zone = pd.Timestamp(value), getattr(dtype, "tz", None)
    if moment.tz is not None and zone is None:
        raise ValueError("the column's times have no time zone")
    moment = moment.tz_convert(zone) if moment.tz else moment.tz_localize(zone)
    fitted: pd.Timestamp = pd.array([moment], dtype=dtype)[0]
    return fitted


def _fits_float(column: pd.Series) -> bool:
    return not (column.abs() > LARGEST_EXACT_FLOAT).any()
