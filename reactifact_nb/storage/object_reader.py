"""Makes values and objects from their stored forms. Objects that were one are one again."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Final

from ..agents.questions import Question
from ..engine.core import Rule
from ..history.omitted import Omitted
from ..values.append_only import Extended
from .classes import Unfit
from .dormant import Declared
from .forms import Tree
from .log_file import LogFile
from .object_writer import Known, is_whole
from .own_kinds import classes_by_kind
from .stored_values import Loaded
from .value_codec import Decoder

Readers = Mapping[str, Callable[..., Any]]
"""By tag, what makes an object from the `ObjectReader` and the rest of its tree."""


def tuples(tree: Tree) -> Any:
    return tuple(map(tuples, tree)) if type(tree) is list else tree


class ObjectReader:
    def __init__(
        self, file: LogFile, trees: dict[int, Tree], facts: Readers, import_kinds: Callable[[], object]
    ) -> None:
        self.file, self._trees, self._import_kinds = file, trees, import_kinds
        self._readers = {**_VALUES, **facts}
        self._made: dict[int, Any] = {}
        self._classes: dict[str, Any] = {}
        self.questions: dict[str, Question] = {}
        self.decode = Decoder(file.read_arrow).decode
        self.declared: Declared = {}
        self.known: Known = {}
        for number in sorted(trees):  # an object's parts are older than it, so this recurses little
            self.numbered(number)

    def numbered(self, number: int) -> Any:
        if number not in self._made:
            tree = self._trees[number]
            made = self._made[number] = self.read(tree)
            if isinstance(made, Rule):
                made.from_file = True
            self.known[id(made)] = (number, made, is_whole(tree))
        return self._made[number]

    def read(self, tree: Tree) -> Any:
        if type(tree) is not list:
            return tree
        reader = self._readers.get(tree[0])
        return self.decode(tree) if reader is None else reader(self, *tree[1:])

    def each(self, trees: dict[str, Tree]) -> dict[str, Any]:
        return {name: self.read(tree) for name, tree in trees.items()}

    def class_of(self, kind: str) -> Any:
        """The class that is stored under this name. See `own_kinds.py`."""
        if not self._classes:
            self._import_kinds()
            self._classes = classes_by_kind()
        if kind not in self._classes:
            raise Unfit(
                f"{self.file.path.name} holds an object of the kind {kind!r}, whose class is not defined. "
                "Import its module, and open the file again."
            )
        return self._classes[kind]


def _from_parts(source: ObjectReader, kind: str, trees: dict[str, Tree], description: Tree = None) -> Any:
    """A rule whose class is missing, or no longer takes these parts, waits for its cell like any other."""
    parts = source.each(trees)
    try:
        return source.class_of(kind).from_parts(**parts)
    except (TypeError, ValueError):
        if description is None:
            raise
        return source.read(description)


def _plain(source: ObjectReader, classes: Any, content: Tree) -> Any:
    try:
        return Loaded(source.file, [], classes, content).peek()
    except Unfit:
        return source.decode(_without_classes(content))


def _without_classes(tree: Tree) -> Tree:
    """A tree with each instance replaced by its fields, or for an enum by its name."""
    if type(tree) is not list:
        return tree
    return _without_classes(tree[2]) if tree[0] == "instance" else list(map(_without_classes, tree))


_VALUES: Final[Readers] = {
    "object": ObjectReader.numbered,
    "value": lambda source, kinds, classes, content: Loaded(source.file, kinds, classes, content),
    "omitted": lambda _, kinds, digest=None: Omitted(kinds, digest),
    "text": lambda source, content: source.decode(content),
    "extended": lambda source, start, added: Extended(source.read(start), source.read(added)),
    "parts": _from_parts,
    "plain": _plain,
}
