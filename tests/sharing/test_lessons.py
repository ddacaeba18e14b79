"""The lessons mark right answers right, and wrong ones wrong."""

import nbformat
import pytest

from tests.harness import ROOT

FOLDER = ROOT / "notebooks" / "lessons"
ANSWERS = {
    "1_dependencies_and_versions": [["discount", "total"], [], 2, 1],
    "2_diamonds_cutoff_and_failure": [1, ["buses", "admission", "total"], ["transport", "total"]],
    "3_branch_and_merge": [600, 1000, 250, ["price"]],
}


@pytest.mark.parametrize("lesson", ANSWERS)
@pytest.mark.parametrize(
    ("answer", "mark"),
    [
        (lambda right: right, "✓"),
        (lambda right: [*right, "rent"] if isinstance(right, list) else right + 1, "✗"),
        (lambda right: "none of them", "✗"),
    ],
    ids=["right", "wrong", "nonsense"],
)
def test_exercises_are_marked(lesson, answer, mark, monkeypatch, capsys):
    monkeypatch.syspath_prepend(FOLDER)
    cells = nbformat.read(FOLDER / f"{lesson}.ipynb", as_version=4).cells
    source = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    for right in ANSWERS[lesson]:
        source = source.replace("answer = ...", f"answer = {answer(right)!r}", 1)
    exec(source, {})
    assert [line[0] for line in capsys.readouterr().out.splitlines()] == [mark] * len(ANSWERS[lesson])
