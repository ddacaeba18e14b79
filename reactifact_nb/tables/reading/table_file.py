"""A table's file: where it is, how it is read, and whether it has changed."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from ...values.places import Kind, Place, Stamp, stamp_of
from . import file_content
from .read_options import ReadOptions

T = TypeVar("T")


@dataclass
class File:
    """A file as it was when it was last read."""

    path: Path
    options: ReadOptions
    sha256: str = ""
    _stamp: Stamp = field(default=None, compare=False)

    def __repr__(self) -> str:
        """A workbench's file knows a table's declaration by this, and should know it in a clone too."""
        return f"File({self.short_path.as_posix()!r}, {self.options!r}, {self.sha256!r})"

    @property
    def short_path(self) -> Path:
        """The path from the working folder, if the file is in it. Exports then show no home folder."""
        return self.path.relative_to(Path.cwd()) if self.path.is_relative_to(Path.cwd()) else self.path

    def read(self, parse: Callable[[bytes], T]) -> "tuple[File, T]":
        """Parse the file as it is now, and return the result with the file's new state."""
        stamp = stamp_of(self.place)
        content = file_content(self.path)
        return File(self.path, self.options, _sha256(content), stamp), parse(content)

    def has_changed(self) -> bool:
        """Tell whether the content is another. Unless the file was touched, this reads none of it."""
        stamp = stamp_of(self.place)
        if stamp == self._stamp:
            return False
        if _sha256(file_content(self.path)) != self.sha256:
            return True
        self._stamp = stamp
        return False

    @property
    def place(self) -> Place:
        return Kind.FILE, str(self.path)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
