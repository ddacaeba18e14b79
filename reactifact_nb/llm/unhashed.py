"""Keeps keys, connections and counts out of an agent's fingerprint."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def unhashed(value: T) -> Callable[[], T]:
    """A function that returns `value`. A digest knows a library's function by its name alone."""
    return lambda: value
