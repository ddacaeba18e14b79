"""Knows which texts are secrets. All that is stored or exported passes through its `masker`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from reprlib import Repr
from types import ModuleType
from typing import Any, TypeVar, cast
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from pydantic import SecretStr

from .masking import SHORTEST, Masker, is_telling, looks_random, passwords_in

T = TypeVar("T")

_CLIENT_DEPTH = 5
_MOST_SETTINGS, _SETTINGS_DEPTH = 200, 3
_LONGEST_SECRET = 4_000
_SECRET_WORD = "(?:key|token|secret|passw(?:or)?d|_pass|_pwd|credentials?|auth(?:orization)?|cookie|sig)"
_SECRET_NAME = re.compile(rf"{_SECRET_WORD}_?\d*$", re.I)
_OTHER_KEY = re.compile(r"(?<!api)(?<!api.)(?<!secret.)(?<!access.)(?<!private.)key_?\d*$", re.I)
_SURELY_SECRET = re.compile(r"(?:api.?key|secret.?key|password|(?:access|auth|api).?token)$", re.I)
_PASSWORD = re.compile(r"(?:secret|pass|passw(?:or)?d|pwd)_?\d*$", re.I)
_SPELLED_OUT = re.compile(
    rf"""{_SECRET_WORD}["'\]]{{0,2}}(?:: ?str)? ?[:=] ?(?:SecretStr\()?[rb]?["']([^\s"']+)["']""", re.I
)
_SCHEME = r"(?:Bearer|Basic) +"
_known: set[str] = set()
_guessed: set[str] = set()
"""What only looked like a key, in code or in the environment. Data keeps it."""


def masker() -> Masker:
    """What hides the secrets that are known by now. It reads the environment, so get one for a whole job."""
    _conceal_environment(tuple(os.environ.items()))
    return _masker_of(frozenset(_known), frozenset(_guessed))


@lru_cache(maxsize=1)
def _masker_of(known: frozenset[str], guessed: frozenset[str]) -> Masker:
    keys = set(filter(is_telling, known))
    return Masker(keys, (word for word in (known | guessed) - keys if len(word) >= SHORTEST))


@lru_cache(maxsize=1)
def _conceal_environment(variables: tuple[tuple[str, str], ...]) -> None:
    for name, value in variables:
        _known.update(map(unquote, passwords_in(value)))
        if not is_secret(name) or _is_path(value):
            continue
        is_ordinary = (value.isalpha() or value.isdigit()) and not is_telling(value)
        if is_ordinary and not _PASSWORD.search(name):
            continue
        if not _is_other_key(name, value):
            conceal(value)
        elif any(map(str.isdigit, value)):
            _guessed.add(value)


def _is_other_key(name: str, value: str) -> bool:
    """Such as SORT_KEY=order_date."""
    return _OTHER_KEY.search(name) is not None and not looks_random(value)


def _is_path(text: str) -> bool:
    """Whether a variable only says where a key is kept. A key in base64 may begin with a slash too."""
    return Path(text).is_absolute() and os.access(text, os.F_OK)


def before_cutting(text: str, longest: int) -> str:
    """A text that is about to be cut to its ends, without secrets. Half of one may not be recognised."""
    if len(text) <= longest:
        return text
    reach = longest + _LONGEST_SECRET
    return masker().data(text if len(text) <= 2 * reach else f"{text[:reach]} {text[-reach:]}")


class Shortener(Repr):
    """Makes short reprs that never cut through a secret."""

    def repr_str(self, x: str, level: int) -> str:
        return super().repr_str(before_cutting(x, self.maxstring - 2), level)

    def repr_instance(self, x: Any, level: int) -> str:
        try:
            text = before_cutting(repr(x), self.maxother)
        except Exception:
            return super().repr_instance(x, level)
        end = (self.maxother - 3) // 2
        return text if len(text) <= self.maxother else f"{text[:end]}...{text[-end:]}"


def conceal(secret: object) -> None:
    """Hide this from now on, wherever in the process it turns up."""
    text = revealed(secret)
    if isinstance(text, str):
        _known.add(re.sub(f"^{_SCHEME}", "", text.strip()))


def conceal_variable(name: str, value: object) -> None:
    """Conceal what a variable holds, if its name says that it is a secret."""
    is_key = isinstance(value, str) and is_secret(name) and looks_random(value) and not _is_path(value)
    if is_key:
        conceal(value)
    _conceal_settings(name, value, _SETTINGS_DEPTH)


def _conceal_settings(name: object, value: object, depth: int) -> None:
    """A dict may be data too, so a mere `"key"` in it does not count."""
    if isinstance(value, SecretStr) or is_named_secret(name, value):
        conceal(value)
    elif depth and isinstance(value, dict) and len(value) <= _MOST_SETTINGS:
        for setting, part in list(value.items()):
            _conceal_settings(setting, part, depth - 1)


def conceal_within(client: object) -> None:
    """Conceal the keys that a library's client holds. Each keeps them under other names, at other depths."""
    from logging import Logger  # which is slow to import

    seen = {id(client)}
    level = [client]
    for _ in range(_CLIENT_DEPTH):
        holders, level = level, []
        for holder in holders:
            parts = holder if isinstance(holder, dict) else getattr(holder, "__dict__", {})
            for name, part in list(parts.items()):
                if isinstance(part, str | SecretStr):
                    public_part({str(name): part})
                elif id(part) not in seen and not (callable(part) or isinstance(part, ModuleType | Logger)):
                    seen.add(id(part))
                    level.append(part)


def revealed(value: Any) -> Any:
    return value.get_secret_value() if isinstance(value, SecretStr) else value


def is_secret(name: str, value: object = None) -> bool:
    return isinstance(value, SecretStr) or _SECRET_NAME.search(name) is not None


def is_named_secret(name: object, value: object) -> bool:
    """Whether an input or a field says by its name that its text is a secret. A `token` need not be one.

    >>> is_named_secret("api_key", "k-4417-ab"), is_named_secret("token", "USDC-2024")
    (True, False)
    """
    return isinstance(value, str) and " " not in value and _SURELY_SECRET.search(str(name)) is not None


def public_part(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Headers, variables or parameters without those that are keys, which are concealed.

    >>> public_part({"X-Api-Key": "k-4417-ab", "X-Team": "finance"}), redact("k-4417-ab is wrong")
    ({'X-Team': 'finance'}, '[hidden] is wrong')
    """
    public = {}
    for name, value in settings.items():
        if not is_secret(name, value):
            public[name] = value
        elif isinstance(value, str) and _is_other_key(name, value):
            _guessed.add(value)
        else:
            conceal(value)
    return public


def public_url(url: str) -> str:
    """An address without its credentials, which are concealed.

    >>> public_url("https://ann:s3cr3t-pw@example.com/mcp?token=t-9921-cd&team=finance")
    'https://example.com/mcp?team=finance'
    """
    parts = urlsplit(url)
    conceal(unquote(parts.password or parts.username or ""))
    query = urlencode(public_part(dict(parse_qsl(parts.query))))
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query=query).geturl()


def redact_source(code: str) -> str:
    """`code` without keys. Text that it gives a key's name is one, unless it could be a column's name.

    >>> redact_source('fetch(api_key="sk-7Hq2LmX9aB4dE6fG", key="sku")')
    'fetch(api_key="[hidden]", key="sku")'
    """
    for found in _SPELLED_OUT.finditer(code):
        if found[0].lower().startswith("passw") or (len(found[1]) >= 16 and any(map(str.isdigit, found[1]))):
            _guessed.add(found[1])
    return redact(code)


def redact(content: T) -> T:
    """Text, or JSON, without concealed keys, keys of the environment, and what is spelled as a credential.

    >>> redact({"error": "refused: Bearer eyJhbGci0iJ9.e30"})
    {'error': 'refused: Bearer [hidden]'}
    """
    return cast(T, masker().prose(content))
