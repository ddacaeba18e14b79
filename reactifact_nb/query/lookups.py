"""Finds artifacts by id, type or link, and open questions."""

from __future__ import annotations

from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

from ..agents.catalogue import catalogue_of
from ..agents.effects import Link
from ..agents.links import links_in
from ..agents.outputs import Output
from ..agents.questions import Question
from ..engine.core import RULE, Engine, action
from ..errors import DefinitionError, InvalidValue, UnknownArtifact, brief
from ..history.authors import author_of
from ..history.calls import entry
from ..history.records import Status
from ..history.snapshots import exists
from ..model.artifacts import Artifact
from ..model.edits import declare
from ..model.inputs import Input
from ..values.digests import hash_text
from ..values.shapes import type_name
from .provenance import record_of

_links: WeakKeyDictionary[Engine, tuple[int, dict[str, list[Link]]]] = WeakKeyDictionary()
"""A branch's links by their source, as of a commit."""


def artifact(engine: Engine, name: str) -> Artifact[Any]:
    return Artifact(record_of(engine.state, name), engine.history)


def artifact_or_none(engine: Engine, name: str) -> Artifact[Any] | None:
    if isinstance(name, type):
        raise DefinitionError(f"get takes an id. For a type, use context.latest({name.__name__}).")
    return Artifact(engine.state[name], engine.history) if exists(engine.state.get(name)) else None


def of_type(engine: Engine, artifact_type: type | None) -> list[Artifact[Any]]:
    """The artifacts of a type, or all, in the order of their creation."""
    if not isinstance(artifact_type, type | None):
        raise DefinitionError(
            f"Expected a class, not {brief(artifact_type)}. For an id, use context.get(id)."
        )
    if artifact_type is None:
        nodes = list(filter(None, map(engine.node, engine.state.artifact_names())))
    else:
        nodes = list(catalogue_of(engine).members.get(type_name(artifact_type), ()))
    nodes.sort(
        key=lambda node: (
            (
                engine.history.version(node.key, 0)
                if engine.history.version_count(node.key)
                else engine.state[RULE, node.name]
            ).commit
        )
    )
    return [Artifact(engine.state[node.key], engine.history) for node in nodes]


def related(engine: Engine, source: str, relation: str | None) -> list[Artifact[Any]]:
    head, links = _links.get(engine, (-1, {}))
    if head != engine.head:
        _links[engine] = (engine.head, links := {})
        for link in links_in(engine.state):
            links.setdefault(link[0], []).append(link)
    targets = (target for _, name, target in links.get(source, ()) if relation in (None, name))
    return [artifact(engine, target) for target in dict.fromkeys(targets)]


def open_questions(engine: Engine) -> list[Question]:
    questions = []
    for runs in catalogue_of(engine).runs.values():
        for node in (child for run in runs for child in run.children):
            waits = node.hold is not None and node.hold[:2] == (Status.WAITING, node.key)
            if (
                waits
                and isinstance(node.rule, Output)
                and (question := node.rule.question(engine, node.name))
            ):
                questions.append(question)
    return questions


def create(engine: Engine, data: Any, id: str | None) -> str:
    """Declare data as an input."""
    if isinstance(data, type):
        raise InvalidValue(f"{data.__name__} is a class. Create an instance: {data.__name__}(...).")
    if id is None:
        id = _new_id(engine, data) if author_of(action.get()) is None else _id_in_cell(engine, data)
    declare(engine, {(RULE, id): Input(id, data, created=True)})
    return id


def _new_id(engine: Engine, data: Any) -> str:
    """An id that is new to every branch."""
    candidates = (f"{type(data).__name__}:{number}" for number in count(len(engine.history.versions)))
    return next(name for name in candidates if not engine.history.version_count(name))


def _id_in_cell(engine: Engine, data: Any) -> str:
    """A cell that runs again gets the id that it got for the same data before."""
    call = ("create", str(engine.lane.id), hash_text(repr(data)))
    key, known = engine.calls.recall(engine.state.get, call, action.get())
    earlier = known and engine.fact((RULE, known[0]))
    if known and isinstance(earlier, Input) and Input(known[0], data).same_default(earlier):
        return str(known[0])
    id = _new_id(engine, data)
    engine.set_fact(key, entry(action.get(), id))
    return id


def answer(engine: Engine, asked: Question | str, value: Any) -> None:
    id = asked if isinstance(asked, str) else asked.id
    node = engine.node(id)
    if node is None or not isinstance(node.rule, Output) or node.rule.question(engine, id) is None:
        known = [question.id for question in open_questions(engine)]
        raise UnknownArtifact(f"Nothing has asked {id!r}. The open questions are: {known}.")
    current = node.rule.question(engine, id)
    if current is not None and isinstance(asked, Question) and current.digest != asked.digest:
        raise InvalidValue(f"The question {id!r} has changed since you read it. It is now: {current.text}")
    node.rule.assign(engine, node, value)
