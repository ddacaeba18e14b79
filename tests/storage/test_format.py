"""A file that an earlier run wrote in format 1 stays readable, and is what the manual says."""

import json
import shutil
import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pydantic import BaseModel

from reactifact_nb import InvalidValue, Workbench
from tests.storage import sample
from tests.storage.reopening import reopened

SAMPLE = Path(__file__).with_name("format_1.rfx")


def test_the_sample_file_opens(path):
    wb = Workbench(shutil.copy(SAMPLE, path))
    assert list(wb.branches) == ["main", "rush", "draft"]
    assert (wb["hours"], wb["rate"], wb["plan"]) == (12, Decimal("50.10"), sample.Plan(tier=sample.Tier.GOLD))
    np.testing.assert_array_equal(wb["weights"], np.array([1, 2], "i1"), strict=True)
    assert wb["prices"].to_dict("list") == {"sku": ["a", "b"], "price": [1.5, 4.5]}
    assert (wb["reviewed"], wb["audit"]) == ([sample.Tier.BASIC, sample.Tier.GOLD], "audited")
    assert wb.branches["rush"]["per_hour"] == 2**80
    failure = wb.history().query("message == 'hours 10 → 0'").index[0]
    assert "division by zero" in str(wb.at(failure).artifact("per_hour").error)
    sample.declare(wb)
    assert (wb["cost"], wb["spend"], wb["verdict"], wb["approved"]) == (
        Decimal("601.20"),
        6,
        "GOLD plan",
        True,
    )
    assert (wb.branches["rush"]["cost"], wb.redo(), wb["hours"]) == (960, True, 13)


def test_sqlite_json_and_arrow_are_enough_to_read_a_file(wb, path):
    wb.input("weights", np.array([0.5, 1.5]))
    wb.close()
    assert [file.name for file in path.parent.iterdir()] == [path.name]
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (2,)
        rows = db.execute("SELECT checksum, entry, arrow FROM log ORDER BY number").fetchall()
    assert rows[1][0] == crc32(rows[1][1].encode() + rows[1][2], rows[0][0])
    assert [record[0] for record in json.loads(rows[1][1])["records"]] == [["rule", "weights"], "weights"]
    assert pa.ipc.open_stream(rows[1][2]).read_all().to_pydict() == {"values": [0.5, 1.5]}


class Price(BaseModel):
    sku: str
    price: float
    tier: sample.Tier = sample.Tier.BASIC


def test_a_thousand_cell_edits_add_less_than_twice_the_table(wb, path):
    frame = pd.DataFrame({"price": np.arange(100_000.0), "count": np.arange(100_000)})
    wb.table("prices", frame)
    wb = reopened(wb)
    table, size, start = wb.table("prices", frame), path.stat().st_size, wb.head
    for row in range(1000):
        table[row * 7, "price"] = -1.0
    wb = reopened(wb)
    assert path.stat().st_size - size < 2 * frame.memory_usage().sum()
    assert [(view["prices"]["price"] == -1).sum() for view in (wb, wb.at(start + 400))] == [1000, 400]


def test_a_typed_table_keeps_its_edits_when_its_file_changed_meanwhile(wb, tmp_path):
    source = tmp_path / "prices.csv"
    source.write_text("sku,price,tier\na,1,1\nb,2,1\n")
    wb.table("prices", source, row=Price, key="sku")["a", "price"] = 9
    wb.scenario("dear").table("prices")["b", "price"] = 20
    wb = reopened(wb)
    assert wb["prices"]["price"].tolist() == [9, 2]
    with pytest.raises(InvalidValue, match="Run the cell that declares it"):
        wb["prices"] = wb["prices"][:1]
    source.write_text("sku,price,tier\nc,3,2\na,1,1\nb,2,1\n")
    wb.table("prices", source, row=Price, key="sku")
    branches = reopened(wb).branches.values()
    prices = [branch["prices"].sort_values("sku")["price"].tolist() for branch in branches]
    assert prices == [[9, 2, 3], [9, 20, 3]]


def test_a_frame_input_can_be_edited_before_it_is_declared(wb):
    frame = pd.DataFrame({"price": [1.0, 2.0]})
    wb.input("prices", frame)
    wb = reopened(wb)
    wb["prices"] = frame * 2
    wb.input("prices", frame)
    assert reopened(wb)["prices"]["price"].tolist() == [2, 4]


def test_a_scenario_of_format_1_still_knows_what_it_has_merged(tmp_path):
    """Release 0.1.0 merged the draft's 12 hours into the scenario, which then went on to 15."""
    wb = Workbench(shutil.copy(Path(__file__).with_name("merged_1.rfx"), tmp_path))
    wb["rate"] = 60
    rush = wb.scenario("rush")
    rush.merge("draft")
    assert (rush["hours"], rush["rate"]) == (15, 60)
    wb.close()
