"""Pauses a `watch` while no cell holds the statement that made it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from ..errors import ReactifactError
from .roster import Passage, Roster


@dataclass
class _Watch:
    passages: list[Passage | None]
    pause: Callable[[], bool]
    """Returns whether the variable was still watched."""
    resume: Callable[[], None]
    paused: bool = False


class WatchCells:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._watches: dict[str, _Watch] = {}

    def note(
        self, name: str, passage: Passage | None, pause: Callable[[], bool], resume: Callable[[], None]
    ) -> None:
        earlier = self._watches[name].passages if name in self._watches else []
        kept = (each for each in earlier if each is not passage and not self._roster.is_over(each))
        self._watches[name] = _Watch([*kept, passage], pause, resume)

    def pause(self) -> None:
        for watch in self._watches.values():
            if not (watch.paused or any(map(self._roster.stands, watch.passages))):
                watch.paused = watch.pause()

    def resume(self) -> None:
        for watch in self._watches.values():
            if watch.paused and any(map(self._roster.stands, watch.passages)):
                with suppress(ReactifactError):  # its name has another use by now
                    watch.resume()
                    watch.paused = False
