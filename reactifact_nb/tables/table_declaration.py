"""Declaring a table, and declaring it anew when its file changes."""

import os
import warnings
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from ..engine.core import RULE, Engine
from ..engine.project import Project
from ..errors import InvalidValue, brief
from ..history.commits import DEFINE, EDIT
from ..model import edits
from ..model.claims import claim, claim_on
from ..model.inputs import Input
from ..values.sealed import Sealed, same_stored
from .conflicts import CONFLICTS, TAKEN, TableConflict, up_to_date
from .editing.row_type import RowType
from .frames.column_names import cell_id
from .frames.row_keys import as_key
from .handle import Table
from .reading.read_options import read_options
from .reading.table_file import File
from .rebase import rebased
from .table_input import TableInput
from .versions.version import Version


def declare(
    engine: Engine,
    name: str,
    source: pd.DataFrame | str | os.PathLike[str] | None = None,
    row: type[BaseModel] | None = None,
    key: Hashable | Sequence[Hashable] | None = None,
    **options: Any,
) -> Table:
    """Declare a table input, and return its handle. Without a source, only return the handle."""
    if source is None:
        if row is not None or key is not None or options:
            raise InvalidValue(f"The table {name!r} needs a source: a DataFrame or a path.")
        return Table(engine, name)
    content: pd.DataFrame | File
    if isinstance(source, str | os.PathLike):
        content = File(Path(source).expanduser().absolute(), read_options(options))
    elif not isinstance(source, pd.DataFrame):
        raise InvalidValue(f"The table {name!r} takes a DataFrame or a path, not {brief(source)}.")
    elif options:
        raise InvalidValue(f"{next(iter(options))}= is for files, and {name!r} comes from a DataFrame.")
    else:
        content = source
    rule = TableInput(name, content, RowType(row) if row else None, as_key(key), engine.fact((RULE, name)))
    _install(engine, rule, edits.declare)
    engine.project.reinstaters[TableInput] = _reinstate
    if rule.file is not None:
        engine.project.sources[RULE, name] = partial(_look_at_file, engine.project, name)
        engine.project.follow_files([rule.file.place])
    return Table(engine, name)


def _reinstate(engine: Engine, rule: TableInput) -> TableInput:
    with suppress(InvalidValue):  # the next look at the file tells of that
        if rule.file and rule.file.has_changed():
            rule = rule.reread(rule.file)
    _install(engine, rule, Engine.define)
    return rule


def _look_at_file(project: Project[Engine], name: str) -> None:
    for engine in list(project.engines.values()):
        rule = engine.fact((RULE, name))
        declared_here = engine.lane.id == 0 or claim_on(engine, (RULE, name)) is not None
        if not (declared_here and isinstance(rule, TableInput) and rule.file):
            continue
        try:
            successor = rule.reread(rule.file) if rule.file.has_changed() else None
        except InvalidValue as error:
            project.set_refusal(rule, str(error))
            raise
        project.set_refusal(rule, None)
        if successor is not None:
            _install(engine, successor, Engine.define)


def _install(engine: Engine, rule: TableInput, define: Any) -> None:
    """Declare a rule, and move the edits of each branch that it reaches onto its source."""
    key = (RULE, rule.name)
    project = engine.project
    project.sync()
    with project.lock:
        engine.ready()
        earlier = engine.fact(key)
        is_new_source = isinstance(earlier, Input) and not same_stored(earlier.default, rule.default)

        def change(engine: Engine) -> list[TableConflict]:
            overruled = _rebase(engine, rule) if is_new_source else []
            define(engine, {key: rule})
            return overruled

        overruled = {engine: engine.write(DEFINE, change)}
        if is_new_source and engine.lane.id == 0:
            # In a commit of its own, since a merge takes what a branch inherits for no change of its own.
            for branch in list(project.engines.values()):
                if branch is not engine and branch.lane.follows is None:
                    branch.ready()
                    if branch.fact(key) is rule:
                        overruled[branch] = branch.write(EDIT, _rebase, rule)
    for branch, lost in overruled.items():
        if lost:
            # A file is also looked at between cells, where no line of the user's is on the stack.
            report, place = _report(branch, rule.name, lost), f"<table {rule.name!r}>"
            warnings.warn_explicit(report, UserWarning, place, 1, module=__name__)


def _rebase(engine: Engine, rule: TableInput) -> list[TableConflict]:
    node = engine.graph.node(rule.name)
    current: Sealed = node.value
    version, overruled = rebased(current, rule) if isinstance(current, Version) else (rule.default, [])
    engine.kind = EDIT
    if engine.lane.follows is not None:
        claim(engine, rule.name)
    engine.publish(node, version, [engine.project.main.state.get])
    node.value.renew(version)  # an equal version stays, and now stems from this source
    older = [TableConflict(*lost) for lost in engine.fact((CONFLICTS, rule.name)) or ()]
    if older or overruled:
        taken = {lost[:2] for lost in older if lost.reason == TAKEN}
        older = up_to_date(older, current.peek(), rule.default.peek(), rule.key)
        overruled += [lost for lost in older if lost[:2] in taken and lost.reason != TAKEN]
        latest = {lost[:2]: lost[:-1] for lost in (*older, *overruled)}
        engine.set_fact((CONFLICTS, rule.name), tuple(latest.values()) or None)
    return [lost for lost in overruled if lost.reason != TAKEN]


def _report(engine: Engine, name: str, overruled: list[TableConflict]) -> str:
    first = overruled[0]
    where = "" if engine.lane.id == 0 else f" on the branch {engine.lane.name!r}"
    count = "1 edit was" if len(overruled) == 1 else f"{len(overruled):,} edits were"
    return (
        f"The source of {name!r} changed, and {count} set aside{where}. "
        f"{cell_id(name, first.row, first.column)}: {first.reason}. See wb.table({name!r}).conflicts."
    )
