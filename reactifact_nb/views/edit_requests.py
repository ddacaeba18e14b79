"""The requests that edit the branch on show."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints

from ..branches import forks, resets, undo
from ..engine.core import RULE, action
from ..errors import DefinitionError, InvalidValue, UnknownArtifact
from ..history.commits import EDIT, PIN, REDO, UNDO
from ..history.snapshots import Lookup, fact
from ..model import edits, pins
from ..model.claims import claim_on
from ..model.inputs import Input
from ..model.part_fields import unit_of
from ..model.pin_rule import pin_keys
from ..query import lookups
from ..values.address import joined
from ..values.formatting import is_number
from ..values.parts import part_of
from ..values.sealed import is_dropped, peeked
from .fields import Field, fields_of_answer, plain_field
from .requests import handler
from .session import Session

Text = Annotated[str, StringConstraints(max_length=100_000)]
Gesture = Annotated[str, StringConstraints(max_length=64)]


@handler("edit", writes=True)
def edit(session: Session, name: Text, text: Text, gesture: Gesture | None = None) -> None:
    """Set an input, a field or a cell. The edits of one gesture, such as a drag, are one undo step."""
    with session.looking():
        artifact, path = edits.address_of(session.engine, name)
        if not isinstance(session.engine.fact((RULE, artifact)), Input):
            raise DefinitionError(f"{artifact!r} is computed, so it cannot be edited. Pin it instead.")
        fields = {field.name: field for field in session.fields(artifact)}
        is_cell = name not in fields and "[" in path
        field = _cell_field(session.state.get, artifact, path) if is_cell else fields.get(name)
    if field is None:
        raise UnknownArtifact.among(name, fields, "control")
    value = field.parse(text)
    action.set(gesture)
    session.engine.write(EDIT, edits.assign, name, value)


def _cell_field(lookup: Lookup, name: str, path: str) -> Field:
    """How a number inside a value is typed."""
    address, value = joined(name, path), part_of(fact(lookup, name), path, name)
    return plain_field(address, float, value if is_number(value) else None, unit_of(lookup, address))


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
        artifact, path = edits.address_of(session.engine, name)
        field = _cell_field(boxes.lookup, artifact, path) if path else pin_field(boxes.lookup, name)
        value = field.parse(text.lower() if text in ("True", "False") else text)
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
    with engine.reading():
        address = edits.address_of(engine, name)
        keys = pins.pins_under(engine, address) if pin_keys(engine.state.get, address.name) else []
        has_own_pin = engine.lane.follows is not None and any(claim_on(engine, key) for key in keys)
    if keys and not has_own_pin:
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
