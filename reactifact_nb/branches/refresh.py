"""Brings in changes from outside the model: globals, helpers and files."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack, suppress

from ..code.arithmetic import look_at_arithmetic
from ..code.traces import outside_changes
from ..code.variables import check_variables, inspect_foreign_objects
from ..engine.core import Engine, Rule
from ..engine.project import Project
from ..errors import InvalidValue
from ..history.commits import DEFINE
from ..model.edits import declarations
from ..model.inputs import Input
from .class_updates import refit_values
from .reruns import check_traces


def refresh(project: Project[Engine]) -> None:
    """Look at everything, since nothing says what the program has done meanwhile."""
    inspect_foreign_objects(doubting=True)
    refresh_code(project, thorough=True)
    look_at_sources(project)


def look_at_sources(project: Project[Engine]) -> None:
    with ExitStack() as looks:  # one bad file does not keep the others from being looked at
        for look in reversed(list(project.sources.values())):
            looks.callback(look)


def refresh_code(project: Project[Engine], thorough: bool = False) -> None:
    """Take in changed globals and files. Only `thorough` sees a closure variable that was rebound."""
    with project.lock:
        check_variables(thorough)
        look_at_arithmetic()
        changes, files_moved = outside_changes(), bool(project.files) and project.files_moved()
        code_changed = changes != project.outside_changes
        try:
            if code_changed:
                replace_rules(project, lambda rule: rule.refreshed())
            refit_values(project)
            if files_moved:
                with suppress(InvalidValue):  # a refused table keeps its rows, and `refresh` says why
                    look_at_sources(project)
            if code_changed or files_moved:
                check_traces(project)
        except BaseException:
            project.files = dict.fromkeys(project.files)  # so that the next look starts again
            raise
        project.outside_changes = changes


def replace_rules(project: Project[Engine], successor_of: Callable[[Rule], Rule]) -> None:
    """Give each declared rule of each branch a successor, which may be itself. The caller holds the lock."""
    successors: dict[Rule, Rule] = {}  # so that branches which shared a rule still do
    for engine in list(project.engines.values()):
        engine.ready()
        if outdated := _outdated(engine, successor_of, successors):
            engine.write(DEFINE, _redefine, outdated)


def _redefine(engine: Engine, rules: dict[tuple[str, ...], Rule]) -> None:
    engine.define(rules, tolerant=True)
    for rule in rules.values():
        if isinstance(rule, Input) and (node := engine.graph.node(rule.name)).hold is None:
            rule.restore(engine, node, node.value, tolerant=True)


def _outdated(
    engine: Engine, successor_of: Callable[[Rule], Rule], successors: dict[Rule, Rule]
) -> dict[tuple[str, ...], Rule]:
    outdated = {}
    for key, rule in declarations(engine).items():
        successor = successors.get(rule) or successor_of(rule)
        if successor is not rule:
            if successor.equivalent(rule):
                rule.renew(successor)
            else:
                outdated[key] = successors[rule] = successor
    return outdated
