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
    no_language_servers = "--ServerApp.jpserver_extensions=jupyter_lsp=False"
    with jupyterlab(browser, tmp_path_factory.mktemp("lab"), no_language_servers) as lab:
        lab.disable_extensions()
        yield lab


@pytest.fixture
def lab(server, request):
    """JupyterLab. A console error that the test leaves in `notebook.errors` fails it."""
    failures = request.session.testsfailed
    yield server
    errors = [error for notebook in server.notebooks for error in notebook.errors]
    # A test that failed may have left its page in any state.
    server.close_notebooks(keep_pages=not errors and request.session.testsfailed == failures)
    assert not errors


@pytest.fixture(params=SUBSHELLS)
def subshells(request):
    """Each `commsOverSubshells` setting in turn, to pass to `lab.open`."""
    return request.param
