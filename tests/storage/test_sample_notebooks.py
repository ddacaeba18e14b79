"""Files that a real kernel wrote in each format open whole, whatever has become of their fingerprints."""

import shutil
from pathlib import Path

import pytest

from tests.storage.sample_notebook import CELLS

DECISIONS = """{
    name: (b['total'], b['approved'], [note.text for note in b['notes']]) for name, b in wb.branches.items()
}, wb['reason'].text, str(wb['fee']), wb['tier'].name, rate, wb.questions"""
DECIDED = (
    {
        "main": (643.5, True, ["[1, 99990]", "[3, 99990]"]),
        "rush": (1386.0, True, ["[1, 99990]", "[1, 199980]", "[3, 199980]", "[3, 199980]"]),
        "draft": (0, False, ["[1, 99990]", "[7, 99990]"]),
    },
    *("Growth", "2.50", "GOLD", 60, []),
)
HISTORIES = "{name: (b.head, list(b.history()['message'])) for name, b in wb.branches.items()}"


def run_all(kernel, folder, cells=CELLS):
    kernel.reset(folder)
    for cell in cells:
        assert not kernel.run(cell).stderr
    assert kernel.value(DECISIONS) == DECIDED
    histories = kernel.value(HISTORIES)
    kernel.run("wb.close()")
    return histories, (folder / "plan.rfx").read_bytes()


def with_other_code(cell):
    """The same notebook, with another fingerprint for the agent and for the class that it asks about."""
    return cell.replace('log.info("reviewing")', "").replace('log.debug("pricing")', "")


@pytest.mark.parametrize("format", [1, 2])
def test_a_sample_opens_whole_and_is_then_left_alone(kernel, tmp_path, format):
    path = shutil.copy(Path(__file__).with_name(f"notebook_{format}.rfx"), tmp_path / "plan.rfx")
    original = path.read_bytes()
    kernel.run(CELLS[0])
    assert kernel.value("wb['hours'], wb.branches['rush']['hours']") == (10, 20)
    kernel.run("wb.close()")
    assert (path.read_bytes(), original[63]) == (original, format)

    first = run_all(kernel, tmp_path)
    assert run_all(kernel, tmp_path) == first
    assert run_all(kernel, tmp_path, map(with_other_code, CELLS))[1][63] == 2

    for cell in CELLS:
        kernel.run(cell)
    kernel.run("wb.redo(); wb['rate'] = 10; prices['c', 'price'] = 0")
    assert kernel.value("wb['total'], rush['total'], len(wb['notes'])") == (159.5, 382.0, 3)
    kernel.run("wb.close()")


def test_a_run_of_format_1_is_not_remembered_again_with_another_time(kernel, tmp_path):
    shutil.copy(Path(__file__).with_name("notebook_1.rfx"), tmp_path / "plan.rfx")
    run_all(
        kernel, tmp_path, [cell.replace("[plan.seats,", "[str(date.today()), plan.seats,") for cell in CELLS]
    )
