"""A script that edits by address gives the same table each time that it runs on its file."""

from contextlib import closing

import pandas as pd
import pytest

from reactifact_nb import UnknownArtifact, Workbench


def add_after_a_range(wb, rows):
    wb["rows[*].price"] = 110
    rows.add({"name": "APAC", "price": 5})


def reuse_a_key(wb, rows):
    wb["rows[EU].price"] = 110
    rows["EU", "name"] = "Europe"
    rows.add({"name": "EU", "price": 5})


def reuse_a_key_by_handle(wb, rows):
    rows["EU", "price"] = 110
    rows["EU", "name"] = "Europe"
    rows.add({"name": "EU", "price": 5})


def rename(wb, rows):
    wb["rows[EU].price"] = 110
    wb["rows[EU].name"] = "Europe"


def delete(wb, rows):
    wb["rows[EU].price"] = 110
    rows.delete("EU")


def run(script, path, names):
    with closing(Workbench(path)) as wb:
        script(wb, wb.table("rows", pd.DataFrame({"name": names, "price": 100.0}), key="name"))
        return wb.head, wb["rows[*].price"].to_dict()


@pytest.mark.parametrize("others", [1, 150])
@pytest.mark.parametrize("script", [add_after_a_range, reuse_a_key, reuse_a_key_by_handle, rename, delete])
def test_a_second_run_changes_nothing(tmp_path, script, others):
    names = ["EU", *(f"other {at}" for at in range(others))]
    runs = [run(script, tmp_path / "model.rfx", names) for _ in range(3)]
    assert runs[1] == runs[2] == runs[0]


def test_a_range_covers_a_row_that_the_source_has_gained(tmp_path):
    run(add_after_a_range, tmp_path / "model.rfx", ["EU"])
    _, prices = run(add_after_a_range, tmp_path / "model.rfx", ["EU", "US"])
    assert prices == {"EU": 110, "US": 110, "APAC": 5}


def test_a_row_that_the_source_has_lost_is_named(tmp_path):
    def script(wb, rows):
        wb["rows[EU].price"] = 100

    run(script, tmp_path / "model.rfx", ["EU", "US"])
    with pytest.raises(UnknownArtifact, match="EU"):
        run(script, tmp_path / "model.rfx", ["US"])
