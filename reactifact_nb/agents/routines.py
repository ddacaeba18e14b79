"""The choices of an agent's run that need not be made again on each edit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..history.records import VERSION, Reads, State
from .selection import ignores_content

if TYPE_CHECKING:
    from ..engine.graph import Node
    from .agent_runs import Run
    from .catalogue import Catalogue


@dataclass(slots=True)
class Routine:
    """It lapses when its node is revisited, or a type gains or loses an artifact."""

    groups: list[list[Node]]
    """What each `Consume` chose."""
    chosen: list[Node]
    gates: list[Node]
    """The nodes that must be fresh for that choice to stand."""
    written: list[Any] | None = None
    """The ids and types that the last run wrote, and so owns."""


def reads_of(chosen: list[Node], state: State) -> Reads:
    return tuple([(member.name, state[member.name][VERSION]) for member in chosen])


def routine_of(
    run: Run, catalogue: Catalogue, groups: list[list[Node]], chosen: list[Node]
) -> Routine | None:
    """The routine for a choice just made, unless other values could lead to another choice."""
    if run.options.cache or not run.options.patient:
        return None
    gates = [*run.sources, *(member for kind in run.joined for member in catalogue.in_order(kind))]
    steady = all(map(ignores_content, run.agent.consumes, run.sources))
    return Routine(groups, chosen, gates) if steady and not any(gate.hold for gate in gates) else None
