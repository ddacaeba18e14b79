"""The SQLite file: a checksummed log of entries, which one process at a time may add to."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final
from zlib import crc32

from ..errors import StorageError

FORMAT: Final = 1
APPLICATION: Final = b"rfx\0"
SCHEMA: Final = (
    "CREATE TABLE log (number INTEGER PRIMARY KEY, checksum INTEGER, entry TEXT, arrow BLOB)",
    "CREATE TABLE head (number INTEGER, checksum INTEGER)",
)
SETTLE_SECONDS: Final = 0.5
"""How long an entry may stay in SQLite's write-ahead log only, where a copy of the file would miss it."""
SETTLE_BYTES: Final = 16 * 2**20
_PAGE_BYTES: Final = 4096

_DAMAGE: Final = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


class LogFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.head = (0, 0)
        """The number and the checksum of the last entry."""
        self.closed = False
        self._guard = threading.RLock()
        self._owner = os.getpid()
        self._connections: list[sqlite3.Connection] = []
        self._lock_path: Path | None = None
        self._unsettled = 0
        self._timer: threading.Timer | None = None
        try:
            with self._explained("opened"):
                self._check_header()
                self._lock()
                self._db = self._connect(path)
                self._create_or_check()
                self._stamp = self._stamp_now()
        except BaseException:
            self.close()
            raise

    def damaged(self, finding: object) -> StorageError:
        return StorageError(
            f"{self.path} is damaged ({finding}). It was left as it is: restore a copy, or use another path."
        )

    def _check_header(self) -> None:
        """SQLite may tidy up a database that it opens, so it is shown none but ours."""
        if not self.path.parent.is_dir():
            raise StorageError(f"{self.path} cannot be created: its folder does not exist.")
        if not self.path.exists():
            return
        if not self.path.is_file():
            raise StorageError(f"{self.path} is not a file. Name one, such as 'plan.rfx'.")
        with self.path.open("r+b") as file:
            header = file.read(100)
        if header and not (header.startswith(b"SQLite format 3\0") and header[68:72] == APPLICATION):
            raise StorageError(
                f"{self.path} is not a workbench file, or its start is damaged. Use another path."
            )
        if (version := int.from_bytes(header[60:64])) > FORMAT:
            raise StorageError(
                f"{self.path} has format {version}, which is newer than format {FORMAT} of this "
                "reactifact_nb. Upgrade reactifact_nb to open it."
            )

    def _connect(self, path: Path) -> sqlite3.Connection:
        db = sqlite3.connect(path, timeout=0.2, isolation_level=None, check_same_thread=False)
        self._connections.append(db)
        db.text_factory = bytes
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        return db

    def _lock(self) -> None:
        # A process loses its lock on a file when any of its code closes that file, as a backup copy does.
        path = self.path.with_name(self.path.name + "-lock")
        self._connect(path).executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        self._lock_path = path

    def _create_or_check(self) -> None:
        db = self._db
        if db.execute("PRAGMA page_count").fetchone() == (0,):
            marks = f"PRAGMA application_id = {int.from_bytes(APPLICATION)}; PRAGMA user_version = {FORMAT}"
            db.executescript(f"BEGIN; {marks}; {'; '.join(SCHEMA)}; INSERT INTO head VALUES (0, 0); COMMIT")
        if [sql for (sql,) in db.execute("SELECT sql FROM sqlite_master")] != [s.encode() for s in SCHEMA]:
            raise self.damaged("its tables are not those of a workbench")
        if db.execute("PRAGMA integrity_check(1)").fetchall() != [(b"ok",)]:
            raise self.damaged("its pages do not fit together")

    def entries(self) -> Iterator[bytes]:
        """Each entry in order. Exhaust this before trusting any, and before adding one."""
        with self._explained("read"):
            recorded = self._db.execute("SELECT number, checksum FROM head").fetchall()
            reached = recorded == [self.head]
            for number, checksum, entry, arrow in self._db.execute("SELECT * FROM log ORDER BY number"):
                whole = isinstance(entry, bytes) and isinstance(arrow, bytes)
                if not whole or (number, checksum) != self._after(entry, arrow):
                    raise self.damaged(f"entry {self.head[0] + 1} fails its checksum")
                self.head = (number, checksum)
                reached = reached or recorded == [self.head]
                yield entry
            if not reached:
                raise self.damaged("its last entries are missing")

    def begin_writing(self) -> None:
        with self._explained("opened"):
            self._db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0;"
                "BEGIN EXCLUSIVE; COMMIT"
            )
            self._stamp = self._stamp_now()

    def _after(self, entry: bytes, arrow: bytes | bytearray) -> tuple[int, int]:
        return self.head[0] + 1, crc32(arrow, crc32(entry, self.head[1]))

    def append(self, entry: str, arrow: bytes | bytearray = b"") -> None:
        """Add an entry. Once this returns, it outlives the process."""
        with self._guard:
            if not self.is_current():
                raise self._out_of_reach()
            head = self._after(entry.encode(), arrow)
            self._unsettled += _PAGE_BYTES + len(entry) + len(arrow)
            try:
                # After an interrupt between these two lines, the next entry takes this one's place.
                self._db.execute("REPLACE INTO log VALUES (?, ?, ?, ?)", (*head, entry, arrow))
                self.head = head
            except (sqlite3.Error, OverflowError) as error:
                self.settle()  # this gives back the space that the attempt took
                raise self._failure("written", error) from error
            if self._unsettled > SETTLE_BYTES:
                self.settle("RESTART")  # more is coming, so the log keeps its space
            if self._timer is None:
                self._timer = threading.Timer(SETTLE_SECONDS, self._settle_late)
                self._timer.daemon = True
                self._timer.start()

    def read_arrow(self, number: int, start: int, size: int, checksum: int) -> bytes:
        with self._guard, self._explained("read"):
            if self.closed:
                raise self._out_of_reach()
            with self._db.blobopen("log", "arrow", number, readonly=True) as blob:
                blob.seek(start)
                content = blob.read(size)
        if crc32(content) != checksum:
            raise self.damaged(f"the data of entry {number} fails its checksum")
        return content

    def _settle_late(self) -> None:
        with self._guard:
            self._timer = None
            self.settle()

    def settle(self, mode: str = "TRUNCATE") -> None:
        """Move the write-ahead log into the file. If that fails, the log still holds every entry."""
        with self._guard:
            if self.closed or self._owner != os.getpid() or not self._unsettled:
                return
            now = self._stamp_now()
            in_place = now[:2] == self._stamp[:2]
            if in_place and now != self._stamp:
                # Something else was copied over the file, which our pages would damage.
                with suppress(OSError):
                    os.truncate(f"{self.path}-wal", 0)
                return
            try:
                with suppress(sqlite3.Error):
                    self._db.execute("UPDATE head SET number = ?, checksum = ?", self.head)
                with suppress(sqlite3.Error):
                    self._db.execute(f"PRAGMA wal_checkpoint({mode})").fetchall()
                    self._unsettled = 0 if mode == "TRUNCATE" else 1
            finally:
                self._stamp = self._stamp_now() if in_place else self._stamp

    def _stamp_now(self) -> tuple[int, ...]:
        try:
            about = self.path.stat()
        except OSError:
            return ()
        return about.st_dev, about.st_ino, about.st_size, about.st_mtime_ns

    def is_current(self) -> bool:
        """Whether this process has the file open, and nothing else has touched it."""
        with self._guard:
            return not self.closed and self._owner == os.getpid() and self._stamp == self._stamp_now()

    def is_at(self, path: Path) -> bool:
        """Whether `path` leads to this file, under whatever name."""
        with suppress(OSError):
            about = path.stat()
            return path == self.path or (about.st_dev, about.st_ino) == self._stamp[:2]
        return path == self.path

    def _out_of_reach(self) -> StorageError:
        if self._owner != os.getpid():
            return StorageError(f"{self.path} belongs to the process that opened it, not to a fork of it.")
        cause = "has been closed" if self.closed else "was moved, deleted or changed by another program"
        return StorageError(
            f"{self.path} {cause}. Nothing was changed here: run the cell that opens it again."
        )

    def close(self) -> None:
        if self._owner != os.getpid():
            return
        with self._guard:
            if self._timer is not None:
                self._timer.cancel()
            self.settle()
            self.closed = True
            while self._connections:
                self._connections.pop().close()
            if self._lock_path is not None:
                with suppress(OSError):
                    self._lock_path.unlink()
                self._lock_path = None

    @contextmanager
    def _explained(self, done: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self._failure(done, error) from error
        except UnicodeDecodeError as error:  # SQLite quotes a damaged schema in its message
            raise self.damaged("its tables cannot be read") from error

    def _failure(self, done: str, error: Exception) -> StorageError:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            return StorageError(
                f"{self.path} is open in another kernel or program, and only one may write to it. "
                "Shut that kernel down or call wb.close() there, or work on a copy of the file."
            )
        if code.startswith(_DAMAGE):
            return self.damaged(error)
        cure = "Check the permissions of the file and its folder."
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            cure = "If the disk is full, free some space and try again."
        elif code == "SQLITE_TOOBIG" or isinstance(error, OverflowError):
            cure = "One commit can store at most 1 GB."
        return StorageError(f"{self.path} cannot be {done} ({error}), so nothing was changed. {cure}")
