import shutil

import nbformat
import pytest
from nbclient import NotebookClient

from tests.harness import ROOT

FOLDER = ROOT / "notebooks"
NOTEBOOKS = [
    str(path.relative_to(FOLDER))
    for path in sorted(FOLDER.rglob("*.ipynb"))
    if ".ipynb_checkpoints" not in path.parts
]


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_the_notebook_runs_from_top_to_bottom(name, tmp_path):
    path = shutil.copytree(FOLDER, tmp_path / "notebooks", ignore=shutil.ignore_patterns("*.rfx*")) / name
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": path.parent}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert outputs
    # An exception in a cell hook is shown under the cell, but does not stop the notebook.
    assert not [output for output in outputs if "Error in callback" in output.get("text", "")]
