import pytest

from tests.panel.viewer import Viewer, ledger


@pytest.fixture
def wb():
    return ledger()


@pytest.fixture
def show():
    """Opens viewers, and closes them after the test."""
    viewers = []

    def open_viewer(workbench):
        viewers.append(Viewer(workbench))
        return viewers[-1]

    yield open_viewer
    for viewer in viewers:
        viewer.session.close()


@pytest.fixture
def view(wb, show):
    return show(wb)
