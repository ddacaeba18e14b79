"""Read a file as people save it into the table that a clean file would give."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from ...errors import InvalidValue
from ..frames.column_names import column_named, fold
from . import assumptions, layout
from .cells import Cells, Kind
from .column_types import is_text_as_key, typed_columns
from .footers import footer_length
from .read_options import MAX_BYTES, ReadOptions, check_limit
from .totals import adds_up, refuse_subtotals

_DELIMITED = {".csv", ".tsv", ".tab", ".txt"}
_WORKBOOKS = {".xlsx", ".xlsm"}
_PARQUET = {".parquet", ".pq"}


@dataclass(frozen=True)
class Loaded:
    """A frame, with what an error needs to point at one of its rows in the source."""

    frame: pd.DataFrame
    origin: str
    rows: pd.Index
    skipped: Mapping[int, str] = field(default_factory=dict)
    """The first filled cell of each row that `skip` left out."""

    def place(self, position: int) -> str:
        """Name a row for a message."""
        return f"{self.origin}, row {self.rows[position]}"


def file_content(path: Path) -> bytes:
    """Read a file once, so that its hash and its table are of the same content."""
    if path.suffix.lower() not in _DELIMITED | _WORKBOOKS | _PARQUET:
        raise InvalidValue(
            f"{path.name} is not a .csv, .tsv, .xlsx or .parquet file. "
            "Save it as one, or read it yourself and pass the DataFrame."
        )
    try:
        if not path.is_file():
            raise InvalidValue(f"There is no file {str(path)!r}.")
        check_limit(path.name, path.stat().st_size, MAX_BYTES, "bytes")
        return path.read_bytes()
    except OSError as error:
        raise InvalidValue(f"Can't read {str(path)!r}: {error.strerror or error}.") from error


def read_table(
    name: str,
    data: bytes,
    options: ReadOptions,
    kinds: Mapping[str, Kind] | None = None,
    expected: Collection[str] = (),
    key: Collection[str] = (),
) -> Loaded:
    """Read the content of the file `name`.

    `kinds` gives the columns whose types are declared, and `expected` those that must be there.
    The `key` columns name the rows.
    """
    suffix = Path(name).suffix.lower()
    if not data:
        raise InvalidValue(f"{name} is empty.")
    if suffix in _PARQUET:
        from .parquet import read_parquet

        frame = read_parquet(name, data)
        return Loaded(frame, name, pd.RangeIndex(1, len(frame) + 1))
    if suffix in _WORKBOOKS:
        from .workbook import read_workbook

        return _typed(read_workbook(name, data, options, expected), options, kinds or {}, key)
    from .delimited import read_delimited

    return _typed(read_delimited(name, data, options, expected), options, kinds or {}, key)


def read_texts(texts: Sequence[str], kind: Kind | None, point: bool) -> list[Any]:
    """Read what a person typed or pasted into one column. With `point`, 1.200 is surely not 1,200."""
    text = layout.composed(pa.array([one.strip() or None for one in texts], pa.large_string()))
    cells = Cells("", "", text, pd.RangeIndex(len(texts)))
    values: list[Any] = typed_columns([cells], [kind], ReadOptions(), point)[0].to_pylist()
    return values


def _typed(
    sheet: layout.Sheet, options: ReadOptions, kinds: Mapping[str, Kind], key: Collection[str]
) -> Loaded:
    whole = layout.columns_of(sheet, options)
    columns, totals = layout.split_footer(whole, options)
    names = [cells.name for cells in columns]
    declared = {fold(name): kind for name, kind in kinds.items()}
    undeclared_key = set(map(fold, key)).difference(declared)
    for cells in columns:
        if fold(cells.name) in undeclared_key and is_text_as_key(cells.text):
            declared[fold(cells.name)] = "text"
    for name in options.text:
        declared[fold(column_named(name, names, sheet.origin))] = "text"
    arrays = typed_columns(columns, [declared.get(fold(n)) for n in names], options, sheet.point)
    if options.footer != 0:
        if count := footer_length(columns, arrays):
            raise layout.refuse_footer(whole, "a row of totals", count + len(whole[0].rows) - len(arrays[0]))
        refuse_subtotals(columns, arrays)
    if totals and not adds_up(totals, arrays):
        raise layout.refuse_footer(whole, "a row of totals")
    if options.footer is None and len(whole[0].rows):
        assumptions.tell_of_last_row(whole, arrays)
    for cells, array in zip(columns, arrays, strict=True):
        if fold(cells.name) not in declared:
            assumptions.tell_of_column(cells, array, options)
    frame = pa.table(arrays, names=names).to_pandas()
    for name, array in zip(names, arrays, strict=True):
        if pa.types.is_boolean(array.type) and array.null_count:
            frame[name] = frame[name].astype("boolean")
    return Loaded(frame, sheet.origin, columns[0].rows, layout.skipped_labels(sheet, options))
