import pytest

from tests.sidebar.page import Page


@pytest.fixture
def open_page(kernel):
    """Opens pages on a kernel that has a workbench `wb`, and closes them after the test."""
    kernel.run("from reactifact_nb import *\nwb = Workbench()")
    pages = []

    def open_one(*arguments):
        pages.append(Page(kernel, *arguments))
        return pages[-1]

    yield open_one
    for page in pages:
        page.leave()


@pytest.fixture
def page(open_page):
    return open_page()
