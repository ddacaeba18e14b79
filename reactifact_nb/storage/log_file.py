"""The SQLite file: a checksummed log of entries, which one process at a time may add to."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Final, NamedTuple
from zlib import crc32

from ..errors import StorageError
from . import database
from .database import APPLICATION, EMPTY, SCHEMA, Damage, Mark, pragma

FORMAT: Final = 2
SETTLE_SECONDS: Final = 0.5
"""How long an entry may stay in SQLite's write-ahead log only, where a copy of the file would miss it."""
SETTLE_BYTES: Final = 16 * 2**20
_PAGE_BYTES: Final = 4096

_DAMAGE: Final = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


class Stamp(NamedTuple):
    """What the file system says of a file. While it stays the same, there is no need to look inside."""

    identity: tuple[int, int] | None = None
    size: int = 0
    times: tuple[int, int] | None = None

    @classmethod
    def of(cls, path: Path) -> Stamp:
        try:
            about = path.stat()
        except OSError:
            return cls()
        return cls((about.st_dev, about.st_ino), about.st_size, (about.st_mtime_ns, about.st_ctime_ns))


class LogFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.closed = False
        self.has_grown = False
        """Whether an entry has been written since opening."""
        self._guard = threading.RLock()
        self._owner = os.getpid()
        self._connections: list[sqlite3.Connection] = []
        self._lock_path: Path | None = None
        self._deferred: deque[tuple[Mark, str, bytes | bytearray]] = deque()
        self._written = EMPTY
        self._settled: Mark | None = EMPTY
        """The last entry that is in the file itself, and not only in the log. None once it is overwritten."""
        self._unsettled_bytes = 0
        self._at_rest = True
        """Whether nothing was written since the file was last left complete, for others to copy."""
        self._prepared = False
        self._timer: threading.Timer | None = None
        try:
            with self._explained("opened"):
                self._check_header()
                self._lock()
                self._open()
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
        self._check_format(int.from_bytes(header[60:64]))

    def _check_format(self, version: int) -> None:
        if version > FORMAT:
            raise StorageError(
                f"{self.path} has format {version}, which is newer than format {FORMAT} of this "
                "reactifact_nb. Upgrade reactifact_nb to open it."
            )

    def _connect(self, path: Path, alone: bool = False) -> sqlite3.Connection:
        self._connections.append(database.connect(path, alone=alone))
        return self._connections[-1]

    def _reconnect(self) -> None:
        self._connections.pop().close()
        self._db, self._prepared = self._connect(self.path), False

    def _lock(self) -> None:
        # A process loses its lock on a file when any of its code closes that file, as a backup copy does.
        path = self.path.with_name(self.path.name + "-lock")
        self._connect(path).executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        self._lock_path = path

    def _open(self) -> None:
        logs = database.logs_beside(self.path)
        recovers = bool(logs) and database.is_continued_by(self.path, logs)
        self._stale_logs = [] if recovers else logs
        """Logs of some other state of the file. They stay, unread, until the first entry is written."""
        if not Stamp.of(self.path).size:
            self._remove_stale_logs()
        db = self._db = self._connect(self.path, alone=bool(self._stale_logs))
        if pragma(db, "page_count") == 0:
            marks = f"PRAGMA application_id = {int.from_bytes(APPLICATION)}; PRAGMA user_version = {FORMAT}"
            db.executescript(f"BEGIN; {marks}; {'; '.join(SCHEMA)}; INSERT INTO head VALUES (0, 0); COMMIT")
        elif recovers:
            self._check_format(pragma(db, "user_version"))
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        self.opened_format = pragma(db, "user_version")
        self._stamp = Stamp.of(self.path)

    def _remove_stale_logs(self) -> None:
        while self._stale_logs:
            self._stale_logs[-1].unlink(missing_ok=True)
            self._stale_logs.pop()

    def _prepare_to_write(self) -> None:
        with self._explained("written"):
            if self._stale_logs:
                self._remove_stale_logs()
                self._reconnect()
            self._db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0"
            )
            if pragma(self._db, "user_version") < FORMAT:
                self._db.execute(f"PRAGMA user_version = {FORMAT}")
            self._stamp, self._prepared = Stamp.of(self.path), True

    def entries(self) -> Iterator[bytes]:
        """Each entry in order. Exhaust this before trusting any, and before adding one."""
        with self._explained("read"):
            for mark, entry in database.entries(self._db):
                self._written = self._settled = mark
                yield entry

    @property
    def head(self) -> Mark:
        """The last entry, written or deferred."""
        return self._deferred[-1][0] if self._deferred else self._written

    def defer(self, entry: str, arrow: bytes | bytearray = b"") -> None:
        """Add an entry that is written only if another is appended after it."""
        with self._guard:
            self._deferred.append((database.after(self.head, entry.encode(), arrow), entry, arrow))

    def append(self, entry: str, arrow: bytes | bytearray = b"") -> None:
        """Add an entry. Once this returns, it outlives the process."""
        with self._guard:
            if not self.is_current():
                raise self._out_of_reach()
            if not self._prepared:
                self._prepare_to_write()
            while self._deferred:
                self._write(*self._deferred[0])
                self._deferred.popleft()
            self._write(database.after(self._written, entry.encode(), arrow), entry, arrow)
            if self._at_rest:
                # Else a backup that is put back would have the file's very bytes, and pass for a touch.
                self._checkpoint()
                self._at_rest = False
            elif self._unsettled_bytes > SETTLE_BYTES:
                self._checkpoint("RESTART")  # more is coming, so the log keeps its space
            if self._timer is None:
                self._timer = threading.Timer(SETTLE_SECONDS, self._settle_late)
                self._timer.daemon = True
                self._timer.start()

    def _write(self, mark: Mark, entry: str, arrow: bytes | bytearray) -> None:
        self._unsettled_bytes += _PAGE_BYTES + len(entry) + len(arrow)
        try:
            # After an interrupt between these two lines, the next entry takes this one's place.
            self._db.execute("REPLACE INTO log VALUES (?, ?, ?, ?)", (*mark, entry, arrow))
            self._written, self.has_grown = mark, True
        except (sqlite3.Error, OverflowError) as error:
            self._checkpoint()  # this gives back the space that the attempt took
            raise self._failure("written", error) from error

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

    def settle(self) -> None:
        """Make the file complete by itself. If that fails, the write-ahead log still holds every entry."""
        with self._guard:
            self._checkpoint()
            self._at_rest = True

    def _checkpoint(self, mode: str = "TRUNCATE") -> None:
        if self.closed or self._owner != os.getpid() or not self._unsettled_bytes:
            return
        in_place = self.is_current()
        if not in_place and Stamp.of(self.path).identity == self._stamp.identity:
            # Something else was copied over the file, which our pages would damage.
            with suppress(OSError):
                os.truncate(f"{self.path}-wal", 0)
            self._settled = None
            return
        try:
            with suppress(sqlite3.Error):
                self._db.execute("UPDATE head SET number = ?, checksum = ?", self._written)
            with suppress(sqlite3.Error):
                self._db.execute(f"PRAGMA wal_checkpoint({mode})").fetchall()
                self._settled, self._unsettled_bytes = self._written, 0 if mode == "TRUNCATE" else 1
        finally:
            if in_place:
                with suppress(OSError):
                    # A file system's own clock is coarse, and could give another's write the same time.
                    os.utime(self.path, ns=(time.time_ns(),) * 2)
                self._stamp = Stamp.of(self.path)

    def is_current(self) -> bool:
        """Whether this process has the file open, and the file holds what this process left in it."""
        with self._guard:
            if self.closed or self._owner != os.getpid():
                return False
            now = Stamp.of(self.path)
            if now != self._stamp:
                if now.size != self._stamp.size or not self._has_our_content():
                    return False
                if now.identity != self._stamp.identity and not self._stale_logs:
                    self._reconnect()  # to the copy that took its place, as syncing tools make one
                self._stamp = now
            return True

    def _has_our_content(self) -> bool:
        with suppress(sqlite3.Error), closing(database.connect(self.path, alone=True)) as db:
            # A VACUUM keeps the entries but moves them to other pages, and raises this number.
            same_pages = pragma(db, "schema_version") == pragma(self._db, "schema_version")
            return same_pages and (database.marks(db) or [])[-1:] == [self._settled]
        return False

    def is_at(self, path: Path) -> bool:
        """Whether `path` leads to this file, under whatever name."""
        return path == self.path or Stamp.of(path).identity == self._stamp.identity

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
        except Damage as finding:
            raise self.damaged(finding) from None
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
