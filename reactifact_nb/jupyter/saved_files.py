"""Lets an open panel follow a file that is saved while no cell runs."""

from __future__ import annotations

import asyncio
import weakref
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from typing import Final

from ..engine.core import Engine, action
from ..engine.project import Project
from ..errors import logger
from ..values.places import Place, Stamp, stamp_of

PAUSE: Final = 0.5


class SavedFiles:
    """Looks on the kernel's own loop, so never beside a cell, and on the thread that cells run on."""

    def __init__(self, project: Project[Engine], take_in: Callable[[], None]) -> None:
        self._project, self._take_in = weakref.ref(project), weakref.WeakMethod(take_in)
        self._stamps: dict[Place, Stamp] = {}
        self._timer: asyncio.TimerHandle | None = None

    def follow(self) -> None:
        """Go on looking for as long as something shows the model."""
        project = self._project()
        if self._timer is None and project is not None and project.observers:
            context = copy_context()
            context.run(action.set, None)
            with suppress(RuntimeError):  # a terminal has no loop between cells, and no panel
                self._timer = asyncio.get_running_loop().call_later(PAUSE, self._look, context=context)

    def _look(self) -> None:
        self._timer = None
        if (project := self._project()) is not None and (take_in := self._take_in()) is not None:
            earlier, self._stamps = self._stamps, {place: stamp_of(place) for place in list(project.files)}
            is_at_rest = self._stamps == earlier  # a file that is still being written would be read in part
            if is_at_rest and self._stamps != project.files:
                try:
                    take_in()
                except Exception:
                    logger().exception("A saved file could not be taken in")
            self.follow()
