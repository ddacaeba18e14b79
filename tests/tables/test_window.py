"""What the grid shows, and where its edits land."""

import pandas as pd
import pytest

from reactifact_nb import InvalidValue, Workbench
from reactifact_nb.tables.grid.sorted_view import cell_text
from reactifact_nb.tables.grid.window import Window

FRAME = pd.DataFrame(
    {
        "sku": ["007", "b", "C"],
        "price": [9.5, None, 1.0],
        "since": pd.to_datetime(["2024-01-31", "2024-03-04", "2023-05-06"]),
    }
)


class Grid:
    def __init__(self, search="", sort=None, descending=False):
        self.table, self.window = Workbench().table("t", FRAME, key="sku"), Window()
        self.window.show(FRAME, 0, search, sort, descending)

    def edit(self, make):
        self.window.follow(self.table.change(make), 0)

    def paste(self, row, column, text):
        self.edit(
            lambda editor: self.window.pasting(editor, range(row, row + 1), range(column, column + 1), text)
        )

    @property
    def rows(self):
        return [row["cells"] for row in self.window.page(self.table.frame, 0, 10, ())["rows"]]


@pytest.mark.parametrize(
    ("arrangement", "skus"),
    [
        ({"sort": 1}, ["C", "007", "b"]),
        ({"sort": 0, "descending": True}, ["C", "b", "007"]),
        ({"search": "c"}, ["C"]),
        ({"search": "9.5"}, ["007"]),
        ({"search": "Price <= 1"}, ["C"]),
        ({"search": "since > 2024-01-01", "sort": 2, "descending": True}, ["b", "007"]),
        ({"search": "sku: 0"}, ["007"]),
        ({"search": ".*"}, []),
    ],
)
def test_rows_are_sorted_and_filtered(arrangement, skus):
    assert [row[0] for row in Grid(**arrangement).rows] == skus


def test_a_filter_that_makes_no_sense_says_so():
    grid = Grid("price > cheap")
    assert len(grid.rows) == 3
    assert "'cheap' is not a number" in grid.window.problem


def test_edits_land_in_the_rows_on_the_screen_which_stay_in_place():
    grid = Grid(sort=1)
    grid.paste(0, 1, '"$1,200.50"\t31.12.2024\r\n')
    grid.edit(lambda editor: editor.patch(dropped=grid.window.positions(range(1, 2))))
    grid.paste(1, 0, "b\t2\n'=1+1\t3\n")
    assert grid.rows == [["C", "1200.5", "2024-12-31"], ["b", "2", "2024-03-04"], ["=1+1", "3", ""]]
    assert grid.table.frame["sku"].tolist() == ["b", "C", "=1+1"]


@pytest.mark.parametrize(
    ("column", "text", "message"),
    [
        (1, "1,234", "could be 1234 or 1.234. Write it as 1234.5"),
        (2, "03/04/2024", "Write it as 2024-01-31"),
        (1, "1\nmany", "'many' is not a number"),
        (2, "a\tb", "2 columns wide"),
        (0, "b", "already has a row"),
        (0, "x\t" * 200_001, "up to 200,000 cells"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_paste_that_does_not_fit_changes_nothing(column, text, message):
    grid = Grid()
    with pytest.raises(InvalidValue, match=message):
        grid.paste(0, column, text)
    assert grid.table.frame.equals(FRAME)


def test_cells_are_spelled_without_noise():
    cells = [0.1 + 0.2, 8e-7, 10.0, 2**60, float("nan"), float("inf"), pd.NA, True]
    assert list(map(cell_text, cells)) == ["0.3", "0.0000008", "10", str(2**60), "", "inf", "", "True"]


@pytest.mark.parametrize(
    ("text", "row"), [("abc", "row 'b'"), ("1\nabc", "row '007'"), ("1\n2\n3\nabc", "new row")]
)
def test_a_text_that_cannot_be_read_is_named_by_its_row(text, row):
    with pytest.raises(InvalidValue, match=f"{row}, column 'price': 'abc' is not a number"):
        Grid(sort=2, descending=True).paste(0, 1, text)
