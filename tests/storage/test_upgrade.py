"""Run All on `upgrade_1.rfx`, which release 0.1.0 wrote from `CELLS` and then `BY_HAND`."""

import shutil
from pathlib import Path

import pytest

CELLS = (
    """
import uuid
import numpy as np
import pandas as pd
from reactifact_nb import Consume, Workbench, create_agent, produce

wb = Workbench("plan.rfx")
wb.input("hours", 10)
t = wb.table("t", pd.DataFrame({"name": ["a", "b", "c"], "size": [1.0, 2.0, 3.0]}))
""",
    """
@produce()
def draft(inputs, effects):
    text = f"{np.sqrt(inputs[0].data)} {uuid.uuid4()}"
    effects.remember("notes", text)
    effects.ask("Send it?", type=bool, id="approved", about=text)

wb.memory("notes")
wb.add(create_agent("writer", [Consume(id="hours")], [draft], remembers=["notes"]))
""",
    "t[1, 'size'] = 20; t.delete(0); t.add({'name': 'z', 'size': 9})",
    "t.add({'name': 'y'}, {'name': 'y'}, {'name': 'x'}); t.delete(5)",
)
BY_HAND = "wb.answer('approved', True); wb.close()"


@pytest.fixture(autouse=True)
def sample(kernel, tmp_path):
    shutil.copy(Path(__file__).with_name("upgrade_1.rfx"), tmp_path / "plan.rfx")
    yield
    kernel.run("wb.close()")


def run(kernel, cells):
    for cell in cells:
        assert not kernel.run(cell, cell=str(hash(cell))).stderr


@pytest.mark.parametrize("upgraded_before", [False, True])
def test_calls_of_format_1_take_no_effect_again(kernel, tmp_path, upgraded_before):
    rows = "''.join(t.frame['name']), list(t.frame['size'][:3])"
    if upgraded_before:
        run(kernel, [CELLS[0], "wb['hours'] = 11; wb.close()"])
    for _ in range(2):
        kernel.reset(tmp_path)
        run(kernel, CELLS + CELLS[2:])
        assert kernel.value(rows) == ("bczyy", [20, 3, 9])
        kernel.run("wb.close()")
    run(kernel, CELLS)
    kernel.run("t.add({'name': 'z', 'size': 9}); t.delete(0)", cell="new")
    assert kernel.value("''.join(t.frame['name'])") == "czyyz"


def test_an_agents_run_of_format_1_stands_until_it_is_told_to_run(kernel, tmp_path):
    for _ in range(2):
        kernel.reset(tmp_path)
        run(kernel, CELLS)
        assert kernel.value("wb.questions, len(wb['notes'])") == ([], 1)
        assert kernel.value("wb['approved']") is True
        kernel.run("wb.close()")
    run(kernel, [*CELLS, "wb.rerun('writer')"])
    assert kernel.value("len(wb.questions), len(wb['notes'])") == (1, 2)
