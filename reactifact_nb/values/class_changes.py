"""What becomes of an edit when the value that it was made to is declared again.

A new declared value replaces the edit. A value that differs only because its class was changed is not new.
"""

from __future__ import annotations

from contextlib import suppress
from copy import copy
from typing import Any

from ..errors import InvalidValue
from .equality import same, same_class
from .instances import Latest, defaults_of, fields_of, latest_among, parameters_of, refitted, with_content
from .sealed import Sealed, Stored, classes_of, is_dropped, peeked, same_stored, seal
from .shapes import redefined, type_name
from .validation import validated_anew


def has_old_class(stored: Stored, latest: Latest = redefined) -> bool:
    """Whether a class in a value has been changed since the value was made."""
    if not isinstance(stored, Sealed):
        return False
    return (
        stored.dropped
        or stored.outdated
        or any(not _is_unchanged(cls, latest(cls)) for cls in classes_of(stored))
    )


def _is_unchanged(cls: type, latest: type) -> bool:
    return cls is latest or same_class(cls, latest)


def up_to_date(stored: Stored, latest: Latest = redefined) -> Stored:
    """A value with the latest definitions of its classes, or `InvalidValue` if those refuse it."""
    if not isinstance(stored, Sealed) or not (
        stored.outdated or any(latest(cls) is not cls for cls in classes_of(stored))
    ):
        return stored
    value = refitted(stored.peek(), latest)
    return seal(validated_anew(value) if has_old_class(stored, latest) else value)


def is_new_value(was: Stored, now: Stored) -> bool:
    """Whether declaring `now` in place of `was` says more than that a class has been changed."""
    if is_dropped(was):  # if the same classes refuse it, nothing tells what else has changed
        return not (isinstance(now, Sealed) and was.class_names() & now.class_names())
    latest = latest_among(classes_of(now))
    return not _is_declared_alike(_refitted_if_it_fits(peeked(was), latest), peeked(now))


def is_edited(was: Stored, current: Stored) -> bool:
    if is_dropped(was) or is_dropped(current):
        return current is not was
    latest = latest_among(classes_of(current))
    return not same(*(_refitted_if_it_fits(peeked(side), latest) for side in (was, current)))


def with_edits(was: Stored, edited: Stored, now: Stored) -> Stored:
    """`now`, of changed classes, with the edits that were made to `was`. It may be refused."""
    if is_dropped(was) or is_dropped(edited):
        return edited if edited is not was and not is_new_value(was, now) else now
    latest = latest_among(classes_of(now))
    was, edited = (_refitted_if_it_fits(peeked(side), latest) for side in (was, edited))
    return Sealed(validated_anew(_combined(was, edited, peeked(now), is_default=False)))


def restated(was: Stored, edited: Stored, now: Stored) -> Stored:
    """`now`, with the edits of `was` if it only spells numbers otherwise, or has more keys or fewer."""
    if is_dropped(edited) or same_stored(was, edited) or not _says_the_same(peeked(was), peeked(now)):
        return now
    return seal(_with_edited_keys(peeked(was), peeked(edited), peeked(now)))


def _says_the_same(was: Any, now: Any) -> bool:
    if type(was) is dict and type(now) is dict:
        shared = was.keys() & now.keys()
        return bool(shared) and all(_says_the_same(was[key], now[key]) for key in shared)
    return was == now if {type(was), type(now)} <= {int, float} else same(was, now)


def _with_edited_keys(was: Any, edited: Any, now: Any) -> Any:
    if same(was, edited):
        return now
    if not all(type(side) is dict for side in (was, edited, now)):
        return edited
    kept = {
        key: _with_edited_keys(was[key], edited[key], value) if key in was else value
        for key, value in now.items()
        if key in edited or key not in was
    }
    return kept | {key: value for key, value in edited.items() if key not in was and key not in now}


def _refitted_if_it_fits(value: Any, latest: Latest) -> Any:
    with suppress(InvalidValue):
        return refitted(value, latest)
    return value


def _combined(was: Any, edited: Any, now: Any, is_default: bool) -> Any:
    """`now` with the parts that were edited. If it `is_default`, its class gave it, and not the cell."""
    if same(was, edited):
        return now
    pieces = _pieces(was, edited, now)
    has_fields = fields_of(now) is not None
    if not (is_default or (pieces and has_fields) or _is_declared_alike(was, now)):
        return now
    if pieces is None:
        return edited
    old, mine, new = pieces
    defaults = _at_default(now)
    combined = {
        place: _combined(old[place], mine[place], new[place], is_default or place in defaults)
        if place in old and place in mine
        else mine.get(place, new[place])
        for place in new
    }
    if has_fields:
        added = {name: item for name, item in mine.items() if name not in old and name not in new}
        return with_content(edited, type(now), combined | added, changed=True)
    if isinstance(now, dict):
        mapping = copy(now)
        mapping.update(combined)
        return mapping
    return type(now)(combined.values())


def _is_declared_alike(was: Any, now: Any) -> bool:
    """Whether the same words could have given both values, once with each definition of their classes."""
    if same(was, now):
        return True
    if isinstance(was, set | frozenset) and type(was) is type(now):
        return len(was) == len(now) and all(
            any(_is_declared_alike(old, new) for old in was) for new in now - was
        )
    if (pieces := _pieces(was, now)) is None:
        return False
    old, new = pieces
    stated = (old.keys() & new.keys()) - _at_default(now)
    return all(_is_declared_alike(old[place], new[place]) for place in stated)


def _pieces(*values: Any) -> list[dict[Any, Any]] | None:
    """The parts of each value by name, key or position, if the values have one form."""
    if len({type_name(type(value)) for value in values}) > 1:
        return None
    if fields_of(values[0]) is not None:
        return [fields_of(value) or {} for value in values]
    if not isinstance(values[0], dict) and type(values[0]) not in (list, tuple):
        return None
    pieces = [dict(value if isinstance(value, dict) else enumerate(value)) for value in values]
    return pieces if all(list(piece) == list(pieces[0]) for piece in pieces) else None


def _at_default(value: Any) -> set[str]:
    """The fields of an instance that its class filled in, or may have."""
    if (fields := fields_of(value)) is None:
        return set()
    defaults, given = defaults_of(type(value)), parameters_of(type(value))
    derived = set() if hasattr(value, "model_fields_set") else fields.keys() - given.keys()
    return derived | {name for name in fields.keys() & defaults.keys() if same(fields[name], defaults[name])}
