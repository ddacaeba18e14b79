"""Writes the values and objects of one entry of the log. Each object goes into a file once."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Final

from ..engine.core import Engine
from ..history.omitted import Omitted
from ..masking import SHORTEST, Masker
from ..redaction import masker
from ..values.append_only import Extended
from ..values.sealed import Sealed, Stored
from . import classes
from .forms import Secret, Tree, Unstorable
from .log_file import LogFile
from .own_kinds import stored_kind
from .value_codec import Encoder

LONGEST_INLINE: Final = 200
"""Longer text is written once, as an object, however many records hold it."""
dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

Known = dict[int, tuple[int, Any, bool]]
"""By identity: an object's number in the file, the object, and whether it was written whole."""


def is_whole(tree: Tree) -> bool:
    """Whether all of an object was stored. A run that lacks something has no fingerprint."""
    return bool(tree[1][0] if tree[0] == "run" else tree[0] != "omitted")


class ObjectWriter:
    """`on_file` learns of the new objects only once the entry is on disk."""

    def __init__(self, file: LogFile, engine: Engine, on_file: Known, numbers: Iterator[int]) -> None:
        self.engine = engine
        self._file, self._on_file, self._numbers = file, on_file, numbers
        self.arrow = bytearray()
        self.objects: dict[int, Tree] = {}
        self.known: Known = {}

    @cached_property
    def masker(self) -> Masker:
        return masker()

    def refuse_secrets(self, text: str) -> None:
        """Logs are written with their secrets hidden. Nothing else is altered: it is left out, or refused."""
        if len(text) >= SHORTEST and self.masker.finds(text):
            raise Secret

    def find(self, thing: Any) -> tuple[int, Any, bool] | None:
        return self.known.get(id(thing)) or self._on_file.get(id(thing))

    def has_whole(self, thing: Any) -> bool:
        """Whether an object has been written, with nothing left out."""
        return (known := self.find(thing)) is not None and known[2]

    def add(self, thing: Any, tree: Tree) -> Tree:
        """Write an object. One that the file has already is replaced."""
        known = self.find(thing)
        number = next(self._numbers) if known is None else known[0]
        self.objects[number] = tree
        self.known[id(thing)] = (number, thing, is_whole(tree))
        return ["object", number]

    def shared(self, thing: Any, describe: Callable[[], Tree]) -> Tree:
        """A reference to an object, which is written the first time."""
        if (known := self.find(thing)) is not None:
            return ["object", known[0]]
        tree = describe()
        self.refuse_secrets(dumps(tree))  # in a unit, a link or the name of something read
        return self.add(thing, tree)

    def encoded(self, value: Any) -> tuple[list[classes.ClassName], Tree]:
        encoder, size = Encoder(self._file.head[0] + 1, self.arrow), len(self.arrow)
        try:
            tree = encoder.encode(value)
            self.refuse_secrets("\n".join(encoder.texts))
        except Unstorable:
            del self.arrow[size:]
            raise
        return list(map(classes.name_of, encoder.classes)), tree

    def value(self, stored: Stored) -> Tree:
        """A value that must be kept, or `Unstorable`."""
        if not isinstance(stored, Sealed):
            if isinstance(stored, str | bytes) and len(stored) > LONGEST_INLINE:
                return self.shared(stored, lambda: ["text", self.encoded(stored)[1]])
            names, tree = self.encoded(stored)
            if names:  # only a box keeps the names of its classes
                raise Unstorable(f"an object of type {names[0][2]} that is not sealed")
            return tree
        if (known := self.find(stored)) is not None and known[2]:
            return ["object", known[0]]
        if stored.dropped:
            raise Unstorable("a value that is no longer available")
        if isinstance(stored, Extended) and (start := self.find(stored.start)) and start[2]:
            return self.add(stored, ["extended", ["object", start[0]], self.value(stored.added)])
        if stored_kind(stored):
            return self.add(stored, self.parts(stored))
        return self.add(stored, ["value", stored.kinds, *self.encoded(stored.peek())])

    def parts(self, thing: Any) -> Tree:
        """An object that stores itself. See `own_kinds.py`."""
        return ["parts", stored_kind(thing), {name: self.value(part) for name, part in thing.parts().items()}]

    def optional(self, stored: Stored) -> Tree:
        """A value that is kept if it can be, since it can be computed again."""
        try:
            return self.value(stored)
        except Unstorable:
            return self.omitted(stored)

    def omitted(self, box: Any) -> Tree:
        if not isinstance(box, Sealed):
            return ["omitted", []]
        if (known := self.find(box)) is not None:
            return ["object", known[0]]
        digest = box.digest if isinstance(box, Omitted) else None
        return self.add(box, ["omitted", box.kinds, digest])
