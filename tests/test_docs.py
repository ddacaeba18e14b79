import pytest
from markdown_it import MarkdownIt

from tests.harness import ROOT


def python_blocks(page):
    """The blocks fenced as `python`, and so not those fenced as `python no-run`."""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [token.content for token in tokens if token.type == "fence" and token.info.strip() == "python"]


PAGES = [page for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")]) if python_blocks(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_of_the_page_runs_as_notebook_cells(page, kernel):
    for block in python_blocks(page):
        kernel.run(block)
