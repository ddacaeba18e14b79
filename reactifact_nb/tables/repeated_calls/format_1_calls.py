"""Finds a call's effect in the edits from a file of format 1, which has no record of calls.

Each function gives the positions of the rows on which a step did what a call asks.
"""

from collections.abc import Hashable, Mapping
from typing import Any

from ...errors import InvalidValue
from ...values.equality import same
from ..editing.editor import Editor
from ..frames.patch import Patch
from ..frames.row_keys import find_row
from .row_trail import Step


def added(row: Any, editor: Editor, step: Step, patch: Patch) -> list[int]:
    if not patch.added:
        return []
    start = step.before.shape[0]
    asked = _redone(editor, step, added=[row])
    return [at for at in range(start, start + len(patch.added)) if _has(patch, at, asked)]


def deleted(row: Any, editor: Editor, step: Step, patch: Patch) -> list[int]:
    at = find_row(step.before.peek(), editor.key, row) if patch.dropped else None
    return [at] if at is not None and at in patch.dropped else []


def updated(row: Any, values: Mapping[Hashable, Any], editor: Editor, step: Step, patch: Patch) -> list[int]:
    touched = [at for at in {cell[0] for cell in patch.cells} if at == row and not patch.added]
    return [at for at in touched if _has(patch, at, _redone(editor, step, changed={at: values}))]


def _redone(editor: Editor, step: Step, **asked: Any) -> Patch:
    """What the call would have done in place of the step."""
    try:
        return step.before.editor(editor.name, editor.row_type).patch(**asked)
    except InvalidValue:
        return Patch()


def _has(patch: Patch, position: int, asked: Patch) -> bool:
    cells = {column: value for row, column, value in patch.cells if row == position}
    return bool(asked.cells) and all(at in cells and same(cells[at], value) for _, at, value in asked.cells)
