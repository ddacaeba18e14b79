"""Turns values into JSON trees and back, with their exact types."""

from __future__ import annotations

import sys
from base64 import b64decode, b64encode
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from math import isfinite
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import NoneType, SimpleNamespace
from typing import Any, Final
from uuid import UUID
from zlib import crc32
from zoneinfo import ZoneInfo

import pydantic

from ..values.shapes import MAX_DEPTH
from . import classes
from .forms import Arrow, Form, Secret, Tree, Unstorable

LARGEST_PLAIN_INT: Final = 2**53
"""Other JSON readers round larger ones."""
_FACTORIES: Final = {cls.__name__: cls for cls in (int, float, str, list, dict, set, Decimal)}
_URLS: Final = ("AnyUrl", "AnyHttpUrl", "HttpUrl", "FileUrl", "FtpUrl", "AnyWebsocketUrl", "WebsocketUrl")


def _spelled(tag: str, cls: Any) -> Form:
    return Form(tag, lambda value: [str(value)], cls)


def _collection(tag: str, cls: Any) -> Form:
    return Form(tag, iter, lambda *items: cls(items))


def _pairs(mapping: Any) -> Iterable[Any]:
    return chain.from_iterable(mapping.items())


def _dict(*flat: Any) -> dict[Any, Any]:
    return dict(zip(flat[::2], flat[1::2], strict=True))


def _clock(tag: str, cls: Any) -> Form:
    return Form(
        tag,
        lambda value: [value.replace(tzinfo=None).isoformat(), value.tzinfo, value.fold],
        lambda text, zone, fold: cls.fromisoformat(text).replace(tzinfo=zone, fold=fold),
    )


def _factory_name(mapping: defaultdict[Any, Any]) -> str:
    for name, cls in _FACTORIES.items():
        if mapping.default_factory is cls:
            return name
    raise Unstorable("a defaultdict with a function of its own")


def _zone_name(zone: ZoneInfo) -> list[str]:
    if zone.key is None:
        raise Unstorable("a time zone without a name")
    return [zone.key]


def _url(url: Any) -> list[str]:
    if url.password is not None:
        raise Secret
    return [type(url).__name__, str(url)]


FORMS: Final[dict[type, Form]] = {
    int: Form("int", lambda number: [hex(number)], lambda text: int(text, 16)),
    float: _spelled("float", float),
    complex: Form("complex", lambda number: [number.real, number.imag], complex),
    Decimal: _spelled("decimal", Decimal),
    Fraction: Form("fraction", Fraction.as_integer_ratio, Fraction),
    bytes: Form("bytes", lambda data: [b64encode(data).decode()], b64decode),
    bytearray: Form("bytearray", lambda data: [bytes(data)], lambda data: bytearray(memoryview(data))),
    range: Form("range", lambda span: [span.start, span.stop, span.step], range),
    UUID: _spelled("uuid", UUID),
    type(Path()): _spelled("path", Path),
    PurePosixPath: _spelled("posix path", PurePosixPath),
    PureWindowsPath: _spelled("windows path", PureWindowsPath),
    date: _spelled("date", date.fromisoformat),
    datetime: _clock("datetime", datetime),
    time: _clock("time", time),
    timedelta: Form("timedelta", lambda span: [span.days, span.seconds, span.microseconds], timedelta),
    timezone: Form("offset", lambda zone: zone.__getinitargs__(), timezone),
    ZoneInfo: Form("zone", _zone_name, ZoneInfo),
    list: _collection("list", list),
    tuple: _collection("tuple", tuple),
    set: _collection("set", set),
    frozenset: _collection("frozenset", frozenset),
    deque: Form("deque", lambda queue: [list(queue), queue.maxlen], deque),
    dict: Form("dict", _pairs, _dict),
    OrderedDict: Form("ordered dict", _pairs, lambda *flat: OrderedDict(_dict(*flat))),
    Counter: Form("counter", _pairs, lambda *flat: Counter(_dict(*flat))),
    defaultdict: Form(
        "default dict",
        lambda mapping: [_factory_name(mapping), dict(mapping)],
        lambda factory, content: defaultdict(_FACTORIES[factory], content),
    ),
    SimpleNamespace: Form("namespace", lambda space: [vars(space)], lambda own: SimpleNamespace(**own)),
}
_URL: Final = Form("url", _url, lambda name, text: getattr(pydantic, _URLS[_URLS.index(name)])(text))
_PARSED_OFFSET: Final = Form(
    "parsed offset",  # what pydantic makes of the "Z" or "+02:00" in a text
    lambda zone: [time(tzinfo=zone).isoformat()],
    lambda text: pydantic.TypeAdapter(time).validate_python(text).tzinfo,
)
_BY_TAG: Final = {form.tag: form for form in (*FORMS.values(), _URL, _PARSED_OFFSET)}


class Encoder:
    """Encodes one value. Its Arrow streams are added to `arrow`, the data of the entry `number`."""

    def __init__(self, number: int, arrow: bytearray) -> None:
        self.number, self.arrow = number, arrow
        self.classes: dict[type, int] = {}
        self.texts: list[str] = []
        """All the text in the value, in which to look for secrets."""

    def encode(self, value: Any, depth: int = 0) -> Tree:
        cls = type(value)
        if cls is str or cls is bytes:
            self.texts.append(str(value))
        if cls is str or cls is bool or cls is NoneType:
            return value
        if (cls is float and isfinite(value)) or (cls is int and abs(value) <= LARGEST_PLAIN_INT):
            return value
        if depth > 2 * MAX_DEPTH:
            raise Unstorable("a value that is nested too deeply")
        if cls is Arrow:
            self.arrow += value.stream
            self.texts += map(str, value.texts)
            size = len(value.stream)
            return ["arrow", self.number, len(self.arrow) - size, size, crc32(value.stream)]
        form = FORMS.get(cls) or _library_form(value)
        if form is not None:
            return [form.tag, *[self.encode(part, depth + 1) for part in form.apart(value)]]
        if classes.family_of(cls) is None:
            raise Unstorable(f"an object of type {cls.__name__}")
        content = [self.encode(part, depth + 1) for part in classes.content_of(value)]
        return ["instance", self.classes.setdefault(cls, len(self.classes)), *content]


def _library_form(value: Any) -> Form | None:
    cls = type(value)
    if any(
        base.__name__.startswith("Secret") and base.__module__ == "pydantic.types" for base in cls.__mro__
    ):
        raise Secret
    if cls.__module__ == "pydantic.networks" and cls.__name__ in _URLS:
        return _URL
    if cls.__name__ == "TzInfo" and cls.__module__.startswith("pydantic_core"):
        return _PARSED_OFFSET
    if cls.__module__.partition(".")[0] in ("numpy", "pandas") and "numpy" in sys.modules:
        from .array_codec import form_of

        return form_of(value)
    return None


class Decoder:
    """Decodes one value, whose instances are of the classes `names`."""

    def __init__(self, read_arrow: Callable[..., bytes], names: Iterable[classes.ClassName] = ()) -> None:
        self.read_arrow = read_arrow
        self.classes = [(cls, classes.name_of(cls) != name) for name in names for cls in [classes.find(name)]]
        """Each class, and whether it has changed since the value was stored."""
        self.lost: list[str] = []
        """The stored fields that their classes no longer have."""

    def decode(self, tree: Tree) -> Any:
        if type(tree) is not list:
            return tree
        tag, *parts = [self.decode(part) if type(part) is list else part for part in tree]
        if tag == "arrow":
            return Arrow(self.read_arrow(*parts))
        if tag == "instance":
            cls, changed = self.classes[parts[0]]
            self.lost += classes.lost_fields(cls, parts[1]) if changed else ()
            return classes.instance(cls, parts[1:], changed)
        if tag in _BY_TAG:
            return _BY_TAG[tag].together(*parts)
        from .array_codec import BY_TAG

        return BY_TAG[tag].together(*parts)
