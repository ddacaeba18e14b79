"""Makes values, rules and runs from their stored forms. Objects that were one are one again."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable
from typing import Any, Final

from ..agents.effects import Emission
from ..agents.memory import Contents
from ..agents.outputs import Output
from ..agents.questions import Answer, Question
from ..code.traces import Trace
from ..engine.core import Rule
from ..history.omitted import Omitted
from ..history.snapshots import Entry
from ..model.claims import Claim
from ..model.inputs import Input
from ..values.growing import Extended
from ..values.places import Kind
from ..values.sealed import Sealed
from .classes import Unfit
from .dormant import Declared, DormantAgent, DormantFormula
from .fact_codec import is_whole
from .format_1_overrides import Unrecorded
from .holders import ForgottenMemory, StoredImport, StoredInput, StoredMemory, StoredPin, StoredQuestion
from .journal import Known
from .log_file import LogFile
from .stored_values import Loaded, Overrides
from .type_codec import resolve
from .value_codec import Decoder, Tree

Rebuild = Callable[[str, dict[str, Any]], Any]
"""Makes an object of another layer from its `stored_as` and its `parts()`."""

_PLAIN_TYPES: Final = ("number", "int", "float", "decimal", "bool", "str", "date", "datetime", "time")


def tuples(tree: Tree) -> Any:
    return tuple(map(tuples, tree)) if type(tree) is list else tree


class Objects:
    def __init__(self, file: LogFile, trees: dict[int, Tree], rebuild: Rebuild | None) -> None:
        self.file, self._trees, self._rebuild = file, trees, rebuild
        self._made: dict[int, Any] = {}
        self._questions: dict[str, Question] = {}
        self.decode = Decoder(file.read_arrow).decode
        self.declared: Declared = {}
        self.known: Known = {}
        for number in sorted(trees):  # an object's parts are older than it, so this recurses little
            self._object(number)

    def _object(self, number: int) -> Any:
        if number not in self._made:
            tree = self._trees[number]
            made = self._made[number] = self.read(tree)
            if isinstance(made, Rule):
                made.from_file = True
            self.known[id(made)] = (number, made, tree[0] != "omitted" and is_whole(tree))
        return self._made[number]

    def read(self, tree: Tree) -> Any:
        if type(tree) is not list:
            return tree
        read = self.read
        match tree:
            case ["object", number]:
                return self._object(number)
            case ["value", kinds, classes, content]:
                return Loaded(self.file, kinds, classes, content)
            case ["omitted", kinds, *digest]:
                return Omitted(kinds, *digest)
            case ["text", content]:
                return self.decode(content)
            case ["extended", start, added]:
                return Extended(read(start), read(added))
            case ["overrides", values]:
                return Overrides(self._each(values))
            case ["parts", stored_as, parts] if self._rebuild is not None:
                return self._rebuild(stored_as, self._each(parts))
            case ["plain", classes, content]:
                return self._plain(classes, content)
            case ["claim", lane, fields, True]:
                return Unrecorded(lane, tuple(fields))
            case ["claim", lane, fields, pieces]:
                return Claim(lane, tuple(fields), read(pieces) or None)
            case ["input", content]:
                return self._input(content | {name: read(content[name]) for name in ("default", "field")})
            case ["formula", content]:
                return DormantFormula(declared=self.declared, **content)
            case ["agent", content]:
                return DormantAgent(declared=self.declared, **content)
            case ["trace", code, files]:
                return Trace(code, {(Kind(kind), path): hashed for kind, path, hashed in files})
            case ["pin", value]:
                return StoredPin(read(value))
            case ["output", run]:
                return Output(tuple(run))
            case ["imported", name, value, version, agent, reads, links, among]:
                record = Entry.unrecorded(name, read(value), version)
                return StoredImport(record, agent, tuples(reads), tuples(links), _sets(among))
            case ["memory", initial, fingerprint, group]:
                return StoredMemory(read(initial), fingerprint, group)
            case ["transient memory", fingerprint, group]:
                return ForgottenMemory(fingerprint, group)
            case ["contents", entries, absorbed, *older]:
                newest = dict(tuples(absorbed))
                return Contents(read(entries), ChainMap(newest, *map(read, older)) if older else newest)
            case ["absorbed", runs]:
                return dict(tuples(runs))
            case ["answer", question, value]:
                return Answer(question, read(value), self._questions.get(question))
            case ["question", id, text, annotation, about, digest]:
                self._questions[digest] = StoredQuestion(id, text, annotation, read(about), digest)
                return self._questions[digest]
            case ["run", basis, outputs, links, remembered, saw, among, made_at, *traced]:
                entries = tuple((name, read(entry)) for name, entry in remembered)
                chosen = None if among is None else _sets(among)
                wrote = self._each(outputs), tuples(links), entries
                return Emission(tuples(basis), *wrote, tuples(saw), chosen, made_at, any(traced))
        return self.decode(tree)

    def overrides_between(self, base: Sealed, own: Sealed) -> Any:
        return self._rebuild and self._rebuild("table overrides", {"base": base, "own": own})

    def _each(self, trees: dict[str, Tree]) -> dict[str, Any]:
        return {name: self.read(tree) for name, tree in trees.items()}

    def _plain(self, classes: Any, content: Tree) -> Any:
        try:
            return Loaded(self.file, [], classes, content).peek()
        except Unfit:
            return self.decode(_without_classes(content))

    def _input(self, content: dict[str, Any]) -> Input:
        """A plain input is declared from the file, so declaring it in the notebook then changes nothing."""
        if content["type"] not in _PLAIN_TYPES or isinstance(content["default"], Sealed):
            content.pop("piecewise", None)  # format 1 has it
            return StoredInput(**content)
        name, default, unit, field = (content[part] for part in ("name", "default", "unit", "field"))
        rule = Input(name, default, resolve(content["type"]), unit, field, created=content["created"])
        rule.group = content["group"]
        return rule


def _sets(collections: dict[str, list[str]]) -> dict[str, frozenset[str]]:
    return {kind: frozenset(ids) for kind, ids in collections.items()}


def _without_classes(tree: Tree) -> Tree:
    """A tree with each instance replaced by its fields, or for an enum by its name."""
    if type(tree) is not list:
        return tree
    return _without_classes(tree[2]) if tree[0] == "instance" else list(map(_without_classes, tree))
