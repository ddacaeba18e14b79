"""The stored forms of NumPy and pandas values.

A frame is stored column by column, with its dtypes spelled out, because Arrow's own conversion of a frame
is not exact: it changes labels that are no text, mixed columns, and NaN beside None.
"""

from __future__ import annotations

from typing import Any, Final

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from pandas.tseries.frequencies import to_offset

from ..redaction import masker
from .forms import Arrow, Form, Unstorable


def _stream(column: Any) -> Arrow:
    table, sink = pa.table({"values": column}), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table.combine_chunks() if table.nbytes < 2**30 else table)
    stream = memoryview(sink.getvalue())
    is_suspect = not pa.types.is_primitive(column.type) and masker().suspects(bytes(stream))
    return Arrow(stream, column.to_pylist() if is_suspect else ())


def _column(arrow: Arrow) -> Any:
    column = pa.ipc.open_stream(arrow.stream).read_all().column(0)
    column.validate(full=True)
    return column


def _array_parts(array: Any) -> list[Any]:
    dtype, flat = array.dtype, array.ravel()
    if dtype == np.dtype(object):
        return ["O", array.shape, flat.tolist()]
    if dtype.hasobject or not dtype.itemsize:
        raise Unstorable(f"an array of {dtype}")
    is_number = dtype.kind in "iuf" and dtype.isnative and dtype.itemsize <= 8
    kind = pa.from_numpy_dtype(dtype) if is_number else pa.binary(dtype.itemsize)
    cells = pa.Array.from_buffers(kind, flat.size, [None, pa.py_buffer(flat.view(np.uint8))])
    stream = _stream(cells)
    return [dtype_to_descr(dtype), array.shape, stream._replace(texts=flat) if dtype.kind in "UV" else stream]


def _array(description: Any, shape: tuple[int, ...], cells: Any) -> Any:
    if description == "O":
        return np.fromiter(cells, object, len(cells)).reshape(shape)
    dtype, column = descr_to_dtype(description), _column(cells)
    content = column.chunk(0).buffers()[1] if len(column) else b""
    return np.frombuffer(content, dtype, len(column)).reshape(shape).copy()


def _cells(holder: Any) -> Any:
    """The values of a series or an index, as an array of NumPy's or of pandas' own."""
    return holder.to_numpy() if isinstance(holder.dtype, np.dtype) else holder.array


def _frequency(offset: Any) -> str | None:
    if offset is not None and to_offset(offset.freqstr) != offset:
        raise Unstorable(f"an index with the frequency {offset!r}")
    return None if offset is None else str(offset.freqstr)


def _index(cells: Any, name: Any) -> Any:
    return pd.Index(cells, dtype=cells.dtype, name=name, tupleize_cols=False)


def _series(cells: Any, index: Any = None, name: Any = None, attrs: Any = ()) -> Any:
    series = pd.Series(cells, index, dtype=cells.dtype, name=name, copy=False)
    series.attrs = dict(attrs)
    return series


def _frame(index: Any, labels: Any, attrs: Any, *columns: Any) -> Any:
    frame = pd.DataFrame(dict(enumerate(map(_series, columns))), pd.RangeIndex(len(index)), copy=False)
    frame.index, frame.columns, frame.attrs = index, labels, attrs
    return frame


def _text(storage: Any, missing: Any, cells: Arrow) -> Any:
    return pd.StringDtype(storage, missing).__from_arrow__(_column(cells))  # type: ignore[attr-defined]


def _timestamp(utc: Any, zone: Any) -> Any:
    return pd.Timestamp(utc) if zone is None else pd.Timestamp(utc, tz="UTC").tz_convert(zone)


def _masked(tag: str, cls: Any) -> Form:
    return Form(tag, lambda a: [a.to_numpy(a.dtype.numpy_dtype, na_value=0), np.asarray(a.isna())], cls)


def _timed_index(tag: str, cls: Any) -> Form:
    return Form(
        tag,
        lambda index: [_cells(index), index.name, _frequency(index.freq)],
        lambda cells, name, frequency: cls(cells, name=name, freq=frequency),
    )


_SCALAR: Final = Form("numpy scalar", lambda scalar: [np.asarray(scalar)], lambda array: array[()])
_INDEX: Final = Form("index", lambda index: [_cells(index), index.name], _index)
_TEXT: Final = Form(
    "text column", lambda a: [a.dtype.storage, a.dtype.na_value, _stream(a.__arrow_array__())], _text
)
_FORMS: Final[dict[type, Form]] = {
    np.ndarray: Form("array", _array_parts, _array),
    pd.DataFrame: Form(
        "frame", lambda f: [f.index, f.columns, f.attrs, *(_cells(c) for _, c in f.items())], _frame
    ),
    pd.Series: Form("series", lambda s: [_cells(s), s.index, s.name, s.attrs], _series),
    **dict.fromkeys((pd.Index, pd.CategoricalIndex, pd.PeriodIndex, pd.IntervalIndex), _INDEX),
    pd.RangeIndex: Form(
        "range index",
        lambda index: [index.start, index.stop, index.step, index.name],
        lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
    ),
    pd.MultiIndex: Form(
        "multi-index",
        lambda index: [list(index.levels), list(map(np.asarray, index.codes)), list(index.names)],
        lambda levels, codes, names: pd.MultiIndex(levels, codes, names=names),
    ),
    pd.DatetimeIndex: _timed_index("datetime index", pd.DatetimeIndex),
    pd.TimedeltaIndex: _timed_index("timedelta index", pd.TimedeltaIndex),
    **dict.fromkeys((pd.arrays.ArrowStringArray, pd.arrays.StringArray), _TEXT),
    pd.arrays.ArrowExtensionArray: Form(
        "arrow column",
        lambda a: [_stream(a.__arrow_array__())],
        lambda cells: pd.arrays.ArrowExtensionArray(_column(cells)),
    ),
    pd.arrays.IntegerArray: _masked("integer column", pd.arrays.IntegerArray),
    pd.arrays.FloatingArray: _masked("float column", pd.arrays.FloatingArray),
    pd.arrays.BooleanArray: _masked("boolean column", pd.arrays.BooleanArray),
    pd.Categorical: Form(
        "category column", lambda a: [a.codes, a.categories, a.ordered], pd.Categorical.from_codes
    ),
    pd.arrays.DatetimeArray: Form(
        "datetime column",
        lambda a: [a.to_numpy(f"M8[{a.unit}]"), a.tz],
        lambda utc, zone: pd.DatetimeIndex(utc).tz_localize("UTC").tz_convert(zone).array,
    ),
    pd.arrays.PeriodArray: Form(
        "period column",
        lambda a: [a.asi8, a.freqstr],
        lambda ordinals, frequency: pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).array,
    ),
    pd.arrays.IntervalArray: Form(
        "interval column", lambda a: [a.left, a.right, a.closed], pd.arrays.IntervalArray.from_arrays
    ),
    type(pd.NA): Form("NA", lambda _: [], lambda: pd.NA),
    type(pd.NaT): Form("NaT", lambda _: [], lambda: pd.NaT),
    pd.Timestamp: Form("timestamp", lambda moment: [moment.asm8, moment.tz], _timestamp),
    pd.Timedelta: Form("duration", lambda span: [span.asm8], pd.Timedelta),
    pd.Period: Form(
        "period",
        lambda period: [period.ordinal, period.freqstr],
        lambda ordinal, frequency: pd.Period(ordinal=ordinal, freq=frequency),
    ),
    pd.Interval: Form("interval", lambda span: [span.left, span.right, span.closed], pd.Interval),
}
BY_TAG: Final = {form.tag: form for form in (*_FORMS.values(), _SCALAR)}


def form_of(value: Any) -> Form | None:
    return _SCALAR if isinstance(value, np.generic) else _FORMS.get(type(value))
