"""The stored forms of the built-in rules and facts. A new kind brings its own: see `own_kinds.py`."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Final

from ..agents.effects import Emission
from ..agents.memory import Contents, Memory
from ..agents.outputs import Imported, Output
from ..agents.questions import Answer, Question
from ..code.traces import Trace
from ..engine.core import AGENT, Rule
from ..engine.tasks import Task
from ..history.records import Key
from ..history.snapshots import Entry
from ..model.claims import Claim
from ..model.inputs import Input
from ..model.pin_rule import Pin
from ..redaction import redact
from ..values.append_only import layers_of
from ..values.places import Kind
from ..values.sealed import Sealed, seal
from . import type_codec as hints
from .dormant import DormantAgent, DormantFormula, Meaning
from .format_1_overrides import Unrecorded
from .forms import Tree, Unstorable
from .object_reader import ObjectReader, Readers, tuples
from .object_writer import ObjectWriter
from .own_kinds import stored_kind
from .repeats import is_transient
from .stored_rules import ForgottenMemory, StoredImport, StoredInput, StoredMemory, StoredPin, StoredQuestion
from .stored_values import Overrides

_PLAIN_TYPES: Final = ("number", "int", "float", "decimal", "bool", "str", "date", "datetime", "time")


def write_fact(out: ObjectWriter, key: Key, fact: Any) -> Tree:
    """What a record holds for a fact: a small one itself, and else a reference to an object."""
    if isinstance(fact, Claim):
        return ["claim", fact.lane, fact.fields, out.value(fact.pieces)]
    if type(fact) is tuple:
        return ["plain", *out.encoded(fact)]
    if stored_kind(fact):
        return out.shared(fact, partial(_own_kind, out, key, fact))
    writer = _writer_of(fact)
    return out.value(fact) if writer is None else out.shared(fact, partial(writer, out, key, fact))


def _writer_of(fact: Any) -> Any:
    return next((_WRITERS[cls] for cls in type(fact).__mro__ if cls in _WRITERS), None)


def _own_kind(out: ObjectWriter, key: Key, fact: Any) -> Tree:
    """A rule is also described like any other, for a kernel that does not have its class yet."""
    is_described = isinstance(fact, Rule) and not vars(type(fact)).get("always_importable")
    return [*out.parts(fact), *([_writer_of(fact)(out, key, fact)] if is_described else [])]


def _description(name: str, rule: Rule) -> dict[str, Any]:
    identity = {"name": name, "role": rule.role, "meaning": Meaning.hash_of(rule.meaning())}
    return identity | {"source": redact(rule.source), "unit": rule.unit, "group": rule.group}


def _write_rule(_: ObjectWriter, key: Key, rule: Rule) -> Tree:
    common = _description(key[1], rule) | {"fingerprint": rule.fingerprint}
    if key[0] == AGENT:
        return ["agent", common | {"remembers": getattr(rule, "remembers", ())}]
    reads, cache = getattr(rule, "reads", rule.needs), isinstance(rule, Task) and rule.options.cache
    return ["formula", common | {"needs": rule.needs, "reads": reads, "cache": cache}]


def _write_input(out: ObjectWriter, _: Key, rule: Input) -> Tree:
    checks: dict[str, Any] = {"type": None, "field": ["dict"]}
    if type(rule) is Input:
        with suppress(Unstorable):
            classes, field = out.encoded(rule.field)
            checks = checks if classes else {"type": hints.describe(rule.type), "field": field}
    own = {"default": out.value(rule.default), "created": rule.created}
    return ["input", _description(rule.name, rule) | checks | own]


def _read_input(source: ObjectReader, content: dict[str, Any]) -> Input:
    """A plain input is declared from the file, so declaring it in the notebook then changes nothing."""
    default, field = source.read(content["default"]), source.read(content["field"])
    if content["type"] not in _PLAIN_TYPES or isinstance(default, Sealed):
        content = content | {"default": default, "field": field}
        content.pop("piecewise", None)  # format 1 has it
        return StoredInput(**content)
    annotation = hints.resolve(content["type"])
    rule = Input(content["name"], default, annotation, content["unit"], field, created=content["created"])
    rule.group = content["group"]
    return rule


def _write_memory(out: ObjectWriter, _: Key, memory: Memory) -> Tree:
    if memory.stored:
        return ["memory", out.value(memory.initial), memory.fingerprint, memory.group]
    return ["transient memory", memory.fingerprint, memory.group]


def _write_contents(out: ObjectWriter, _: Key, contents: Contents) -> Tree:
    newest, *older = layers_of(contents.absorbed)
    shared = (out.shared(layer, partial(_absorbed, layer)) for layer in older)
    return ["contents", out.value(contents.entries), list(newest.items()), *shared]


def _absorbed(layer: dict[Key, int]) -> Tree:
    return ["absorbed", list(layer.items())]


def _read_contents(source: ObjectReader, entries: Tree, absorbed: Tree, *older: Tree) -> Contents:
    newest = dict(tuples(absorbed))
    return Contents(source.read(entries), ChainMap(newest, *map(source.read, older)) if older else newest)


def _write_trace(_: ObjectWriter, __: Key, trace: Trace) -> Tree:
    # An address with a password passes for a file that is missing, which it is when hidden too.
    files = [[kind, redact(path), hashed] for (kind, path), hashed in trace.files.items()]
    return ["trace", trace.code, files]


def _write_overrides(out: ObjectWriter, _: Key, box: Sealed) -> Tree:
    return ["overrides", {name: out.value(seal(value)) for name, value in box.peek().items()}]


def _write_import(out: ObjectWriter, key: Key, rule: Imported) -> Tree:
    value, version = out.value(rule.record.value), rule.record.version
    return ["imported", key[1], value, version, rule.agent, rule.reads, rule.links, _ids(rule.collections)]


def _read_import(source: ObjectReader, *content: Tree) -> Imported:
    name, value, version, agent, reads, links, among = content
    record = Entry.unrecorded(name, source.read(value), version)
    return StoredImport(record, agent, tuples(reads), tuples(links), _sets(among))


def _write_run(out: ObjectWriter, _: Key, run: Emission) -> Tree:
    engine, (fingerprint, reads) = out.engine, run.basis
    outputs = {}
    for id, output in run.outputs.items():
        try:
            outputs[id] = _write_question(out, output) if isinstance(output, Question) else out.value(output)
        except Unstorable:
            outputs[id] = out.omitted(output)
            fingerprint = ""  # no code matches it, so the agent runs again
    for id, version in reads:
        # What it read keeps its version after reopening only if there is a value to compare with.
        if version is None or version >= engine.history.version_count(id) or is_transient(engine, id):
            continue
        if isinstance(read := engine.history.version(id, version).value, Sealed):
            out.optional(read)
    remembered = [[name, out.value(item)] for name, item in run.remembered if not is_transient(engine, name)]
    wrote, among = (outputs, run.links, remembered), None if run.among is None else _ids(run.among)
    return ["run", [fingerprint, reads], *wrote, run.saw, among, run.made_at, run.traced]


def _read_run(source: ObjectReader, *content: Tree) -> Emission:
    basis, outputs, links, remembered, saw, among, made_at, *traced = content
    entries = tuple((name, source.read(entry)) for name, entry in remembered)
    wrote, chosen = (source.each(outputs), tuples(links), entries), None if among is None else _sets(among)
    return Emission(tuples(basis), *wrote, tuples(saw), chosen, made_at, any(traced))


def _write_question(out: ObjectWriter, question: Question) -> Tree:
    out.refuse_secrets(question.text)
    type_tree = hints.describe(question.type)
    return ["question", question.id, question.text, type_tree, out.value(question.about), question.digest]


def _read_question(source: ObjectReader, *content: Tree) -> Question:
    id, text, annotation, about, digest = content
    question = source.questions[digest] = StoredQuestion(id, text, annotation, source.read(about), digest)
    return question


def _read_claim(source: ObjectReader, lane: int, fields: list[str], pieces: Tree) -> Claim:
    if pieces is True:
        return Unrecorded(lane, tuple(fields))
    return Claim(lane, tuple(fields), source.read(pieces) or None)


def _ids(collections: Any) -> dict[str, list[str]]:
    return {kind: sorted(ids) for kind, ids in collections.items()}


def _sets(collections: dict[str, list[str]]) -> dict[str, frozenset[str]]:
    return {kind: frozenset(ids) for kind, ids in collections.items()}


_WRITERS: Final[dict[type, Callable[[ObjectWriter, Key, Any], Tree]]] = {
    Rule: _write_rule,
    Input: _write_input,
    Memory: _write_memory,
    Contents: _write_contents,
    Trace: _write_trace,
    Sealed: _write_overrides,
    Imported: _write_import,
    Emission: _write_run,
    Pin: lambda out, _, pin: ["pin", out.value(pin.value)],
    Output: lambda _, __, output: ["output", output.run],
    Answer: lambda out, _, answer: ["answer", answer.question, out.value(answer.value)],
}
"""A subclass is written as its nearest base here is."""

READERS: Final[Readers] = {
    "formula": lambda source, content: DormantFormula(declared=source.declared, **content),
    "agent": lambda source, content: DormantAgent(declared=source.declared, **content),
    "input": _read_input,
    "memory": lambda source, initial, *rest: StoredMemory(source.read(initial), *rest),
    "transient memory": lambda _, fingerprint, group: ForgottenMemory(fingerprint, group),
    "contents": _read_contents,
    "absorbed": lambda _, runs: dict(tuples(runs)),
    "trace": lambda _, code, files: Trace(code, {(Kind(kind), path): hashed for kind, path, hashed in files}),
    "overrides": lambda source, values: Overrides(source.each(values)),
    "imported": _read_import,
    "run": _read_run,
    "question": _read_question,
    "claim": _read_claim,
    "pin": lambda source, value: StoredPin(source.read(value)),
    "output": lambda _, run: Output(tuple(run)),
    "answer": lambda source, digest, value: Answer(digest, source.read(value), source.questions.get(digest)),
}
