"""The formulas and agents that are not fresh, kept in sight whatever the last action was."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from heapq import nsmallest

from ..history.records import Status, status_of
from .boxes import Boxes
from .outline import Outline
from .requests import Json

MOST_FAILURES = 20
_ORDER = (Status.FAILED, Status.BLOCKED, Status.WAITING, Status.RUNNING, Status.STALE, Status.SKIPPED)


class Troubles:
    def __init__(self) -> None:
        self.statuses: dict[str, Status] = {}

    def review(self, ids: Iterable[str], boxes: Boxes) -> None:
        """Look again at some boxes, whether or not they are in the part of the model that is drawn."""
        for id in filter(boxes.outline.is_task, ids):
            place = boxes.outline.places[id]
            runs = boxes.runs_of(place.name) if place.kind == "agent" else [boxes.lookup(id)]
            worst = next(iter(runs), None)
            if worst is None or worst.hold is None:
                self.statuses.pop(id, None)
            else:
                self.statuses[id] = status_of(worst.hold)

    def counted(self) -> list[str]:
        counts = Counter(self.statuses.values())
        return [f"{counts[status]:,} {status}" for status in _ORDER if counts[status]]

    def failures(self, outline: Outline) -> list[Json]:
        failed = (id for id, status in self.statuses.items() if status is Status.FAILED)
        return [{"id": id, "name": outline.places[id].name} for id in nsmallest(MOST_FAILURES, failed)]
