"""Runs tasks again although nothing that they read has changed, on every branch."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ..agents.catalogue import catalogue_of
from ..agents.facts import RUN_OF
from ..agents.outputs import Output
from ..code.arithmetic import chosen_arithmetic
from ..code.traces import RERUNS, TRACE, rerun_keys, traced_key
from ..engine.core import AGENT, RULE, Engine, Node
from ..engine.project import Project
from ..engine.tasks import has_outcome
from ..errors import DefinitionError
from ..history.commits import RERUN, RESULTS
from ..history.snapshots import Lookup
from ..model.edits import existing, force
from ..model.inputs import Input
from ..model.pin_rule import Pin


def rerun(engine: Engine, name: str) -> None:
    """Run a formula, an agent, or the run that made an artifact. No earlier result of it is used again."""
    with engine.reading(name):
        rule = engine.fact((RULE, name))
        maker = rule.agent if isinstance(rule, Output) else name
        engine.write(RERUN, _rerun_here, name)

        def affected(branch: Engine) -> Iterable[Node]:
            return filter(None, [branch.node(name), *catalogue_of(branch).runs.get(maker, ())])

        _check(engine.project, affected, [engine])


def _rerun_here(engine: Engine, name: str) -> None:
    key: tuple[str, ...]
    if engine.fact((AGENT, name)) is not None:
        nodes, key = list(catalogue_of(engine).runs[name]), (RERUNS, RUN_OF, name)
    else:
        node = existing(engine, name)
        if isinstance(node.rule, Input | Pin):
            raise DefinitionError(f"{name!r} is set by its {node.rule.role}, so there is nothing to run.")
        nodes = [engine.graph.nodes[getattr(node.rule, "run", name)]]
        key = rerun_keys(nodes[0].key)[0]
    reruns = engine.project.reruns
    reruns[key] += 1
    engine.set_fact(key, (reruns[key],))
    force(engine, nodes)


def check_traces(project: Project[Engine]) -> None:
    """Run what no longer holds because of a change outside. The caller holds the lock."""

    def traced(branch: Engine) -> Iterable[Node]:
        if chosen_arithmetic():  # a result from before the choice has no trace
            return branch.graph.nodes.values()
        keys = (traced_key(key) for key in branch.state if isinstance(key, tuple) and key[0] == TRACE)
        return filter(None, map(branch.graph.nodes.get, keys))

    _check(project, traced, [])


def _check(
    project: Project[Engine], doubtful: Callable[[Engine], Iterable[Node]], done: list[Engine]
) -> None:
    """Each branch may take the new results of those before it."""
    for engine in [each for each in project.engines.values() if each not in done]:
        engine.ready()
        if nodes := list(filter(has_outcome, doubtful(engine))):
            base = engine.head
            engine.write(RESULTS, _revisit, nodes, [each.state.get for each in done])
            if engine.head != base:
                engine.action_base = base
        done.append(engine)


def _revisit(engine: Engine, nodes: list[Node], recall: list[Lookup]) -> None:
    engine.recall = recall
    for node in nodes:
        engine.graph.revisit(node)
