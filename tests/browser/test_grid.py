"""The grid in JupyterLab."""

import pytest
from playwright.sync_api import expect

MODEL = """
from pathlib import Path
from pydantic import BaseModel, Field
from reactifact_nb import Workbench

class Price(BaseModel):
    sku: str
    item: str = ""
    price: float = Field(ge=0)
    qty: int = 1

file = Path("grid-prices.csv")
file.write_text("sku,item,price,qty\\n007,Bolt,1.5,10\\n010,<b>Nut</b>,4,20\\n123,Washer,9,30\\n")
wb = Workbench()
wb.table("prices", file, row=Price, key="sku")
wb.input("hours", 10)
wb.formula("lines", lambda prices: prices.assign(cost=prices["price"] * prices["qty"]))
wb.formula("parts", lambda lines: lines["cost"].sum())
wb.formula("labor", lambda hours: hours * 50)
wb.formula("total", lambda parts, labor: parts + labor)
wb
"""
LARGE = """
import pandas as pd
from reactifact_nb import Workbench
wb = Workbench()
wb.table("bill", pd.DataFrame({"id": range(1_000_000), "cost": 1.5}), key="id")
wb
"""


class Grid:
    def __init__(self, notebook, name):
        self.notebook, self.panel, self.keyboard = notebook, notebook.output(0), notebook.page.keyboard
        self.status = self.panel.locator(".rfx-grid-foot")
        self.open(name)

    def open(self, name):
        self.node(name).click()
        self.rows = self.panel.get_by_role("grid", name=name).locator("[role=row]:has([role=gridcell])")
        expect(self.rows.first).to_be_visible()

    def node(self, name):
        return self.panel.locator(f'[data-artifact="{name}"]')

    def cell(self, row, column):
        return self.rows.nth(row).get_by_role("gridcell").nth(column)

    def column(self, column):
        return self.rows.locator(f"> :nth-child({column + 2})")

    def select(self, row, column):
        self.cell(row, column).click(force=True)  # the cursor's text box may lie over it

    def enter(self, text):
        self.keyboard.type(text)
        self.keyboard.press("Enter")

    def button(self, name):
        return self.panel.locator(".rfx-grid").get_by_role("button", name=name)

    def expect_versions(self, **versions):
        for name, version in versions.items():
            expect(self.node(name)).to_have_attribute("data-version", str(version))


@pytest.fixture
def grid(lab):
    return Grid(lab.open([MODEL]), "prices")


def test_editing_a_cell_raises_only_the_badges_of_its_dependents(grid):
    expect(grid.column(1)).to_have_text(["Bolt", "<b>Nut</b>", "Washer"])
    grid.select(0, 2)
    grid.enter("2.5")
    grid.expect_versions(prices=1, lines=1, parts=1, total=1, hours=0, labor=0)
    expect(grid.node("total")).to_contain_text("875")

    grid.enter("-1")
    expect(grid.status).to_contain_text("row '010', column 'price': -1 is refused")
    grid.keyboard.press("Escape")
    expect(grid.status).to_have_attribute("data-problem", "false")
    grid.enter("abc")
    expect(grid.status).to_contain_text("row '123', column 'price': 'abc' is not a number")
    grid.keyboard.press("ArrowLeft")
    grid.button("Discard").click()
    expect(grid.status).to_have_attribute("data-problem", "false")
    grid.select(2, 1)
    grid.keyboard.press("F2")
    grid.enter(", flat")
    expect(grid.cell(2, 1)).to_have_text("Washer, flat")
    grid.expect_versions(prices=2, lines=2, parts=1, total=1)

    grid.keyboard.type("never")
    grid.keyboard.press("Escape")
    grid.keyboard.press("Control+z")
    grid.expect_versions(prices=1)

    grid.open("lines")
    expect(grid.status).to_have_text("Read-only.")
    expect(grid.column(4)).to_have_text(["25", "80", "270"])
    expect(grid.button("Add row")).to_have_count(0)


def test_pasting_adding_deleting_sorting_and_filtering(grid):
    page = grid.notebook.page
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate(
        "text => navigator.clipboard.writeText(text)", "123\tWasher\t$8.00\r\n200\t=Pin\t$1,000.25\r\n"
    )
    grid.select(2, 0)
    grid.keyboard.press("Control+v")
    expect(grid.column(2)).to_have_text(["1.5", "4", "8", "1000.25"])
    grid.expect_versions(prices=1)

    grid.button("Add row").click()
    for text in ("300", "Clip"):
        grid.keyboard.type(text)
        grid.keyboard.press("Tab")
    grid.enter("0.5")
    grid.button("price").click()
    expect(grid.column(0)).to_have_text(["300", "007", "010", "123", "200"])
    grid.panel.get_by_label("Filter rows").fill("price > 5")
    expect(grid.column(0)).to_have_text(["123", "200"])

    grid.select(1, 1)
    grid.keyboard.press("Shift+ArrowRight")
    grid.keyboard.press("Control+c")
    assert page.evaluate("navigator.clipboard.readText()") == "'=Pin\t1000.25"
    grid.button("Delete row").click()
    expect(grid.column(0)).to_have_text(["123"])
    assert grid.notebook.evaluate("list(wb['prices']['sku'])") == "['007', '010', '123', '300']"


def test_an_edit_that_the_file_overrules_can_be_made_again(grid):
    grid.select(0, 2)
    grid.enter("2.5")
    grid.expect_versions(prices=1)
    grid.notebook.add('_ = file.write_text(file.read_text().replace("1.5", "1.75"))')
    expect(grid.cell(0, 2)).to_have_text("1.75")
    expect(grid.panel.locator(".rfx-grid-conflicts")).to_contain_text("your 2.5 was set aside")
    grid.button("Use my edit").click()
    expect(grid.cell(0, 2)).to_have_text("2.5")
    expect(grid.panel.locator(".rfx-grid-conflicts")).to_have_count(0)


def test_a_table_whose_file_is_refused_says_so_until_it_is_mended(grid):
    tag = grid.node("prices").locator(".rfx-tag")
    grid.notebook.add('good = file.read_text()\n_ = file.write_text(good.replace("1.5", "free"))')
    expect(tag).to_have_text("file refused")
    expect(grid.status).to_contain_text("last good rows. grid-prices.csv, row 2, column 'price': 'free'")
    grid.notebook.add("file.unlink()")
    expect(grid.status).to_contain_text("There is no file")
    grid.notebook.add("_ = file.write_text(good)")
    expect(tag).to_have_count(0)
    expect(grid.status).not_to_contain_text("last good")
    grid.expect_versions(prices=0, total=0)


def test_a_million_rows_scroll_to_the_last_with_few_on_the_page(lab):
    grid = Grid(lab.open([LARGE]), "bill")
    body, drawer = (grid.panel.locator(part).bounding_box() for part in (".rfx-body", ".rfx-drawer"))
    assert drawer["width"] == body["width"]
    assert grid.button("Delete row").bounding_box()["y"] == grid.button("Add row").bounding_box()["y"]
    grid.panel.locator(".rfx-grid-scroller").evaluate("box => box.scrollTo(0, box.scrollHeight)")
    expect(grid.column(0).last).to_have_text("999999")
    expect(grid.column(0).last).to_be_in_viewport(ratio=0.9)
    assert grid.rows.count() < 20
    grid.select(grid.rows.count() - 1, 1)
    grid.enter("7")
    grid.expect_versions(bill=1)
    assert grid.notebook.evaluate("wb.table('bill')[999_999, 'cost']") == "7.0"
    grid.keyboard.press("Control+Home")
    expect(grid.cell(0, 0)).to_have_text("0")


def test_what_is_refused_stays_until_it_is_corrected(grid):
    grid.select(0, 2)
    for text in ("3", "1,250", "0.5"):
        grid.enter(text)
    grid.expect_versions(prices=2)
    expect(grid.column(2)).to_have_text(["3", "1,250", "0.5"])
    expect(grid.cell(1, 2)).to_have_attribute("aria-invalid", "true")

    grid.open("lines")
    grid.open("prices")
    grid.button("price").click()
    expect(grid.column(2)).to_have_text(["0.5", "3", "1,250"])
    expect(grid.status).to_contain_text("row '010', column 'price'")
    grid.select(2, 2)
    grid.keyboard.press("F2")
    grid.enter(" each")
    expect(grid.status).to_contain_text("'1,250 each'")
    grid.enter("1250")
    expect(grid.status).to_have_attribute("data-problem", "false")
    assert grid.notebook.evaluate("list(wb['prices'].price)") == "[3.0, 1250.0, 0.5]"

    grid.panel.get_by_role("spinbutton", name="hours").fill("ten")
    grid.panel.get_by_role("tab", name="History").evaluate("tab => (tab.focus(), tab.click())")
    expect(grid.panel.get_by_role("alert")).to_contain_text("'ten' is not a number")


def test_a_new_row_is_added_once_however_it_is_confirmed(lab):
    notes = "import pandas\nwb.table('notes', pandas.DataFrame({'note': ['a'], 'size': [1]}));"
    grid = Grid(lab.open([MODEL, notes]), "notes")
    grid.button("Add row").click()
    grid.keyboard.type("b")
    grid.button("Add row").click()
    expect(grid.column(0)).to_have_text(["a", "b"])
    grid.button("Add row").click()
    grid.keyboard.type("c")
    grid.keyboard.press("Tab")
    grid.enter("large")
    expect(grid.status).to_contain_text("'large' is not a number")
    grid.panel.get_by_label("New size").fill("2")
    grid.notebook.page.evaluate(
        """() => [1, 2].map(() => document.activeElement.dispatchEvent(
            new KeyboardEvent("keydown", {key: "Enter", bubbles: true})))"""
    )
    expect(grid.column(0)).to_have_text(["a", "b", "c"])
    expect(grid.panel.locator(".rfx-grid-cursor")).to_be_focused()
    expect(grid.status).to_have_attribute("data-problem", "false")
    assert grid.notebook.evaluate("len(wb['notes'])") == "3"
