import pytest

from tests.harness.browser import chromium
from tests.harness.lab import SUBSHELLS, jupyterlab
from tests.harness.wheel import installed_wheel


# Playwright keeps an event loop running in this thread, so it must end before other packages' tests.
@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def wheel(tmp_path_factory):
    with installed_wheel(tmp_path_factory.mktemp("wheel")):
        yield


@pytest.fixture(scope="package")
def server(browser, wheel, tmp_path_factory):
    with jupyterlab(browser, tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture
def lab(server):
    """JupyterLab. A console error that the test leaves in `notebook.errors` fails it."""
    yield server
    errors = [error for notebook in server.notebooks for error in notebook.errors]
    server.close_notebooks()
    assert not errors


@pytest.fixture(params=SUBSHELLS)
def subshells(request):
    """Each `commsOverSubshells` setting in turn, to pass to `lab.open`."""
    return request.param
