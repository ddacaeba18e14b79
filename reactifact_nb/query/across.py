"""One artifact, or a part of one, on several branches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ..engine.core import Engine
from ..errors import UnknownArtifact
from ..values.address import Address, joined
from ..values.parts import container_of, leaves_at, part_of
from ..values.sealed import is_dropped, isolate


def across(engines: Sequence[Engine], address: Address) -> pd.Series | pd.DataFrame:
    """A value for each branch or, if it has parts, a row for each label and a column for each branch.

    It never waits. A branch where the value is not fresh, or has no such part, has NaN.
    """
    names = [engine.lane.name for engine in engines]
    found = {name: value for name, each in zip(names, engines, strict=True) for value in _on(each, address)}
    if not any(isinstance(value, pd.Series) for value in found.values()):
        return pd.Series(found, name=str(address)).reindex(names)
    columns = {name: value for name, value in found.items() if isinstance(value, pd.Series)}
    return pd.concat(columns, axis=1, sort=False).reindex(columns=names)


def _on(engine: Engine, address: Address) -> list[Any]:
    """The fresh value, with its parts as a Series, or nothing."""
    name, path = address
    entry = engine.state.get(name)
    if entry is None or entry.hold is not None or is_dropped(entry.value):
        return []
    try:
        value = part_of(entry.value, path, name)
    except UnknownArtifact:
        return []
    if isinstance(value, pd.Series) or container_of(value) is None:
        return [isolate(value)]
    leaves = list(leaves_at(entry.value, path, name))
    is_flat = all(len(leaf.labels) == 1 for leaf in leaves)
    labels = [leaf.labels[0] if is_flat else joined(name, leaf.path) for leaf in leaves]
    return [pd.Series([isolate(leaf.value) for leaf in leaves], labels)]
