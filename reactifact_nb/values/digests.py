"""Content hashes of values and code, which are the same in every process."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from hashlib import blake2b
from sys import stdlib_module_names
from types import CodeType, FunctionType, ModuleType
from typing import Any

from .libraries import is_third_party, package_of
from .library_objects import Unreadable, inside, is_database, known_name, location_of, places_behind
from .places import Place
from .shapes import MAX_DEPTH, Shape, captured, is_users, parts, shape_of, type_name
from .stored_names import stored_module

_SPELLED_BY_REPR = frozenset({str, float, bool, type(None)})
_CONTAINERS = (Shape.SEQUENCE, Shape.MAPPING, Shape.SET)
_MOST_TEXTS = 1_000


@dataclass
class Found:
    """What a value holds, besides plain data, that can change what code makes of it."""

    code: dict[Any, None] = field(default_factory=dict)
    """The user's functions, and their subclasses of containers, whose digest is only that of the items."""
    classes: dict[type, None] = field(default_factory=dict)
    """Those of the user's objects."""
    modules: dict[ModuleType, None] = field(default_factory=dict)
    packages: set[str] = field(default_factory=set)
    texts: dict[str, None] = field(default_factory=dict)
    memos: list[Any] = field(default_factory=list)
    """Functions that remember their results, as `functools.cache` makes them."""
    foreign: dict[int, Any] = field(default_factory=dict)
    """Objects of other libraries, by `id`. Only hashing them again shows a change."""
    connections: list[Any] = field(default_factory=list)
    """Those among them that cannot be hashed, because their content is elsewhere."""
    places: list[Place] = field(default_factory=list)
    """The files and databases that they have open, or will read."""


def digest(value: Any, found: Found | None = None) -> str:
    """Hash `value`. With `found`, what functions have captured is left to the caller to follow."""
    return _Walk(found).hashed(value)


def hash_text(text: str) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()


@lru_cache(maxsize=4096)
def code_digest(code: CodeType, docstring: str | None = None) -> str:
    """Hash what code does. Its name, position, comments and docstring's wording play no part."""
    constants = list(code.co_consts)
    if docstring is not None and constants[:1] == [docstring] and not _loads_first_constant(code):
        constants[0] = None
    spelled = [
        code_digest(c) if isinstance(c, CodeType) else digest(c) if isinstance(c, frozenset) else repr(c)
        for c in constants
    ]
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return hash_text(repr((code.co_code, code.co_exceptiontable, code.co_names, arguments, spelled)))


def _loads_first_constant(code: CodeType) -> bool:
    from dis import get_instructions, hasconst

    return any(step.opcode in hasconst and step.arg == 0 for step in get_instructions(code))


class _Walk:
    def __init__(self, found: Found | None) -> None:
        self.found = found or Found()
        self.with_closures = found is None
        self.hash = blake2b(digest_size=16)
        self.enclosing: dict[int, int] = {}
        self.classes: set[type] = set()
        self.noted: set[Any] = set()
        self.foreign: dict[int, tuple[int, Any]] | None = None
        """Within an object of another library, those met so far. They often refer to each other."""

    def hashed(self, value: Any, depth: int = 0) -> str:
        """The hash of one value, apart from what was hashed before it."""
        outer = self.hash, self.classes
        self.hash, self.classes = blake2b(digest_size=16), set()
        try:
            self.visit(value, depth)
            return self.hash.hexdigest()
        finally:
            self.hash, self.classes = outer

    @property
    def in_class(self) -> bool:
        return any(id(cls) in self.enclosing for cls in self.classes)

    def write(self, text: str) -> None:
        self.hash.update(f"{len(text)}:{text}".encode(errors="surrogatepass"))

    def visit(self, value: Any, depth: int) -> None:
        cls = type(value)
        if cls in _SPELLED_BY_REPR or cls is int:
            self.write(hex(value) if cls is int else repr(value))
            if cls is str:
                self.note_text(value)
        elif id(value) in self.enclosing:
            self.write(f"loop to {depth - self.enclosing[id(value)]}")
        elif depth > MAX_DEPTH:
            if self.foreign is not None:
                raise Unreadable
            self.write(f"too deep at {id(value)}")
        elif cls is bytes and self.foreign is not None:
            self.write(blake2b(value).hexdigest())
        else:
            self.write(type_name(cls))
            self.enclosing[id(value)] = depth
            try:
                content = self.content(value, shape_of(cls), depth)
                self.write(str(len(content)))
                for part in content:
                    self.visit(part, depth + 1)
            finally:
                del self.enclosing[id(value)]

    def note_text(self, text: str) -> None:
        if self.foreign is None and len(self.found.texts) < _MOST_TEXTS:
            self.found.texts[text] = None

    def note_origin(self, thing: Any) -> None:
        """Note where the code of a class, function or module comes from."""
        if thing in self.noted:
            return
        self.noted.add(thing)
        if not is_users(thing):
            self.found.packages.add(package_of(thing))
        if isinstance(thing, ModuleType):
            self.found.modules[thing] = None
        elif is_users(thing) and (isinstance(thing, FunctionType) or shape_of(thing) in _CONTAINERS):
            self.found.code[thing] = None

    def content(self, value: Any, shape: Shape, depth: int) -> Any:
        """The smaller values that stand for this one."""
        self.note_origin(value if isinstance(value, type | FunctionType | ModuleType) else type(value))
        match shape:
            case Shape.ATOM if isinstance(value, Fraction):
                return value.as_integer_ratio()  # its terms may be too long to print
            case Shape.ATOM | Shape.NUMPY_SCALAR:
                if hasattr(value, "__fspath__"):
                    self.note_text(str(value))
                return [repr(value)]
            case Shape.ENUM:
                return [type(value), value.name]
            case Shape.MODEL | Shape.OBJECT:
                if not self.in_class:
                    self.found.classes[type(value)] = None
                return [type(value), *parts(value, shape)]
            case Shape.SET:
                return sorted(self.hashed(item, depth + 1) for item in value)
            case Shape.ARRAY:
                if value.dtype.hasobject or type(value).__name__ != "ndarray":
                    return [str(value.dtype), value.shape, value.tolist()]
                return [str(value.dtype), value.shape, blake2b(value.tobytes()).hexdigest()]
            case Shape.FRAME:
                from .arrays import column_content, columns, labels

                pieces = [(repr(column.dtype), column_content(column)) for column in columns(value)]
                hashed = [(t, blake2b(c).hexdigest() if isinstance(c, bytes) else c) for t, c in pieces]
                return [labels(value), hashed]
            case Shape.CLASS:
                known = value in self.classes
                self.classes.add(value)
                return [type_name(value), *(() if known else parts(value, shape))]
            case Shape.CALLABLE:
                return self.callable(value)
            case Shape.OPAQUE:
                return parts(value, shape) or [self.foreign_object(value, depth)]
        return parts(value, shape)

    def callable(self, value: Any) -> list[Any]:
        held = parts(value, Shape.CALLABLE)
        if not isinstance(value, FunctionType):
            if hasattr(value, "cache_clear"):
                self.found.memos.append(value)
            return [None, *held]
        if not is_users(value):
            if value.__closure__ and is_third_party(package_of(value)):
                self.found.foreign[id(value)] = value  # it may count its calls in there
            return [f"{stored_module(value)}.{value.__qualname__}", *held]
        # A method's closure belongs to its class, which goes by its code.
        closure = captured(value) if self.with_closures and not self.in_class else ()
        return [code_digest(value.__code__, value.__doc__), *held[1:], *closure]

    def foreign_object(self, thing: Any, depth: int) -> str:
        if hasattr(type(thing), "get_secret_value"):
            return hash_text(repr(thing.get_secret_value()))
        if (name := known_name(thing)) is not None:
            self.found.packages.add(package_of(thing))
            return name
        self.found.foreign[id(thing)] = thing
        if self.foreign is not None:
            return self.read(thing, depth, self.foreign)
        try:
            self.foreign = {}
            return self.read(thing, depth, self.foreign)
        except Unreadable:
            # The standard library's are locks, queues and streams, which hold nothing to compute with.
            if package_of(type(thing)) not in stdlib_module_names or is_database(thing):
                self.found.connections.append(thing)
            return hash_text(repr(location_of(thing)))
        finally:
            self.foreign = None

    def read(self, thing: Any, depth: int, met: dict[int, tuple[int, Any]]) -> str:
        if id(thing) in met:
            return f"object {met[id(thing)][0]}"
        met[id(thing)] = (len(met), thing)
        content = inside(thing)
        self.found.places += places_behind(thing, content)
        return self.hashed(content, depth)
