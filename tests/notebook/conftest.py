import pytest

from tests.notebook.ledger import LEDGER


@pytest.fixture
def ledger(kernel):
    """A kernel whose `wb` is the ledger."""
    kernel.run(LEDGER, cell="ledger")
    return kernel
