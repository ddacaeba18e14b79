"""Gives a branch's own code back to the branches that got it by a merge or a fork, which no cell names."""

from __future__ import annotations

from ..engine.core import Engine, Rule
from ..engine.project import Project
from ..history.commits import DEFINE
from ..model.claims import claim_on
from ..model.edits import declarations
from .dormant import Dormant


def share_declarations(project: Project[Engine]) -> None:
    """Only if a branch has code of its own, since an observer costs every edit a little."""
    has_own_code = any(
        isinstance(rule, Dormant) and claim_on(engine, key)
        for engine in project.engines.values()
        if engine is not project.main
        for key, rule in declarations(engine).items()
    )
    if has_own_code:
        project.observe(_share)


def _share(source: Engine, number: int) -> None:
    commit = source.history.commits[number]
    if commit.kind != DEFINE:
        return
    declared = {r.key: r.value for r in commit.changes if isinstance(r.value, Rule)}
    for engine in list(source.project.engines.values()):
        awaited = {
            key: rule
            for key, rule in declared.items()
            if isinstance(dormant := engine.fact(key), Dormant)
            and dormant.equivalent(rule)
            and (engine.lane.id == 0 or claim_on(engine, key))  # any other follows by itself
        }
        if awaited:
            engine.write(DEFINE, Engine.define, awaited, True)
