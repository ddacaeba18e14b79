"""The requests that edit the branch on show."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints

from ..branches import forks, resets, undo
from ..engine.core import RULE, action
from ..errors import DefinitionError, InvalidValue, UnknownArtifact
from ..history.commits import EDIT, PIN, REDO, UNDO
from ..history.snapshots import Lookup
from ..model import edits, pins
from ..model.claims import claim_on
from ..model.inputs import Input
from ..model.pin_rule import PINNED
from ..query import lookups
from ..values.sealed import is_dropped, peeked
from .fields import Field, fields_of_answer, plain_field
from .requests import handler
from .session import Session
from .story import unit_of

Text = Annotated[str, StringConstraints(max_length=100_000)]
Gesture = Annotated[str, StringConstraints(max_length=64)]


@handler("edit", writes=True)
def edit(session: Session, name: Text, text: Text, gesture: Gesture | None = None) -> None:
    """Set an input or one of its fields. The edits of one gesture, such as a drag, are one undo step."""
    with session.looking():
        artifact = edits.address_of(session.engine, name).name
        if not isinstance(session.engine.fact((RULE, artifact)), Input):
            raise DefinitionError(f"{artifact!r} is computed, so it cannot be edited. Pin it instead.")
        fields = {field.name: field for field in session.fields(artifact)}
    if name not in fields:
        raise UnknownArtifact.among(name, fields, "control")
    value = fields[name].parse(text)
    action.set(gesture)
    session.engine.write(EDIT, edits.assign, name, value)


@handler("undo", writes=True)
def undo_step(session: Session) -> None:
    with session.looking():
        engine = session.detours.to_undo(session.engine)
    engine.write(UNDO, undo.undo)


@handler("redo", writes=True)
def redo_step(session: Session) -> None:
    with session.looking():
        engine = session.detours.to_redo(session.engine)
    engine.write(REDO, undo.redo)


def pin_field(lookup: Lookup, name: str) -> Field:
    """How a pin is typed: like the value that it replaces or, for lack of one, as a Python literal."""
    record = lookup(name)
    known = record is not None and record.version is not None and not is_dropped(record.value)
    value = peeked(record.value) if record and known else None
    return plain_field(name, Any, value, unit_of(lookup, name))


@handler("pin", writes=True)
def pin(session: Session, name: Text, text: Text) -> None:
    with session.looking() as boxes:
        value = pin_field(boxes.lookup, name).parse(text.lower() if text in ("True", "False") else text)
    if value is None:
        raise InvalidValue(f"Type the value to hold {name!r} at.")
    session.engine.write(PIN, pins.pin, name, value)


@handler("unpin", writes=True)
def unpin(session: Session, name: Text) -> None:
    session.engine.write(PIN, pins.unpin, name)


@handler("reset", writes=True)
def reset(session: Session, name: Text, branch: Text) -> None:
    """Drop an override or a pin, on any branch."""
    engine = forks.named(session.engine.project, branch)
    key = (PINNED, name)
    is_own_pin = engine.lane.follows is not None and claim_on(engine, key) is not None
    if engine.fact(key) is not None and not is_own_pin:
        engine.write(PIN, pins.unpin, name)
    else:
        engine.write(EDIT, resets.reset, name)


@handler("answer", writes=True)
def answer(session: Session, name: Text, digest: Text, texts: dict[str, Text]) -> None:
    with session.looking():
        asked = (each for each in lookups.open_questions(session.engine) if each.id == name)
        question = next((each for each in asked if str(each.digest) == digest), None)
        if question is None:
            raise UnknownArtifact("That question has changed, or has been answered.")
        fields = fields_of_answer(question.type)
        values = {
            field.name: field.parse(texts.get(field.name, ""))
            for field in fields
            if texts.get(field.name) or field.info.is_required()
        }
        is_model = isinstance(question.type, type) and issubclass(question.type, BaseModel)
        session.engine.write(EDIT, lookups.answer, name, values if is_model else values["answer"])
