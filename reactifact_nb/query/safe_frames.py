"""A DataFrame that shows tables in its cells by size, and whose text stays text in a spreadsheet."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Number
from typing import Any

import pandas as pd

from ..redaction import masker
from ..values.formatting import format_value
from .sheet_formats import format_sheet

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Report(pd.DataFrame):
    """`to_csv` and `to_excel` never write a secret, nor a cell that a spreadsheet would run as a formula."""

    @property
    def _constructor(self) -> type[Report]:
        return Report

    def to_string(self, *args: Any, **kwargs: Any) -> Any:
        return self._summarised().to_string(*args, **kwargs)

    def to_html(self, *args: Any, **kwargs: Any) -> Any:
        return self._summarised().to_html(*args, **kwargs)

    def _repr_html_(self) -> Any:
        return self._summarised()._repr_html_()  # type: ignore[operator]

    def _summarised(self) -> pd.DataFrame:
        return self._public(_by_size)

    def _public(self, worded: Callable[[Any], Any] = lambda cell: cell) -> pd.DataFrame:
        """A plain frame without secrets. Only a cell that holds one turns into text."""
        secrets = masker()

        def hidden(cell: Any) -> Any:
            if cell is None or isinstance(cell, Number):
                return cell
            return secrets.data(text) if secrets.finds(text := str(cell)) else cell

        plain = pd.DataFrame(self).rename(index=hidden, columns=hidden)
        for at, (_, column) in enumerate(self.items()):
            if column.dtype.kind in "OU":
                cells = pd.Series([hidden(worded(cell)) for cell in column], plain.index, object)
                plain.isetitem(at, cells)  # type: ignore[arg-type]
        return plain

    def _for_file(self) -> Report:
        return self

    def _unit(self, row: Any, column: Any) -> str | None:
        """The unit of a cell, which decides its format in a workbook."""
        unit: str | None = self.attrs.get("unit")
        return unit

    def to_csv(self, *args: Any, **kwargs: Any) -> Any:
        """CSV has no types, so such text gets the leading apostrophe that spreadsheets use to mark text."""
        plain = self._for_file()._public().astype(object).map(_as_text)
        return plain.rename(index=_as_text, columns=_as_text).to_csv(*args, **kwargs)

    def to_excel(self, excel_writer: Any, *, sheet_name: str = "Sheet1", **kwargs: Any) -> None:  # type: ignore[misc]
        if not isinstance(excel_writer, pd.ExcelWriter):
            kwargs.pop("engine", None)
            with pd.ExcelWriter(excel_writer, engine="openpyxl") as writer:
                return self.to_excel(writer, sheet_name=sheet_name, **kwargs)
        if excel_writer.engine != "openpyxl":
            raise ValueError(
                'To keep text from becoming formulas, use pd.ExcelWriter(path, engine="openpyxl").'
            )
        report = self._for_file()
        plain = report._public().astype(object).map(_for_sheet).rename(index=_for_sheet, columns=_for_sheet)
        plain.to_excel(excel_writer, sheet_name=sheet_name, **kwargs)
        sheet = excel_writer.sheets[sheet_name]
        for row in sheet.iter_rows():
            for cell in row:
                if cell.data_type == "f":
                    cell.data_type = "s"
        if not kwargs.keys() - {"freeze_panes", "na_rep"}:  # other options move the cells
            format_sheet(sheet, [[report._unit(row, column) for column in report] for row in report.index])
        return None


def _by_size(value: Any) -> Any:
    return format_value(value) if isinstance(value, pd.DataFrame | pd.Series) else value


def _as_text(value: Any) -> Any:
    if not isinstance(value, Number) and str(value).lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


def _for_sheet(value: Any) -> Any:
    """A workbook holds neither a time zone nor a period, such as a quarter, so those are written out."""
    if isinstance(value, pd.Period):
        return str(value)
    return value.isoformat() if getattr(value, "tzinfo", None) is not None else value
