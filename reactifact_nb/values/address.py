"""The one grammar that names a value or a part of one. It is read and written here, and nowhere else.

A *path* is what follows the artifact's name: `seats`, `[eu]`, `[2027-06:,eu]`, `[007].qty`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, time
from functools import lru_cache
from typing import Any, Final, NamedTuple, TypeAlias

from ..errors import InvalidValue, brief

LONGEST_ADDRESS: Final = 4_000

_QUOTED: Final = r""""(?:[^"\\]|\\.)*"|'[^']*'"""
_FIELD: Final = re.compile(rf"""\.(?:(?P<quoted>{_QUOTED})|(?P<bare>[^.\[\]"]+))""", re.S)
# A time of day has two colons, and so is no range.
_LABEL: Final = re.compile(
    rf"""\s*(?:(?P<quoted>{_QUOTED})|(?P<bare>(?:\d\d:\d\d:\d\d(?:[.\d]*[+-]\d\d:\d\d)?|[^,:\[\]"])*))\s*""",
    re.S,
)
_AWKWARD_LABEL: Final = re.compile(r"""^(?:\*|)\Z|^[\s']|\s\Z|[,:\[\]"\x00-\x1f]""")
_AWKWARD_FIELD: Final = re.compile(r"""^(?:\*|)\Z|^[\s']|\s\Z|[.\[\]"\x00-\x1f]""")


class Address(NamedTuple):
    """Where a text points. Only a model can tell, as a sub-model's members have dots too.

    >>> Address.parse("lisbon.prices[007].qty", {"lisbon.prices"}.__contains__)
    Address(name='lisbon.prices', path='[007].qty')
    """

    name: str
    """The artifact."""
    path: str = ""
    """The way to a part inside it. It is empty for the artifact as a whole."""

    @classmethod
    def parse(cls, text: str, is_artifact: Callable[[str], bool]) -> Address | None:
        """The longest start of `text` that is an artifact, with the rest as its path."""
        if len(text) > LONGEST_ADDRESS:
            raise InvalidValue(f"An address has at most {LONGEST_ADDRESS:,} characters, not {len(text):,}.")
        end = len(text)
        while end > 0 and not is_artifact(text[:end]):
            end = max(text.rfind(".", 0, end), text.rfind("[", 0, end))
        if end <= 0:
            return None
        rest = text[end:]
        return cls(text[:end], rest[1:] if rest[:1] == "." and rest[1:2] not in ("", "[") else rest)

    @classmethod
    def guess(cls, text: str) -> Address:
        """Where a text points while its artifact does not exist yet: the name ends at the first bracket."""
        name, bracket, rest = text.partition("[")
        return cls(name, bracket + rest) if name and is_path(bracket + rest) else cls(text)

    def __str__(self) -> str:
        return joined(self.name, self.path)


@dataclass(frozen=True)
class Label:
    """A key, a label, a position or a field, as it was written."""

    text: str
    quoted: bool
    start: int
    end: int
    """With `start`, where it stands in its path."""


@dataclass(frozen=True)
class Span:
    """The labels from one to another, both included. With neither end, it is `*`."""

    first: Label | None = None
    last: Label | None = None


Selector: TypeAlias = Label | Span
Step: TypeAlias = Label | tuple[Selector, ...]
"""A field, or what stands between two brackets."""
EVERY: Final = Span()


@lru_cache(maxsize=4_096)
def steps_of(path: str, owner: str = "") -> tuple[Step, ...]:
    """`path` taken apart. `owner` is for the message, should it be malformed."""
    # A first field has no dot in a path, so positions are counted from before an imagined one.
    text, shift = (path, 0) if path[:1] in ("", "[", ".") else (f".{path}", 1)
    steps: list[Step] = []
    at = 0
    try:
        while at < len(text):
            if text[at] == "[":
                step, at = _selectors(text, at + 1, shift)
                steps.append(step)
            elif (found := _FIELD.match(text, at)) and (field := _label(found, shift)):
                steps.append(field)
                at = found.end()
            else:
                raise ValueError(f"{brief(text[at:])} is neither a .field nor a [label]")
    except ValueError as problem:
        raise InvalidValue(f"{joined(owner, path)!r} is no address: {problem}.") from None
    return tuple(steps)


def is_path(text: str) -> bool:
    try:
        steps_of(text)
    except InvalidValue:
        return False
    return True


def _selectors(text: str, at: int, shift: int) -> tuple[tuple[Selector, ...], int]:
    """What stands from `at` to the closing bracket, and the position after that."""
    selectors: list[Selector] = []
    ends: list[Label | None] = []
    while True:
        found = _LABEL.match(text, at)
        assert found is not None  # it matches the empty text too
        ends.append(_label(found, shift))
        sign, at = text[found.end() : found.end() + 1], found.end() + 1
        if sign == ":" and len(ends) == 1:
            continue
        if sign not in (",", "]"):
            cure = 'put a label with any of , : [ ] " in quotes, as in ["a, b"]'
            raise ValueError(cure if sign else "a ] is missing")
        selectors.append(_selector(ends))
        if sign == "]":
            return tuple(selectors), at
        ends = []


def _selector(ends: list[Label | None]) -> Selector:
    if len(ends) == 2:
        return Span(*ends)
    if ends[0] is None:
        raise ValueError("a label is missing. Write * for all")
    return EVERY if ends[0].text == "*" and not ends[0].quoted else ends[0]


def _label(found: re.Match[str], shift: int) -> Label | None:
    if quoted := found["quoted"]:
        try:
            text = json.loads(quoted, strict=False) if quoted[0] == '"' else quoted[1:-1]
        except ValueError:
            raise ValueError("between double quotes, a backslash is written twice") from None
        return Label(text, True, found.start("quoted") - shift, found.end("quoted") - shift)
    text = found["bare"].strip()
    return Label(text, False, found.start("bare") - shift, found.end("bare") - shift) if text else None


def text_of(label: Any) -> str:
    """A label as an address has it, before any quotes."""
    is_day = (
        isinstance(label, datetime) and label == label and label.tzinfo is None and label.time() == time()
    )
    return label.date().isoformat() if is_day and not getattr(label, "nanosecond", 0) else str(label)


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def spelled(label: Any) -> str:
    """A label as it stands between brackets.

    >>> spelled("007"), spelled("a, b"), spelled("*"), spelled(datetime(2027, 6, 1))
    ('007', '"a, b"', '"*"', '2027-06-01')
    """
    text = text_of(label)
    return quoted(text) if _AWKWARD_LABEL.search(text) else text


def spelled_field(label: Any) -> str:
    """A field or a column as it stands after a dot."""
    text = text_of(label)
    return quoted(text) if _AWKWARD_FIELD.search(text) else text


def bracketed(labels: Iterable[str]) -> str:
    return f"[{','.join(labels)}]"


def cell_path(row: Any, column: Any = None) -> str:
    """The path of a table's cell or, with no column, of its row. A tuple has a label for each level."""
    labels = [*(row if isinstance(row, tuple) else [row]), *(column if isinstance(column, tuple) else ())]
    path = bracketed(map(spelled, labels))
    return path if column is None or isinstance(column, tuple) else f"{path}.{spelled_field(column)}"


def joined(start: str, path: str) -> str:
    """A name or a path, with a path after it."""
    return f"{start}.{path}" if start and path[:1] not in ("", "[", ".") else start + path


def starts_of(path: str) -> list[str]:
    """A printed path, and those of the parts that it leads through."""
    return [*(path[:at] for at, sign in enumerate(path) if at and sign in ".["), path]


def is_within(path: str, outer: str) -> bool:
    """Whether a printed path or address is `outer`, or leads on from it."""
    return not outer or outer in starts_of(path)
