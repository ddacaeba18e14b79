"""A table's file: where it is, how it is read, and whether it has changed."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from reactifact_nb.tables.reading import file_content
from reactifact_nb.tables.reading.cells import Content
from reactifact_nb.tables.reading.options import ReadOptions
from reactifact_nb.tables.reading.workers import beside

T = TypeVar("T")

# Some file systems keep times no finer than this, so a younger file may change and look the same.
_CLOCK_GRAIN_SECONDS = 2


@dataclass
class File:
    """A file as it was when it was last read."""

    path: Path
    options: ReadOptions
    sha256: str = ""
    _stamp: tuple[int, ...] | None = field(default=None, compare=False, repr=False)

    @property
    def short_path(self) -> Path:
        """The path from the working folder, if the file is in it. Exports then show no home folder."""
        return self.path.relative_to(Path.cwd()) if self.path.is_relative_to(Path.cwd()) else self.path

    def read(self, parse: Callable[[Content], T]) -> "tuple[File, T]":
        """Parse the file as it is now, and return the result with the file's new state."""
        stamp = self._stamp_now()
        content = file_content(self.path)
        sha256 = beside(_sha256, content)
        parsed = parse(content)
        return File(self.path, self.options, sha256.result(), stamp), parsed

    def has_changed(self) -> bool:
        """Tell whether the content is another. Unless the file was touched, this reads none of it."""
        stamp = self._stamp_now()
        if stamp is not None and stamp == self._stamp:
            return False
        if _sha256(file_content(self.path)) != self.sha256:
            return True
        self._stamp = stamp
        return False

    def _stamp_now(self) -> tuple[int, ...] | None:
        try:
            about = self.path.stat()
        except OSError:
            return None
        if abs(time.time() - about.st_mtime) < _CLOCK_GRAIN_SECONDS:
            return None
        return about.st_mtime_ns, about.st_ctime_ns, about.st_size, about.st_ino


def _sha256(content: Content) -> str:
    return hashlib.sha256(content).hexdigest()
