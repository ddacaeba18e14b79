import pytest

from tests.harness.shell import Shell
from tests.notebook.ledger import LEDGER
from tests.notebook.pages import Page


@pytest.fixture
def ledger(kernel):
    """A kernel whose `wb` is the ledger."""
    kernel.run(LEDGER, cell="ledger")
    return kernel


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shell = Shell()
    yield shell
    shell.close()


@pytest.fixture(params=["with ids", "without ids"])
def page(request, shell):
    """A notebook whose first cell opens a file as `wb`."""
    page = Page(shell, ids=request.param == "with ids")
    page.cells["open"] = page.open
    return page
