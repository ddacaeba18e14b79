"""The Analyse and Compare views say what the calls behind them do."""

from base64 import b64decode
from io import BytesIO

import pandas as pd

from tests.analysis.test_infinite_and_failed import startup
from tests.tables.test_comparing import priced


def test_an_output_that_is_infinite_now_can_be_simulated(show):
    view = show(startup())
    assert view.ask("analyse.choices")["outputs"] == ["runway"]
    row = {"name": "churn", "low": "0", "middle": "1", "high": "1"}
    form = {"kind": "simulate", "output": "runway", "rows": [row], "side": "below", "target": "24"}
    view.ask("analyse.run", job=1, form=form, look={})
    view.until(lambda: view.messages[-1]["type"] == "analyse.done")
    assert "The chance of being below 24 is 2" in view.messages[-1]["result"]["summary"]  # 1 - 0.85²


def test_compare_and_its_download_give_a_deleted_row_no_price(show):
    wb = priced()
    wb.scenario("gone").table("prices").delete("A2")
    wb.scenario("dear").table("prices")["A2", "price"] = 9.0
    view = show(wb)
    [cells] = [row["cells"] for row in view.ask("compare")["rows"] if row["name"] == "prices[A2].price"]
    assert [cell and cell["text"] for cell in cells] == ["2", None, "9"]
    saved = pd.read_excel(BytesIO(b64decode(view.ask("compare.file", format="xlsx"))), index_col=0)
    assert saved.loc["prices[A2].price"].fillna("")[:3].tolist() == [2, "", 9]


def test_a_failure_stays_in_the_caption_until_it_is_healed(wb, view):
    wb.formula("discount", lambda discount_rate: discount_rate / 0)
    view.type("tax_rate", "12")
    assert view.run["caption"].endswith(": 1 of 4 formulas ran, 1 failed, 1 blocked, 1 untouched")
    wb.input("other", 1)
    view.ask("open")
    assert view.run["caption"] == "5 inputs, 4 formulas, 1 failed, 1 blocked"
    view.type("other", "2")
    assert view.run["caption"] == "other 1 → 2: nothing ran, 1 failed, 1 blocked"
    assert view.failures == ["discount"]
    view.ask("pin", name="discount", text="0")
    assert (view.failures, "failed" in view.run["caption"]) == ([], False)
