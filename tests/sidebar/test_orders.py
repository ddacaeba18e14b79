"""The kernel's side of the extension, driven as a page drives it."""

import pytest

from tests.sidebar.page import COMM, news_in


def names_in(cell):
    return cell and [mark["name"] for mark in cell["marks"].values()]


@pytest.fixture
def order(kernel):
    """Sends an order from a page, and returns what the kernel answers."""
    pages = set()

    def send(op, client="page", **details):
        pages.add(client)
        data = {"client": client, "op": op, **details}
        return news_in(kernel.wait(kernel.send("comm_msg", {"comm_id": COMM, "data": data})))

    kernel.run("from reactifact_nb import *\nwb = Workbench()\nwb.input('x', 1)", cell="inputs")
    yield send
    for page in list(pages):
        send("leave", page)


def test_a_notebook_without_the_extension_gets_no_comm_and_no_observer(kernel):
    reply = kernel.run("from reactifact_nb import Workbench\nwb = Workbench()\nwb.input('x', 1)")
    assert news_in(reply) == [{"type": "announce"}]
    assert reply.contents("comm_open") == []
    assert kernel.value("len(wb.engine.project.observers)") == 0


def test_only_the_cells_that_changed_are_sent(kernel, order):
    kernel.run("wb.formula('y', lambda x: x + 1)", cell="first")
    order("join")
    assert news_in(kernel.run("unrelated = 1")) == []
    (news,) = news_in(kernel.run("wb.input('z', 1)", cell="second"))
    assert {id: names_in(cell) for id, cell in news["cells"].items()} == {"second": ["z"]}


def test_a_context_and_a_scenarios_own_formula_have_badges(kernel, order):
    kernel.run("wb.scenario('rush').formula('y', lambda x: x * 2)", cell="own")
    kernel.run(
        """
        from pydantic import BaseModel
        class Price(BaseModel):
            value: float
        context = Context()
        context.create(Price(value=9), id="price")
        """,
        cell="typed",
    )
    listing, first, second = order("join")
    assert [each["name"] for each in listing["workbenches"]] == ["wb", "context"]
    assert [mark["branch"] for mark in first["cells"]["own"]["marks"].values()] == ["rush"]
    assert names_in(second["cells"]["typed"]) == ["price"]


def test_a_cell_that_returns_leaves_a_newer_formula_alone(kernel, order):
    old = {"old": "wb.formula('y', lambda x: x + 1)"}
    kernel.run(old["old"], cell="old")
    order("join")
    order("cells", cells=old)
    assert order("cells", cells={})[0]["removed"] == ["y"]
    kernel.run("wb.formula('y', lambda x: x + 100)", cell="new", deleted=["old"])
    order("cells", cells=old)
    assert kernel.value("wb['y']") == 101


def test_each_deletion_names_the_overrides_that_it_strands(kernel, order):
    cells = {"formula": "wb.formula('y', lambda x: x + 1)"}
    kernel.run(cells["formula"], cell="formula")
    kernel.run("wb.scenario('rush', y=5); wb.scenario('calm', x=2)")
    order("join")
    order("cells", cells=cells)
    for _ in range(2):
        (removal,) = (news for news in order("cells", cells={}) if news["type"] == "reconciled")
        (warning,) = removal["warnings"]
        assert warning.startswith("The pin of 'y' no longer applies in 'rush'.")
        order("cells", cells=cells)
        assert kernel.value("wb.branches['rush']['y']") == 5


def test_a_bad_order_is_refused_and_the_page_is_still_served(order):
    order("join")
    order("cells", cells={"inputs": "wb.input('x', 1)"})
    for bad in ({"cells": 7}, {}):
        (refusal,) = order("cells", **bad)
        assert "cells" in refusal["error"]
    (refusal,) = order("export", workbench=-1)
    assert "replaced" in refusal["error"]
    assert order("cells", cells={})[0]["removed"] == ["x"]


def test_pages_that_never_left_make_room(kernel, order):
    answers = [order("join", f"page {number}") for number in range(17)]
    assert {"client": "page 0", "type": "dropped"} in answers[-1]
    assert kernel.value("len(wb.engine.project.observers)") == 16
