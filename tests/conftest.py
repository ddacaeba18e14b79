import pytest

from tests.harness.kernel import Kernel

# The browser tests stay together, or a worker would start JupyterLab again each time it came back to them.
# Other long files come next, so that only short ones are left when the first worker runs out.
FIRST = ("tests/browser/", "tests/test_", "tests/storage/", "tests/notebook/", "tests/sidebar/", "tests/llm/")


def pytest_collection_modifyitems(items):
    def place(item):
        return next((at for at, start in enumerate(FIRST) if item.nodeid.startswith(start)), len(FIRST))

    items.sort(key=place)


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
