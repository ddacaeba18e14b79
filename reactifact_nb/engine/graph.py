"""The dependency graph of one branch, and the queue that visits it in dependency order.

Every node is *higher* than its parents, so taking queued nodes from the lowest up reaches each one
once, after all that it reads.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from heapq import heapify, heappop, heappush
from typing import Any, Final, Generic, TypeVar

from ..errors import CycleError
from ..history.commits import History
from ..history.records import ABSENT, HOLD, VALUE, Hold, Key, Record, Records, is_awaited, name_of

SLOT_BITS: Final = 24
SLOT_MASK: Final = (1 << SLOT_BITS) - 1
SCALARS: Final = frozenset({float, int, str, bool})

R = TypeVar("R")


class GraphNode(Generic[R]):
    """One key's place in the graph. `value` and `hold` mirror its record, and `R` is the type of its rule."""

    __slots__ = (
        *("key", "rule", "parents", "children", "rank", "queued"),
        *("value", "hold", "awaited", "name", "versions", "scalar"),
        *("shortcut", "wanted", "forced", "memo", "surroundings"),
    )

    def __init__(self, key: Key, slot: int, record: Record | None, versions: list[Record]) -> None:
        self.key = key
        self.rule: R | None = None
        self.parents: dict[GraphNode[R], None] = {}
        self.children: dict[GraphNode[R], None] = {}
        self.rank = slot
        """Its height and its index in `Graph.slots`, as one integer for the queue to compare."""
        self.queued = False
        self.value: Any = None if record is None else record[VALUE]
        self.hold: Hold | None = ABSENT if record is None else record[HOLD]
        self.awaited = is_awaited(self.hold)
        """Whether it only waits for a run that is due or under way."""
        self.name = name_of(key)
        self.versions = versions
        self.shortcut: Callable[[], bool] | None = None
        """Brings it up to date, unless it returns False. See `fast_path.py`."""
        self.scalar: type | None = type(self.value) if type(self.value) in SCALARS else None
        """The type of the value, if `<` and `>` tell a change. `!=` would take NaN for one."""
        self.wanted = False
        """A reader is waiting, so it runs even if it is lazy."""
        self.forced = False
        """It runs even if a recorded result would do."""
        self.memo: Any = None
        """Whatever its rule keeps between runs. It may be lost at any time."""
        self.surroundings: Any = None
        """A task's `Surroundings`, as of its last full check."""

    @property
    def height(self) -> int:
        return self.rank >> SLOT_BITS


class Graph(Generic[R]):
    def __init__(self, state: Records, history: History) -> None:
        self.nodes: dict[Key, GraphNode[R]] = {}
        self.slots: list[GraphNode[R]] = []
        self.heap: list[int] = []
        self.rule_readers: dict[GraphNode[R], set[GraphNode[R]]] = {}
        """Nodes that depend on the rules of others, and not just on their values."""
        self._state = state
        self._history = history

    def node(self, key: Key) -> GraphNode[R]:
        """The node for `key`. One that nothing defines yet is a placeholder for its dependents."""
        node = self.nodes.get(key)
        if node is None:
            versions = self._history.versions[key] if isinstance(key, str) else []
            node = self.nodes[key] = GraphNode(key, len(self.slots), self._state.get(key), versions)
            self.slots.append(node)
        return node

    def queue(self, node: GraphNode[R]) -> None:
        if not node.queued:
            node.queued = True
            heappush(self.heap, node.rank)

    def revisit(self, node: GraphNode[R]) -> None:
        """Queue a node for a full check, since more may have changed than a parent's value."""
        node.shortcut = None
        self.queue(node)
        for dependent, seen in self.rule_readers.items():
            if node in seen:
                self.queue(dependent)

    def link(self, parent: GraphNode[R], child: GraphNode[R]) -> None:
        if parent.height >= child.height:
            self._make_room(parent, child)
        parent.children[child] = None
        child.parents[parent] = None

    def unlink(self, parent: GraphNode[R], child: GraphNode[R]) -> None:
        parent.children.pop(child, None)
        child.parents.pop(parent, None)

    def detach(self, child: GraphNode[R]) -> None:
        for parent in child.parents:
            del parent.children[child]
        child.parents.clear()

    def _make_room(self, parent: GraphNode[R], child: GraphNode[R]) -> None:
        if parent is child:
            raise CycleError([child.name, child.name])
        # Raising the child's descendants and lowering the parent's ancestors both work. Both are stepped
        # in turn and the first to finish is used, which keeps defining a model linear in any order.
        raising, lowering = _shift(child, parent, 1), _shift(parent, child, -1)
        moved = None
        while moved is None:
            moved = next(raising) or next(lowering)
        for node, height in moved.items():
            node.rank = height << SLOT_BITS | node.rank & SLOT_MASK
        if any(node.queued for node in moved):
            self.heap[:] = [self.slots[rank & SLOT_MASK].rank for rank in self.heap]
            heapify(self.heap)


def _shift(start: GraphNode[R], fixed: GraphNode[R], sign: int) -> Iterator[dict[GraphNode[R], int] | None]:
    """Work out the heights that move `start` past `fixed`. Yields None for each step, then the result."""
    moved = {start: fixed.height + sign}
    reached_from: dict[GraphNode[R], GraphNode[R]] = {}
    frontier = [(sign * start.rank, start)]
    while frontier:
        node = heappop(frontier)[1]
        needed = moved[node] + sign
        for other in node.children if sign > 0 else node.parents:
            yield None
            if sign * moved.get(other, other.height) < sign * needed:
                if other not in moved:
                    heappush(frontier, (sign * other.rank, other))
                    reached_from[other] = node
                moved[other] = needed
                if other is fixed:
                    raise CycleError(_path(fixed, reached_from, sign))
    yield moved


def _path(end: GraphNode[R], reached_from: dict[GraphNode[R], GraphNode[R]], sign: int) -> list[str]:
    nodes = [end]
    while nodes[-1] in reached_from:
        nodes.append(reached_from[nodes[-1]])
    names = [node.name for node in nodes[::-sign]]
    return [*names, names[0]]


def reach(
    starts: Iterable[GraphNode[R]], neighbours: Callable[[GraphNode[R]], Iterable[GraphNode[R]]]
) -> list[GraphNode[R]]:
    """`starts`, and all that `neighbours` leads to from them."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for node in found:
        for other in neighbours(node):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found
