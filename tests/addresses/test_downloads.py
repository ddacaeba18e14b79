"""A download has a cell for each value."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pydantic import BaseModel, Field

from reactifact_nb import Workbench

MONTHS = pd.period_range("2027-01", periods=72, freq="M")


class Service(BaseModel):
    name: str
    growth: float = Field(json_schema_extra={"unit": "%"})


@pytest.fixture
def wb():
    wb = Workbench()
    wb.input("burn", 1000.0, unit="$/month")
    wb.table("services", pd.DataFrame({"name": ["=a", "b, c"], "growth": [0.02, 0.5]}), Service, key="name")
    wb.formula("cash", lambda burn: pd.Series(5.7e6 - burn * np.arange(72), MONTHS) / (burn > 0), unit="$")
    wb.formula("runway", lambda burn: [5.7e6 / burn])
    wb.scenario("bear", **{"burn": 2000.0, "services[=a].growth": 0.01})
    return wb


@pytest.mark.parametrize(("write", "read"), [("to_csv", pd.read_csv), ("to_excel", pd.read_excel)])
def test_each_row_is_an_address_that_reads_back_its_value(wb, write, read):
    content = io.BytesIO()
    getattr(wb.compare(deltas=True), write)(content)
    content.seek(0)
    table = read(content, index_col=0).drop(["services[=a].name", 'services["b, c"].name']).astype(float)
    assert len(table) == 1 + 2 + 72 + 1
    for branch in wb.branches.values():
        assert table[branch.name].tolist() == [branch[address] for address in table.index]
    assert table.loc["cash[2032-12]", "bear Δ"] == -71_000


def test_a_workbook_has_formats_and_widths(wb, tmp_path):
    wb.scenario("broke", burn=0.0)
    wb.compare(deltas=True).to_excel(tmp_path / "compare.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "compare.xlsx").active
    rows = {row[0].value: row[1:] for row in sheet.iter_rows()}
    assert rows["cash[2027-01]"][0].number_format == "\\$#,##0.00"
    assert [rows[f"services[{name}].growth"][0].number_format for name in ("=a", '"b, c"')] == ["0.0#%"] * 2
    assert (rows["burn"][4].value, rows["burn"][4].number_format) == (100, '0.0#"%"')
    assert rows["services[=a].name"][0].data_type == "s"
    assert rows["runway[0]"][2].value == "<failed>"
    assert sheet.column_dimensions["A"].width > len('services["b, c"].growth')
    assert sheet.column_dimensions["B"].width > len("$5,700,000.00")


def test_a_difference_is_written_by_part_too(wb):
    table = pd.read_csv(io.StringIO(wb.diff("main", "bear").to_csv()), index_col=0)
    assert table.loc["cash[2027-02]"].tolist() == ["result", "changed", 5_699_000, 5_698_000]


def test_a_huge_value_is_written_as_its_size():
    wb = Workbench()
    wb.input("draws", pd.Series(np.zeros(60_000)))
    wb.scenario("one", **{"draws[7]": 1.0})
    assert wb.compare().to_csv().splitlines()[1:] == [
        'draws,"60,000 values","60,000 values"',
        "draws[7],0.0,1.0",
    ]


def test_a_month_is_written_as_a_month(wb):
    content = io.BytesIO()
    wb.compare(of="cash").to_excel(content)
    assert "2027-01" in [cell.value for cell in openpyxl.load_workbook(content).active["A"]]
