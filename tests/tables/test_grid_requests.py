"""The grid's requests, as a panel's session answers them."""

import pandas as pd
import pytest

from reactifact_nb import Workbench
from reactifact_nb.views.session import Session

CORNER = {"top": 0, "left": 1, "bottom": 0, "right": 1}


@pytest.fixture
def wb():
    wb = Workbench()
    wb.table("prices", pd.DataFrame({"sku": range(2_000), "price": 1.0}), key="sku")
    wb.input("parts", 1)
    wb.formula("shares", lambda prices, parts: prices.head(2 // parts))
    return wb


@pytest.fixture
def ask(wb):
    sent = []
    session = Session(wb.engine, sent.append)

    def ask(op, **args):
        session.receive({"id": 1, "op": op, "args": args})
        return sent[-1].get("error") or sent[-1]["result"]

    ask("open")
    yield ask
    session.close()


def test_only_the_rows_asked_for_are_sent(ask):
    page = ask("grid.rows", name="prices", start=1_000, stop=1_002)
    assert ([row["cells"] for row in page["rows"]], page["count"]) == ([["1000", "1"], ["1001", "1"]], 2_000)
    assert len(ask("grid.rows", name="prices", start=0, stop=10**9)["rows"]) == 500


def test_an_edit_is_refused_if_its_row_may_be_another_by_now(wb, ask):
    layout = ask("grid.rows", name="prices", start=0, stop=5)["layout"]
    wb.table("prices").delete(0)
    for _ in ("before the grid has heard of it", "and after"):
        assert "changed in the meantime" in ask(
            "grid.fill", name="prices", layout=layout, area=CORNER, text="9"
        )
        ask("grid.rows", name="prices", start=0, stop=5)
    assert wb["prices"]["price"].max() == 1


def test_a_derived_frame_is_read_only_and_says_when_it_is_not_current(wb, ask):
    page = ask("grid.rows", name="shares", start=0, stop=5)
    assert (page["editable"], page["notice"]) == (False, "")
    assert "not a table input" in ask(
        "grid.fill", name="shares", layout=page["layout"], area=CORNER, text="9"
    )
    wb["parts"] = 0
    assert "not current: shares is failed" in ask("grid.rows", name="shares", start=0, stop=5)["notice"]


def test_three_digits_after_a_point_are_in_doubt_among_whole_numbers(wb, ask):
    layout = ask("grid.rows", name="prices", start=0, stop=5)["layout"]
    ask("grid.fill", name="prices", layout=layout, area=CORNER, text="1.200")
    assert wb["prices"]["price"][0] == 1.2
    whole = CORNER | {"left": 0, "right": 0}
    assert "could be 1.2 or 1200" in ask("grid.fill", name="prices", layout=layout, area=whole, text="1.200")
