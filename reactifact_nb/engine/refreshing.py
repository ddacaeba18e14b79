"""Brings in changes from outside the model: globals, helpers and files."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING

from ..state.history import DEFINE
from .edits import declarations
from .inputs import Input
from .refitting import refit_values
from .rules import Rule
from .variables import check_variables

if TYPE_CHECKING:
    from .core import Engine
    from .project import Project


def refresh(project: Project) -> None:
    refresh_code(project, thorough=True)
    with ExitStack() as looks:  # one bad file does not keep the others from being looked at
        for look in reversed(project.sources.values()):
            looks.callback(look)


def refresh_code(project: Project, thorough: bool = False) -> None:
    """Redefine what reads a changed global. Only `thorough` sees a closure variable that was rebound."""
    with project.lock:
        changes = check_variables(thorough)
        if changes != project.variable_changes:
            replace_rules(project, lambda rule: rule.refreshed())
            project.variable_changes = changes
        refit_values(project)


def replace_rules(project: Project, successor_of: Callable[[Rule], Rule]) -> None:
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
