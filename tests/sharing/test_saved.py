"""What a notebook keeps of a panel, as nbclient saves it and nbconvert shows it."""

import re
from base64 import b64decode

import nbformat
import pytest
from nbclient import NotebookClient
from nbconvert import HTMLExporter

from tests.sharing.samples import LEDGER


def pictures_in(html):
    return [b64decode(found).decode() for found in re.findall(r'graph" src="data:[^,]+,([^"]+)"', html)]


@pytest.fixture(scope="module")
def executed():
    cells = [LEDGER, "wb", 'wb["tax_rate"] = 0.12']
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    return NotebookClient(notebook).execute()


@pytest.mark.parametrize("widget_state", [True, False])
def test_nbconvert_shows_the_last_values_and_the_graph(executed, widget_state):
    notebook = nbformat.from_dict(executed | {"metadata": executed.metadata if widget_state else {}})
    html = HTMLExporter().from_notebook_node(notebook)[0]
    (picture,) = pictures_in(html)
    for part in (html, picture):
        assert "$535.00" in part
        assert "$515.00" not in part


def test_a_cell_that_changes_nothing_sends_nothing(kernel):
    kernel.run(LEDGER + "wb")
    assert not kernel.run("wb['total']").contents("update_display_data")
    (update,) = kernel.run("wb.formula('half', lambda total: total / 2)").contents("update_display_data")
    assert "257.5" in pictures_in(update["data"]["text/html"])[0]


@pytest.mark.parametrize("formulas", [100, 199, 1_000])
def test_twenty_panels_add_under_two_megabytes(kernel, formulas):
    reply = kernel.run(f"""
        from reactifact_nb import Workbench
        wb = Workbench()
        wb.input("cost_of_item_0", 1234.5)
        for at in range({formulas}):
            wb.formula(f"cost_of_item_{{at + 1}}", lambda x: x + 1, consumes=[f"cost_of_item_{{at // 3}}"])
        for _ in range(20):
            display(wb)
    """)
    assert len(str(reply.displays)) < 2_000_000
    assert bool(pictures_in(reply.displays[-1]["text/html"])) == (formulas == 100)


def test_the_copy_follows_watched_variables_and_background_runs(kernel):
    kernel.run("""
        import asyncio, time
        from reactifact_nb import Workbench
        wb, n = Workbench(), 1
        wb.watch("n")

        @wb.formula
        async def slow(n):
            await asyncio.sleep(0.05)
            return f"result {n}"

        display(wb)
    """)
    assert ">77<" in kernel.run("n = 77").contents("update_display_data")[-1]["data"]["text/html"]
    updates = kernel.run("time.sleep(0.5)").contents("update_display_data")
    assert "result 77" in updates[-1]["data"]["text/html"]
