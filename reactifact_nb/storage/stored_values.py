"""Values that came from a file. Each is decoded when it is first used, by when its class may exist."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..errors import StorageError
from ..values.instances import left_out
from ..values.sealed import Sealed, Stored
from ..values.shapes import redefined
from .classes import ClassName, Unfit, named
from .forms import Tree
from .log_file import LogFile
from .value_codec import Decoder


class Loaded(Sealed):
    _doubted: Sequence[type] = ()
    """The classes that it was decoded with, if they may be the wrong ones."""
    _lost: Sequence[str] = ()

    def __init__(self, file: LogFile, kinds: list[str], classes: list[ClassName], tree: Tree) -> None:
        super().__init__(None)
        self.kinds = tuple(kinds)
        self.file, self.classes, self.tree = file, classes, tree
        self._decoded = self._outdated = False

    def peek(self) -> Any:
        if not self._decoded or (self._doubted and any(redefined(cls) is not cls for cls in self._doubted)):
            try:
                decoder = Decoder(self.file.read_arrow, self.classes)
                self._value = decoder.decode(self.tree)
            except StorageError:
                raise
            except Exception as error:
                raise self.file.damaged(f"a value cannot be read: {error!r}") from error
            self._decoded, self._outdated = True, any(changed for _, changed in decoder.classes)
            found = zip(self.classes, decoder.classes, strict=True)
            # A class without its name may be one that only lingers after `del` or `%reset`.
            guessed = any(changed and named(name) is None for name, (_, changed) in found)
            if guessed or decoder.lost or self._doubted:
                self._doubted = [cls for cls, _ in decoder.classes] if guessed or decoder.lost else ()
                self._lost, self._classes, self._code = decoder.lost, None, None
        return self._value

    def doubt(self, artifact: str) -> str | None:
        """Why only its declaration can tell that the classes at hand are the ones meant."""
        if not (self.outdated and self._doubted):
            return None
        if self._lost:
            return left_out(artifact, self._lost[0])
        return f"{artifact!r} was stored with another definition of its class. Run its cell."

    @property
    def dropped(self) -> bool:  # type: ignore[override]
        """The engine treats a value without its class as it does any other that it cannot have."""
        try:
            if self.classes:
                self.peek()
        except Unfit:
            return True
        return False

    @property
    def outdated(self) -> bool:  # type: ignore[override]
        return not self.dropped and self._outdated

    def drop(self) -> None:
        self._decoded, self._value = False, None

    def same(self, other: Sealed) -> bool:
        # What was computed from it may have called methods that have changed.
        return not self.outdated and super().same(other)

    def renew(self, equal: Sealed) -> None:
        self._value, self._decoded, self._classes = equal.peek(), True, None

    def held_classes(self) -> frozenset[type]:
        return super().held_classes() if self.classes else frozenset()

    def class_names(self) -> set[str]:
        return {f"{module}.{name}" for _, module, name, _ in self.classes}


class Overrides(Sealed):
    """What a scenario was declared with. A value that no longer fits must not block a new declaration."""

    def __init__(self, boxes: dict[str, Stored]) -> None:
        super().__init__(None)
        self.boxes = boxes

    @property
    def outdated(self) -> bool:  # type: ignore[override]
        return any(isinstance(box, Sealed) and box.outdated for box in self.boxes.values())

    def peek(self) -> dict[str, Any]:
        values = self.boxes.copy()
        for name, box in self.boxes.items():
            if isinstance(box, Sealed):
                with suppress(Unfit):
                    values[name] = box.peek()
        return values


def why_unavailable(box: Sealed) -> str:
    try:
        box.peek()
    except Unfit as error:
        return str(error)
    return "Its value could not be stored."
