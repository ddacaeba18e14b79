import pytest

from tests.harness.kernel import Kernel


@pytest.fixture(scope="session")
def shared_kernel(tmp_path_factory):
    kernel = Kernel(tmp_path_factory.mktemp("kernel"))
    yield kernel
    kernel.close()


@pytest.fixture
def kernel(shared_kernel, tmp_path):
    """A real kernel with no variables, working in `tmp_path`."""
    shared_kernel.reset(tmp_path)
    return shared_kernel
