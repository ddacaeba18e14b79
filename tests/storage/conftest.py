import pytest

from reactifact_nb import Workbench


@pytest.fixture
def path(tmp_path):
    return tmp_path / "plan.rfx"


@pytest.fixture
def wb(path):
    workbench = Workbench(path)
    yield workbench
    workbench.close()
