"""Hears from Python's audit hook which files a run really opens, and which code is loaded."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, Final

from ..values.libraries import Library, is_ours, package_of
from ..values.places import Kind, Touch, content_hash
from ..values.shapes import is_users_path
from .current_run import current_log, is_running

statement_listeners: list[Callable[[CodeType], None]] = []
"""Are told of each piece of the user's top-level code as it starts, such as a statement of a cell."""

_SYSTEM_FOLDERS: Final = ("/dev/", "/proc/", "/sys/", "/usr/share/", "/usr/lib/")
_SOURCE_READERS: Final = ("importlib", "_frozen_importlib", "zipimport", "linecache")
_DATA_READERS: Final = {package_of(__name__), "pandas", "numpy", "openpyxl", *sys.stdlib_module_names}
_WRITING: Final = os.O_WRONLY | os.O_RDWR


class _Hashing(threading.local):
    now = False
    """Whether the file that is being opened is opened here, to be hashed."""


_hashing = _Hashing()


@cache
def listen() -> None:
    """A hook cannot be taken out again, so there is none until code is declared."""
    sys.addaudithook(_audited)


def _audited(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _HANDLERS:
        _HANDLERS[event](*arguments)


def _executing(code: object) -> None:
    if isinstance(code, CodeType):
        if not is_users_path(code.co_filename):
            Library.loading(code.co_filename)
        elif not is_running():
            for listener in statement_listeners:
                listener(code)


def _touch(kind: Kind, path: object, writing: bool = False, surely_read: bool = True) -> None:
    if _hashing.now or not is_running() or not isinstance(path, str | bytes | os.PathLike):
        return
    place = (kind, os.fsdecode(path))
    if not _is_data(place[1]) or _is_loading_code(sys._getframe()) or (log := current_log()) is None:
        return
    if log.touched is None:
        log.touched = {}
    touched = log.touched
    if writing:
        touched[place] = None
    elif place not in touched or ((known := touched[place]) is not None and not known.surely_read):
        _hashing.now = True
        try:
            touched[place] = Touch(content_hash(place), surely_read)
        finally:
            _hashing.now = False


def _is_data(path: str) -> bool:
    """Not so the system's files, or a library's own."""
    try:
        whole = str(Path(path).absolute())
        if not is_users_path(whole) or whole.startswith(_SYSTEM_FOLDERS):
            return False
        # Libraries keep caches and credentials there, which change with no effect on a result.
        return not whole.startswith(f"{Path.home()}{os.sep}.") or _is_users_own_call(sys._getframe())
    except (OSError, RuntimeError):
        return False


def _is_users_own_call(frame: FrameType | None) -> bool:
    """Whether the user's code names the file, to Python or to a reader of data."""
    while frame is not None and package_of(frame.f_globals.get("__name__", "")) in _DATA_READERS:
        frame = frame.f_back
    return frame is not None and is_users_path(frame.f_code.co_filename)


def _is_loading_code(frame: FrameType | None) -> bool:
    """Whether the run is importing a module or quoting a source line. Code has its own fingerprint."""
    while frame is not None and frame.f_globals is globals():
        frame = frame.f_back
    while frame is not None and not is_ours(frame):
        if str(frame.f_globals.get("__name__")).startswith(_SOURCE_READERS):
            return True
        frame = frame.f_back
    return False


def _connecting(database: object) -> None:
    if isinstance(database, str | bytes | os.PathLike):
        path = os.fsdecode(database).removeprefix("file:").partition("?")[0]
        if path not in ("", ":memory:"):
            _touch(Kind.DATABASE, path, surely_read=False)


def _starting(_: object, arguments: Any, *__: object) -> None:
    """What another program opens is not reported, so the files on its command line stand for that."""
    if is_running():
        given = arguments if isinstance(arguments, list | tuple) else [arguments]
        for whole in map(os.fsdecode, given):
            for word in filter(os.path.isfile, {whole, *whole.split()}):
                _touch(Kind.FILE, word, surely_read=False)


_HANDLERS: Final[dict[str, Callable[..., None]]] = {
    "exec": _executing,
    "open": lambda path, _, flags: _touch(Kind.FILE, path, writing=bool(flags & _WRITING)),
    "os.rename": lambda _, target, *__: _touch(Kind.FILE, target, writing=True),
    "os.listdir": lambda path: _touch(Kind.FOLDER, path or "."),
    "os.scandir": lambda path: _touch(Kind.FOLDER, path or "."),
    "sqlite3.connect": _connecting,
    "subprocess.Popen": _starting,
    "os.system": lambda command: _starting(None, command),
}
