"""What the examples in docstrings may take for granted."""

import pytest


@pytest.fixture(autouse=True)
def docstring_examples(request):
    """An example sees the package's public names, and works in a scratch folder."""
    if isinstance(request.node, pytest.DoctestItem):
        import reactifact_nb

        public = {name: getattr(reactifact_nb, name) for name in reactifact_nb.__all__}
        request.getfixturevalue("doctest_namespace").update(public)
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
