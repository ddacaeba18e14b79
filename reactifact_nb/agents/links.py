"""Named relations between artifacts, which users and agents make."""

from __future__ import annotations

from typing import Any

from ..engine.core import Engine
from ..history.snapshots import Snapshot, exists
from ..model.claims import claim
from ..model.edits import existing
from ..model.naming import checked_name
from .effects import Link
from .facts import LINK, RUN_OF
from .outputs import Imported


def links_in(state: Snapshot) -> list[Link]:
    """Every named link between artifacts that exist."""
    links: list[Any] = []
    for key, record in state.items():
        if isinstance(key, tuple) and record.value is not None:
            if key[0] == LINK:
                links.append(key[1:])
            elif key[0] == RUN_OF or isinstance(record.value, Imported):
                links += record.value.links
    return [
        link for link in dict.fromkeys(links) if exists(state.get(link[0])) and exists(state.get(link[2]))
    ]


def set_link(engine: Engine, source: str, relation: str, target: str, present: bool) -> None:
    key = (LINK, existing(engine, source).name, checked_name(relation), existing(engine, target).name)
    claim(engine, key)
    engine.set_fact(key, present or None)
