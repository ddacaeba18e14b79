"""Each column of a comparison holds that branch's own values."""

import io

import pandas as pd
import pytest
from pydantic import BaseModel

from reactifact_nb import ReactifactError, Workbench


def priced(key="sku", **columns):
    wb = Workbench()
    wb.table("prices", pd.DataFrame({"sku": ["A1", "A2"], "price": [1.0, 2.0], **columns}), key=key)
    return wb


def test_a_deleted_row_has_no_price_and_an_edited_row_has_its_own():
    wb = priced()
    wb.scenario("gone").table("prices").delete("A2")
    wb.scenario("dear").table("prices")["A2", "price"] = 9.0
    wb.scenario("same")
    report = wb.compare(deltas=True)
    assert report.loc["prices[A2].price"].tolist()[:6] == [2, None, 9, 2, None, None]
    assert [row and row["price"] for row in report.loc["prices[A2]"][:4]] == [2, None, 9, 2]
    saved = pd.read_csv(io.StringIO(report.to_csv()), index_col=0)
    assert saved.loc["prices[A2].price"].isna()[:3].tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("key", "row", "id"),
    [
        (None, 1, "1"),
        (["sku", "year"], ("A2", 2025), "A2,2025"),
        ("day", pd.Timestamp("2025-01-02"), "2025-01-02"),
    ],
)
def test_rows_are_found_by_any_kind_of_key(key, row, id):
    wb = priced(key, year=[2024, 2025], day=pd.date_range("2025-01-01", periods=2))
    wb.branch("gone").table("prices").delete(row)
    wb.branch("dear").table("prices")[row, "price"] = 9.0
    assert wb.compare().loc[f"prices[{id}].price"].tolist() == [2, None, 9]


def test_a_branch_without_the_column_or_the_table_borrows_nothing_from_main():
    wb = priced()
    wb.branch("dear").table("prices")["A2", "price"] = 9.0
    wb.branch("narrow")["prices"] = wb["prices"][["sku"]]
    del wb.branch("none")["prices"]
    wb.branch("more").table("prices").add({"sku": "A3", "price": 3.0})
    report = wb.compare()
    assert report.loc["prices[A2].price"].tolist() == [2, 9, None, None, 2]
    assert report.loc["prices[A3]"].tolist() == [None] * 4 + [{"sku": "A3", "price": 3}]


def test_a_table_with_too_many_changes_to_list_still_shows_its_own_cell():
    wb = Workbench()
    wb.table("prices", pd.DataFrame({"price": [1.0] * 20_001}))
    wb.branch("one").table("prices")[5, "price"] = 9.0
    wb.branch("all")["prices"] = wb["prices"] * 2
    assert wb.compare().loc["prices[5].price"].tolist() == [1, 9, 2]


class Office(BaseModel):
    rent: int


class Plan(BaseModel):
    office: Office | None


def test_a_field_of_a_model_that_a_branch_lacks_is_empty():
    wb = Workbench()
    wb.input("plan", Plan(office=Office(rent=10)))
    wb.scenario("remote", plan=Plan(office=None))
    wb.scenario("dear", plan=Plan(office=Office(rent=30)))
    report = wb.compare()
    assert report.loc["plan.office.rent"].tolist() == [10, None, 30]
    assert report.loc["plan.office"].tolist() == [Office(rent=10), None, Office(rent=30)]


@pytest.mark.parametrize(
    "call",
    [
        lambda mine, yours: mine.diff(yours),
        lambda mine, yours: mine.diff(0, yours),
        lambda mine, yours: mine.compare(yours),
        lambda mine, yours: mine.merge(yours),
        lambda mine, yours: mine.delete_branch(yours.branch("draft")),
        lambda mine, yours: mine.explain("y", yours.at(yours.head)),
        lambda mine, yours: mine.explain("y", mine, base=yours),
    ],
)
def test_a_branch_of_another_workbench_is_refused(call):
    mine, yours = Workbench(), Workbench()
    for wb, x in ((mine, 1), (yours, 2)):
        wb.input("x", x)
        wb.formula("y", lambda x: x)
    with pytest.raises(ReactifactError, match=r"(another|this) workbench"):
        call(mine, yours)
