"""Finds artifacts by id, type or link, and open questions."""

from __future__ import annotations

from itertools import count
from typing import Any

from ..agents.outputs import Output
from ..agents.questions import Question
from ..engine.core import Engine, action
from ..engine.holds import RULE
from ..errors import DefinitionError, InvalidValue, UnknownArtifact, brief
from ..history.authors import author_of
from ..history.calls import entry
from ..history.records import COMMIT, Status, exists
from ..model.artifacts import Artifact
from ..model.edits import artifact_names, declare
from ..model.inputs import Input
from ..values.digests import hash_text
from ..values.shapes import type_name
from .provenance import links_in, record_of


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
        nodes = [engine.graph.nodes[name] for name in artifact_names(engine)]
    else:
        nodes = list(engine.catalogue.members.get(type_name(artifact_type), ()))
    nodes.sort(
        key=lambda node: (node.versions[0] if node.versions else engine.state[RULE, node.name])[COMMIT]
    )
    return [Artifact(engine.state[node.key], engine.history) for node in nodes]


def related(engine: Engine, source: str, relation: str | None) -> list[Artifact[Any]]:
    if engine.links[0] != engine.head:
        engine.links = (engine.head, {})
        for link in links_in(engine.state):
            engine.links[1].setdefault(link[0], []).append(link)
    targets = (target for _, name, target in engine.links[1].get(source, ()) if relation in (None, name))
    return [artifact(engine, target) for target in dict.fromkeys(targets)]


def open_questions(engine: Engine) -> list[Question]:
    questions = []
    for runs in engine.catalogue.runs.values():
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
    candidates = (f"{type(data).__name__}:{number}" for number in count(engine.number))
    return next(name for name in candidates if not engine.history.versions.get(name))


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
    node = engine.graph.nodes.get(id)
    if node is None or not isinstance(node.rule, Output) or node.rule.question(engine, id) is None:
        known = [question.id for question in open_questions(engine)]
        raise UnknownArtifact(f"Nothing has asked {id!r}. The open questions are: {known}.")
    current = node.rule.question(engine, id)
    if current is not None and isinstance(asked, Question) and current.digest != asked.digest:
        raise InvalidValue(f"The question {id!r} has changed since you read it. It is now: {current.text}")
    node.rule.assign(engine, node, value)
