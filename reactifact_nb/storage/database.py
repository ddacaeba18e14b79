"""What a sound workbench database looks like, and ways to examine one that leave its bytes alone."""

from __future__ import annotations

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final
from urllib.parse import quote
from zlib import crc32

APPLICATION: Final = b"rfx\0"
SCHEMA: Final = (
    "CREATE TABLE log (number INTEGER PRIMARY KEY, checksum INTEGER, entry TEXT, arrow BLOB)",
    "CREATE TABLE head (number INTEGER, checksum INTEGER)",
)

Mark = tuple[int, int]
"""The number and the checksum of an entry. Checksums are chained, so it stands for all up to there."""
EMPTY: Final[Mark] = (0, 0)


class Damage(Exception):
    """The message says what was found."""


# SQLite quotes a damaged schema in its message, which then cannot be decoded.
_UNSOUND: Final = (Damage, sqlite3.DatabaseError, UnicodeDecodeError)


def connect(path: Path, *, alone: bool = False) -> sqlite3.Connection:
    """Open a database. `alone` only reads it, and ignores the logs that lie beside it."""
    address = f"file:{quote(bytes(path), safe='')}?immutable={int(alone)}"
    db = sqlite3.connect(address, timeout=0.2, isolation_level=None, check_same_thread=False, uri=True)
    db.text_factory = bytes
    db.execute("PRAGMA locking_mode = EXCLUSIVE")
    return db


def pragma(db: sqlite3.Connection, name: str) -> int:
    return int(db.execute(f"PRAGMA {name}").fetchone()[0])


def after(mark: Mark, entry: bytes, arrow: bytes | bytearray) -> Mark:
    return mark[0] + 1, crc32(arrow, crc32(entry, mark[1]))


def entries(db: sqlite3.Connection) -> Iterator[tuple[Mark, bytes]]:
    """Each entry in order, with its mark. Exhaust this before trusting any."""
    if [sql for (sql,) in db.execute("SELECT sql FROM sqlite_master")] != [s.encode() for s in SCHEMA]:
        raise Damage("its tables are not those of a workbench")
    if db.execute("PRAGMA integrity_check(1)").fetchall() != [(b"ok",)]:
        raise Damage("its pages do not fit together")
    recorded, mark = db.execute("SELECT number, checksum FROM head").fetchall(), EMPTY
    reached = recorded == [mark]
    for number, checksum, entry, arrow in db.execute("SELECT * FROM log ORDER BY number"):
        whole = isinstance(entry, bytes) and isinstance(arrow, bytes)
        if not whole or (number, checksum) != after(mark, entry, arrow):
            raise Damage(f"entry {mark[0] + 1} fails its checksum")
        mark = (number, checksum)
        reached = reached or recorded == [mark]
        yield mark, entry
    if not reached:
        raise Damage("its last entries are missing")


def marks(db: sqlite3.Connection) -> list[Mark] | None:
    """The marks that the log has passed through, or None if the database is not sound."""
    try:
        return [EMPTY, *(mark for mark, _ in entries(db))]
    except _UNSOUND:
        return None


def logs_beside(path: Path) -> list[Path]:
    """What SQLite would apply to the database on opening it, whichever database it was written for."""
    logs = (path.with_name(path.name + ending) for ending in ("-wal", "-journal"))
    return [log for log in logs if log.is_file() and log.stat().st_size]


def is_continued_by(path: Path, logs: list[Path]) -> bool:
    """Whether `logs` hold what a killed process had yet to move into this very file. Tried on a copy."""
    if not (path.exists() and path.stat().st_size):
        return False
    with closing(connect(path, alone=True)) as db:
        without, claimed = marks(db), EMPTY
        with suppress(*_UNSOUND):
            claimed = db.execute("SELECT number, checksum FROM head").fetchone()
    with TemporaryDirectory() as folder:
        for file in (path, *logs):
            shutil.copyfile(file, Path(folder, file.name))
        with closing(connect(Path(folder, path.name))) as db:
            with suppress(*_UNSOUND):
                if pragma(db, "page_count") == 0:
                    return without is None and claimed == EMPTY  # killed while creating the file
            together = marks(db)
    if together is None:
        return False
    if without is None:
        return claimed in together  # killed while moving the log in, which leaves the file in pieces
    return without[-1] in together[:-1]
