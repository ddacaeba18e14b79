"""Installed code, which counts by the content that it had when it was loaded."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path
from types import FrameType, FunctionType, ModuleType
from typing import ClassVar, Final

MOST_BYTES_READ: Final = 2**21
"""Of one package, from its top down. Its other files count by their names and sizes."""

_OURS: Final = __name__.partition(".")[0]


def package_of(thing: object) -> str:
    """The top package of a module, a function, a class or a module's name."""
    if isinstance(thing, FunctionType):
        thing = thing.__globals__.get("__name__")  # a wrapper takes its `__module__` from what it wraps
    elif not isinstance(thing, str):
        thing = getattr(thing, "__name__" if isinstance(thing, ModuleType) else "__module__", None)
    return thing.partition(".")[0] if isinstance(thing, str) else "builtins"


def is_ours(frame: FrameType) -> bool:
    """Whether a frame is the workbench's own."""
    return package_of(frame.f_globals.get("__name__", "")) == _OURS


def is_third_party(package: str) -> bool:
    """The workbench's own machinery is not, or upgrading it would repeat every costly run."""
    return not (package in sys.stdlib_module_names or package.startswith((_OURS, "pydantic")))


class Library:
    changes: ClassVar[int] = 0
    """Counts reloads, so that one comparison shows that there were none."""
    _all: ClassVar[dict[str, Library]] = {}

    def __init__(self, package: str) -> None:
        self.places = _places(package)
        self.digest = _digest(self.places)
        modules = (module for name, module in list(sys.modules.items()) if package_of(name) == package)
        self.loaded = {
            path for module in modules if (path := getattr(module, "__dict__", {}).get("__file__"))
        }

    @classmethod
    def digests(cls, packages: Iterable[str]) -> list[tuple[str, str]]:
        names = sorted(filter(is_third_party, packages))
        for name in names:
            if name not in cls._all or (name in sys.modules and cls._all[name].places != _places(name)):
                cls._all[name] = cls(name)
        return [(name, cls._all[name].digest) for name in names]

    @classmethod
    def loading(cls, path: str) -> None:
        """A module is about to run. Until then, an upgrade on disk leaves the old code at work."""
        for package, library in list(cls._all.items()):
            if path.startswith(library.places):
                if path in library.loaded or not library.loaded:
                    del cls._all[package]
                    cls.changes += 1
                library.loaded.add(path)


def _places(package: str) -> tuple[str, ...]:
    """The folders of a package, or the file of a lone module. Nothing is imported."""
    try:
        spec = find_spec(package)
    except (ImportError, ValueError):
        return ()
    if spec is None:
        return ()
    return tuple(spec.submodule_search_locations or ([spec.origin] if spec.origin else []))


def _digest(places: Iterable[str]) -> str:
    hashed, left = blake2b(digest_size=16), MOST_BYTES_READ
    pending = list(map(Path, places))
    for path in pending:
        try:
            if path.is_dir():
                pending += sorted(
                    part for part in path.iterdir() if part.name not in ("__pycache__", "tests")
                )
            elif (size := path.stat().st_size) <= left:
                hashed.update(ascii(path.name).encode() + path.read_bytes())
                left -= size
            else:
                hashed.update(ascii((path.name, size)).encode())
        except OSError:
            continue  # such as a link that leads nowhere
    return hashed.hexdigest()
