"""The options that formulas and agents share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Final, Literal

from ..errors import DefinitionError, suggest

NO_FALLBACK: Final = "<no fallback>"
MAX_RETRIES: Final = 100
MAX_CONCURRENCY: Final = 10_000


@dataclass(frozen=True)
class Options:
    """How and when a formula or an agent runs. `docs/reference.md` describes each option."""

    unit: str | None = None
    lazy: bool = False
    thread: bool = False
    cache: bool = False
    retries: int = 0
    backoff: float = 0.1
    timeout: float | None = None
    fallback: Any = NO_FALLBACK
    debounce: float = 0.0
    costly: bool = False
    when: Callable[..., Any] | str | None = None
    wait: Literal["all", "any"] = "all"
    # For formulas only:
    map: str | None = None
    concurrency: int = 32
    columns: Mapping[str, Sequence[str]] | None = None
    vectorized: bool = False

    @classmethod
    def of(cls, name: str, given: Mapping[str, Any]) -> Options:
        if not given:
            return DEFAULTS
        for keyword in given.keys() - NAMES:
            cure = suggest(keyword, [*NAMES, "consumes"])
            raise DefinitionError(f"{name!r} has no option {keyword!r}. {cure}".strip())
        options = cls(**given)
        for keyword, fits, expected in (
            ("retries", _within(options.retries, 0, MAX_RETRIES, int), f"a count up to {MAX_RETRIES}"),
            ("concurrency", _within(options.concurrency, 1, MAX_CONCURRENCY, int), f"1 to {MAX_CONCURRENCY}"),
            ("timeout", options.timeout is None or _within(options.timeout, 1e-9, 1e9), "seconds above 0"),
            ("backoff", _within(options.backoff, 0, 1e9), "seconds"),
            ("debounce", _within(options.debounce, 0, 1e9), "seconds"),
            ("wait", options.wait in ("all", "any"), '"all" or "any"'),
            ("when", isinstance(options.when, str | None) or callable(options.when), "a function or a name"),
            ("unit", isinstance(options.unit, str | None), "text"),
        ):
            if not fits:
                raise DefinitionError(f"{keyword}= of {name!r} must be {expected}, not {given[keyword]!r}.")
        return options

    @cached_property
    def waits_for_all(self) -> bool:
        """Whether it has nothing to decide while any parent is still to come."""
        return self.when is None and self.wait == "all"

    @cached_property
    def persistent(self) -> bool:
        """Whether it has retries, a timeout or a fallback."""
        return bool(self.retries) or self.timeout is not None or self.fallback is not NO_FALLBACK

    @cached_property
    def guarded(self) -> bool:
        """Whether it is costly or debounced, so that something comes before the call."""
        return self.costly or self.debounce > 0

    @property
    def threaded(self) -> bool:
        """Whether sync code leaves the caller's thread. A timeout cannot stop it there."""
        return self.thread or self.timeout is not None or self.debounce > 0

    def for_fingerprint(self) -> Any:
        """The options that can change a result."""
        chosen = (self.fallback, self.when, self.wait, self.map, self.columns)
        return None if chosen[0] is NO_FALLBACK and chosen[1:] == (None, "all", None, None) else chosen

    def for_scheduling(self) -> tuple[Any, ...]:
        return tuple(getattr(self, name) for name in NAMES if name not in ("fallback", "when", "columns"))


def _within(value: Any, low: float, high: float, kind: Any = int | float) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool) and low <= value <= high


DEFAULTS: Final = Options()
NAMES: Final = tuple(field.name for field in fields(Options))
