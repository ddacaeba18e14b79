"""The stored forms of rules, runs and answers. `objects.py` reads them back."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from ..agents.effects import Emission
from ..agents.memory import Contents, Memory
from ..agents.outputs import Imported, Output
from ..agents.questions import Answer, Question
from ..code.traces import Trace
from ..engine.core import AGENT, Rule
from ..history.records import VALUE, Key
from ..model.inputs import Input
from ..model.pins import Pin
from ..redaction import redact
from ..values.growing import layers_of
from ..values.sealed import Sealed, seal
from . import type_codec as hints
from .dormant import Meaning
from .value_codec import Tree, Unstorable

if TYPE_CHECKING:
    from .journal import Entry


def describe(entry: Entry, key: Key, fact: Any) -> Tree:
    match fact:
        case Emission():
            return _emission(entry, fact)
        case Answer():
            return ["answer", fact.question, entry.value(fact.value)]
        case Contents():
            newest, *older = layers_of(fact.absorbed)
            shared = (entry.shared(layer, partial(_absorbed, layer)) for layer in older)
            return ["contents", entry.value(fact.entries), list(newest.items()), *shared]
        case Trace():
            # An address with a password passes for a file that is missing, which it is when hidden too.
            files = [[kind, redact(path), hashed] for (kind, path), hashed in fact.files.items()]
            return ["trace", fact.code, files]
        case Pin():
            return ["pin", entry.value(fact.value)]
        case Output():
            return ["output", fact.run]
        case Imported():
            value, version = entry.value(fact.record.value), fact.record.version
            return [
                "imported",
                key[1],
                value,
                version,
                fact.agent,
                fact.reads,
                fact.links,
                _ids(fact.collections),
            ]
        case Memory() if fact.stored:
            return ["memory", entry.value(fact.initial), fact.fingerprint, fact.group]
        case Memory():
            return ["transient memory", fact.fingerprint, fact.group]
        case Input():
            return parts(entry, fact) if getattr(fact, "stored_as", None) else _input(entry, fact)
        case Rule():
            return _code(key, fact)
    raise Unstorable(f"an object of type {type(fact).__name__}")


def is_whole(tree: Tree) -> bool:
    """Whether all of an object was stored. Only a run can lack something, and it then has no fingerprint."""
    return bool(tree[0] != "run" or tree[1][0])


def parts(entry: Entry, thing: Any) -> Tree:
    """An object of a layer that this one does not know, such as a table, as the parts that it names."""
    return ["parts", thing.stored_as, {name: entry.value(part) for name, part in thing.parts().items()}]


def overrides(entry: Entry, box: Sealed) -> Tree:
    return {name: entry.value(seal(value)) for name, value in box.peek().items()}


def _absorbed(layer: dict[Key, int]) -> Tree:
    return ["absorbed", list(layer.items())]


def _description(name: str, rule: Rule) -> dict[str, Any]:
    meaning = Meaning.hash_of(rule.meaning())
    return {"name": name, "role": rule.role, "meaning": meaning, "source": redact(rule.source)} | {
        "unit": rule.unit,
        "group": rule.group,
    }


def _code(key: Key, rule: Any) -> Tree:
    common = _description(key[1], rule) | {"fingerprint": rule.fingerprint}
    if key[0] == AGENT:
        return ["agent", common | {"remembers": rule.remembers}]
    return ["formula", common | {"needs": rule.needs, "reads": rule.reads, "cache": rule.options.cache}]


def _input(entry: Entry, rule: Input) -> Tree:
    checks: dict[str, Any] = {"type": None, "field": ["dict"]}
    if type(rule) is Input:
        with suppress(Unstorable):
            classes, field = entry.encoded(rule.field)
            checks = checks if classes else {"type": hints.describe(rule.type), "field": field}
    own = {"default": entry.value(rule.default), "created": rule.created}
    return ["input", _description(rule.name, rule) | checks | own]


def _emission(entry: Entry, emission: Emission) -> Tree:
    fingerprint, reads = emission.basis
    outputs = {}
    for id, output in emission.outputs.items():
        try:
            outputs[id] = _question(entry, output) if isinstance(output, Question) else entry.value(output)
        except Unstorable:
            outputs[id] = entry.optional(output) if isinstance(output, Sealed) else ["omitted", []]
            fingerprint = ""  # no code matches it, so the agent runs again
    for id, version in reads:
        if version is not None and not entry.is_transient(id):
            # What it read keeps its version after reopening only if there is a value to compare with.
            read = entry.engine.history.versions[id][version : version + 1]
            if read and isinstance(read[0][VALUE], Sealed):
                entry.optional(read[0][VALUE])
    remembered = [
        [name, entry.value(item)] for name, item in emission.remembered if not entry.is_transient(name)
    ]
    among = None if emission.among is None else _ids(emission.among)
    return [
        "run",
        [fingerprint, reads],
        outputs,
        emission.links,
        remembered,
        emission.saw,
        among,
        emission.made_at,
        emission.traced,
    ]


def _question(entry: Entry, question: Question) -> Tree:
    entry.refuse_secrets(question.text)
    type_tree = hints.describe(question.type)
    return ["question", question.id, question.text, type_tree, entry.value(question.about), question.digest]


def _ids(collections: Any) -> dict[str, list[str]]:
    return {kind: sorted(ids) for kind, ids in collections.items()}
