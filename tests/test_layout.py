"""What import-linter cannot check about the package's layout."""

import re
from collections import Counter
from pathlib import Path

import reactifact_nb

PACKAGE = Path(reactifact_nb.__file__).parent
MODULES = sorted(PACKAGE.rglob("*.py"))


def test_no_module_name_is_used_twice():
    counts = Counter(module.name for module in MODULES)
    assert [name for name, count in counts.items() if count > 1] == ["__init__.py"]


def test_only_the_core_indexes_records():
    indexing = re.compile(r"\[(KEY|VALUE|VERSION|HOLD|PREVIOUS|RUN|COMMIT|LANE|KIND|CHANGES|SOURCE)\]")
    found = {module.relative_to(PACKAGE) for module in MODULES if indexing.search(module.read_text("utf-8"))}
    assert {path.parent.name for path in found} == {"engine", "history"}
