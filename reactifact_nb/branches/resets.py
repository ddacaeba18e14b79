"""Lets a scenario follow its parent again in something that it overrides."""

from __future__ import annotations

from ..agents.facts import ANSWER
from ..engine.core import AGENT, RULE, Engine
from ..errors import DefinitionError, UnknownArtifact
from ..history.merge import Divisible
from ..history.records import Key
from ..model.claims import Claim, Pieces, claim_key, claim_on
from ..model.edits import address_of
from ..model.pin_rule import PINNED
from ..model.pins import pins_under
from ..values.address import Address, joined, starts_of
from ..values.parts import parts_at
from .follow import follow_keys


def reset(engine: Engine, text: str) -> None:
    """`text` is an agent's name or any address."""
    parent = engine.upstream
    if parent is None or engine.lane.follows is None:
        raise DefinitionError(f"{engine.lane.name!r} is no scenario, so it has no overrides to reset.")
    is_known_here = engine.fact((AGENT, text)) or claim_on(engine, (RULE, text))
    address = Address(text) if is_known_here else address_of(engine, text)
    name, path = address
    claims: dict[Key, Claim | None] = {}
    if not (path and engine.rule(name).is_input):
        # A part that the scenario has unpinned is listed by its parent only.
        claims |= dict.fromkeys(pins_under(engine, address, parent))
    if not path:
        claims |= dict.fromkeys([(RULE, name), (AGENT, name), name, (PINNED, name), (ANSWER, name)])
    elif own := claim_on(engine, name):
        claims[name] = _without(engine, own, address)
    elif claim_on(engine, (PINNED, name)):
        raise _only_whole(name)
    elif not claims:
        parts_at(engine.fact(name), path, name)  # a slip is refused, though there is nothing to reset
    for key, claim in claims.items():
        engine.set_fact(claim_key(key), claim)
    follow_keys(engine, parent, claims)


def _without(engine: Engine, own: Claim, address: Address) -> Claim | None:
    """What is left of the claim on an input."""
    if own.pieces is not None:
        rest = own.pieces.without(address.name, _overridden_pieces(engine, own.pieces, address))
        return None if rest is None else own._replace(pieces=rest)
    name, value = address.name, engine.fact(address.name)
    if isinstance(value, Divisible):
        raise _only_whole(name)
    gone = {part.path for part in parts_at(value, address.path, name)}
    around = {"", *(start for path in gone for start in starts_of(path)[:-1])}
    # What was set as a whole has each of its parts overridden.
    paths, kept = list(own.fields or [""]), []
    for path in paths:
        if path in around:
            paths += [part.path for part in parts_at(value, joined(path, "[*]"), name)]
        elif gone.isdisjoint(starts_of(path)):
            kept.append(path)
    return own._replace(fields=tuple(kept)) if kept else None


def _overridden_pieces(engine: Engine, pieces: Pieces, address: Address) -> set[str]:
    name, ids = address.name, pieces.ids(address.name)
    if str(address) in ids:  # it may be a row that the scenario has deleted
        return {str(address)}
    asked = {joined(name, part.path) for part in parts_at(engine.fact(name), address.path, name)}
    if asked.isdisjoint(ids):
        raise UnknownArtifact.among(str(address), ids, "override")
    return asked


def _only_whole(name: str) -> DefinitionError:
    return DefinitionError(f"{name!r} is overridden as a whole, so reset all of it: reset({name!r}).")
