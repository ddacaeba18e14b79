"""Finds secrets in text: given keys, whole or cut short, and whatever is spelled as a credential."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, Final
from urllib.parse import quote

MASK: Final = "[hidden]"
SHORTEST: Final = 6

Span = tuple[int, int]

_LONGEST_LABEL = 200
_ELLIPSES = ("...", "…")
_PART_IN_PROSE, _PART_IN_DATA = 12, 20
"""So much of a random key is a leak anywhere. A vendor's keys all begin alike, so data needs more."""

_RANDOM = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{10,}|[A-Za-z]{20,}")
_PLACEHOLDER = re.compile(r"[$%]?[{<\[(].*[}>\])]s?|\$[A-Z_]+|%s|\*+|x+|X+|\.+|(?i:your[-_].*)")
_IN_URL = r"""[^/\s"'<>@\\]"""
_USER = re.compile(rf"""://(?P<secret>(?P<user>(?:(?!:){_IN_URL})*)(?::(?P<password>[^/\s"\\]+))?)@""")
_PARAMETER = re.compile(
    r"[?&;][\w-]{0,30}?(?P<name>key|token|secret|passw(?:or)?d|pwd|auth|sig|signature)="
    r"""(?P<secret>[^\s&;#"'<>\\]+)""",
    re.I,
)
_HEADER = re.compile(r"(?P<scheme>Bearer|Basic) +(?P<secret>(?=[\w.~+/-]*[\d=])[\w.~+/=-]{8,})")
_CUT_USER = re.compile(rf"://(?P<secret>{_IN_URL}*:(?!\d+(?:\.\.\.|…)){_IN_URL}+(?:\.\.\.|…))")


def looks_random(text: str) -> bool:
    """Whether a text has a stretch that is no word, date or count.

    >>> looks_random("sk-4f9a1c77e02b"), looks_random("order_date_2024")
    (True, False)
    """
    return _RANDOM.search(text) is not None and not (text.isdigit() and len(text) < 16)


def is_telling(key: str) -> bool:
    """Whether data would not hold a key by chance, as it may a password such as `postgres`."""
    return len(key) >= 16 or (len(key) >= 8 and any(map(str.isdigit, key)) and any(map(str.isalpha, key)))


def passwords_in(text: str) -> Iterator[str]:
    """The passwords of the addresses in a text."""
    return (found["password"] for found in _USER.finditer(text) if _is_login(found) and found["password"])


class Masker:
    """`keys` are secrets wherever they are. `words` may be ordinary ones too, so data keeps them."""

    def __init__(self, keys: Iterable[str], words: Iterable[str]) -> None:
        self._keys = {spelling for key in keys for spelling in _spellings(key)}
        patterns = [_word_pattern(word) for word in sorted(words, key=len, reverse=True)]
        self._words = re.compile("|".join(patterns)) if patterns else None
        self._label = lru_cache(maxsize=4_096)(self._text)  # a graph repeats its names in each export

    def prose(self, content: Any) -> Any:
        """What is only read by people, without anything that may be a secret. It can be text, or JSON."""
        if isinstance(content, str):
            return self._label(content) if len(content) <= _LONGEST_LABEL else self._text(content)
        if isinstance(content, dict):
            return {self._name(name): self.prose(part) for name, part in content.items()}
        if type(content) in (list, tuple):
            return type(content)(map(self.prose, content))
        return content

    def data(self, text: str) -> str:
        """`text` without what is surely a secret."""
        return _masked(text, self._in_data(text))

    def without_keys(self, text: str) -> str:
        """`text` without the keys, and with other people's credentials, such as a signed link's."""
        return _masked(text, self._of_keys(text, _PART_IN_DATA))

    def finds(self, text: str) -> bool:
        """Whether `text` surely holds a secret."""
        return any(self._in_data(text))

    def suspects(self, content: bytes) -> bool:
        """A quick look at many texts end to end. If it is false, none has a whole key or a credential."""
        return any(sign.encode(errors="replace") in content for sign in ("://", "Bearer ", *self._keys))

    def _text(self, text: str) -> str:
        return _masked(text, self._in_prose(text))

    def _name(self, name: Any) -> Any:
        return self.data(name) if isinstance(name, str) and self._label(name) != name else name

    def _in_data(self, text: str) -> Iterator[Span]:
        yield from self._of_keys(text, _PART_IN_DATA)
        if "://" in text:
            yield from (found.span("secret") for found in _USER.finditer(text) if _is_login(found))
        if "=" in text:
            yield from (found.span("secret") for found in _PARAMETER.finditer(text) if _is_token(found))
        if "Bearer " in text:
            tokens = (found for found in _HEADER.finditer(text) if found["scheme"] == "Bearer")
            yield from (found.span("secret") for found in tokens if looks_random(found["secret"]))

    def _in_prose(self, text: str) -> Iterator[Span]:
        yield from self._in_data(text)
        yield from self._of_keys(text, _PART_IN_PROSE)
        yield from (found.span("secret") for shape in (_HEADER, _CUT_USER) for found in shape.finditer(text))
        if self._words is not None:
            yield from (found.span() for found in self._words.finditer(text))

    def _of_keys(self, text: str, long_part: int) -> Iterator[Span]:
        for key in self._keys:
            for start, end in _shared_stretches(text, key):
                part = text[start:end]
                is_head = key.startswith(part) and text.startswith(_ELLIPSES, end)
                is_tail = key.endswith(part) and text.endswith(_ELLIPSES, 0, start)
                if part == key or is_head or is_tail or (len(part) >= long_part and looks_random(part)):
                    yield start, end


def _word_pattern(word: str) -> str:
    """A plain word or number counts only on its own, and not as a part of a longer one."""
    return rf"(?<![^\W_]){word}(?![^\W_])" if word.isalpha() or word.isdigit() else re.escape(word)


def _spellings(key: str) -> set[str]:
    return {key, quote(key, safe="", errors="replace"), json.dumps(key)[1:-1], repr(key)[1:-1]}


def _shared_stretches(text: str, key: str) -> Iterator[Span]:
    """Where `text` repeats some of `key`. A stretch that matters holds one of the blocks looked for."""
    for offset in {*range(0, len(key) - SHORTEST, SHORTEST), len(key) - SHORTEST}:
        block = key[offset : offset + SHORTEST]
        at = text.find(block)
        while at >= 0:
            origin, start, end = at - offset, at, at + SHORTEST
            while start > max(origin, 0) and text[start - 1] == key[start - 1 - origin]:
                start -= 1
            while end < min(origin + len(key), len(text)) and text[end] == key[end - origin]:
                end += 1
            yield start, end
            at = text.find(block, at + 1)


def _is_login(found: re.Match[str]) -> bool:
    user, password = found["user"], found["password"]
    if password is None:
        return len(user) >= 20 and looks_random(user)  # a token in the place of a name
    is_example = user in ("user", "username") and password in ("pass", "password")
    is_port = re.match(r"\d{2,5}[?#,;']", password) is not None  # the @ is then that of something after it
    return not (is_example or is_port or _PLACEHOLDER.fullmatch(password))


def _is_token(found: re.Match[str]) -> bool:
    name, value = found["name"].lower(), found["secret"]
    if _PLACEHOLDER.fullmatch(value):
        return False
    if name == "key" and not re.search(r"(?i)(api|access|secret)[-_]?key=", found[0]):
        return looks_random(value)
    return name.startswith("p") or is_telling(value)


def _masked(text: str, spans: Iterable[Span]) -> str:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]]) if pieces else text
