"""Tells whether a file, a folder or a database has changed, without reading what was not touched."""

from __future__ import annotations

import os
import re
import stat
import time
from contextlib import closing
from enum import StrEnum
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any, Final, NamedTuple

MISSING: Final = "missing"
DATA_ENDINGS: Final = "parquet|arrow|feather|ipc|csv|tsv|n?d?json|xlsx|h5|nc"
LARGEST_READ: Final = 2**30
LARGEST_DUMPED: Final = 2**24
"""A larger file, or database, counts by its size and its time of change."""

_PASSING: Final = re.compile(r"^\.|^~\$|^__pycache__$|-(wal|shm|lock)$")
"""What editors and databases put in a folder while they work."""

Stamp = object
"""Is equal to an earlier one of the same place only if nothing there has changed."""


class Kind(StrEnum):
    FILE = "file"
    FOLDER = "folder"
    DATABASE = "database"


Place = tuple[Kind, str]


class Touch(NamedTuple):
    """What a run found at a place."""

    hashed: str
    surely_read: bool
    """Otherwise the run may as well have written there."""


Touched = dict[Place, Touch | None]
"""None marks what the run wrote."""

_known: dict[Place, tuple[Stamp, str]] = {}


def stamp_of(place: Place) -> Stamp:
    kind, path = place
    return (_stamp(path), _stamp(f"{path}-wal")) if kind == Kind.DATABASE else _stamp(path)


def _stamp(path: str) -> Stamp:
    try:
        about = os.stat(path)  # noqa: PTH116 (making a Path would take longer than the call)
    except (OSError, ValueError):
        return MISSING
    # A file system's clock ticks coarsely, so a young file may change again and look the same.
    tick = 0.02 if about.st_mtime_ns % 10**9 else 2
    if abs(time.time() - about.st_mtime) < tick:
        return object()
    return about.st_mtime_ns, about.st_ctime_ns, about.st_size, about.st_ino


def content_hash(place: Place) -> str:
    """A hash of what is there now, or `MISSING`."""
    stamp = stamp_of(place)
    known = _known.get(place)
    if known is None or known[0] != stamp:
        try:
            known = _known[place] = (stamp, _read(place[0], Path(place[1])))
        except (OSError, ValueError):
            return MISSING
    return known[1]


def _read(kind: Kind, path: Path) -> str:
    about = path.stat()
    if kind == Kind.FOLDER:
        return _hash(sorted(entry.name for entry in path.iterdir() if not _PASSING.search(entry.name)))
    if not stat.S_ISREG(about.st_mode):
        return "no file"  # reading a pipe would take its data away
    if about.st_size > (LARGEST_DUMPED if kind == Kind.DATABASE else LARGEST_READ):
        log = Path(f"{path}-wal")
        return _hash(
            [(each.stat().st_size, each.stat().st_mtime_ns) for each in (path, log) if each.exists()]
        )
    if kind == Kind.DATABASE:
        return _dump_hash(path)
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _dump_hash(path: Path) -> str:
    """By its rows, since writing the same ones again changes a database's bytes."""
    import sqlite3

    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=0)) as db:
            return _hash(list(db.iterdump()))
    except sqlite3.Error as error:
        raise OSError(error) from error


def _hash(value: Any) -> str:
    return sha256(ascii(value).encode()).hexdigest()
