"""Finds the labels of an address along one side of a container, and spells the labels that are there."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from datetime import date
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from numbers import Real
from typing import Any, Final

from .address import EVERY, Label, Selector, Span, quoted, spelled, text_of

_SORTS_AS_TEXT: Final = re.compile(r"\d{4}(-\d\d){0,2}|\d{4}-?[QH]\d")
_MOST_COMPARED: Final = 2_000


class Unmatched(Exception):
    """A label names no position, or several. `nearest` is a spelling that would do in its place."""

    def __init__(self, label: Label, problem: str, nearest: str | None) -> None:
        self.label, self.problem, self.nearest = label, problem, nearest


class Side:
    """The labels of a container's keys, rows or columns. Each *level* has a label for every position."""

    def __init__(
        self, levels: Sequence[Any], noun: str = "label", spell: Callable[[Any], str] = spelled
    ) -> None:
        self.levels, self.noun, self.spell = levels, noun, spell

    def __len__(self) -> int:
        return len(self.levels[0])

    def positions(self, selectors: Sequence[Selector]) -> Sequence[int]:
        """What a selector for each level picks out, in order. Without a span, that is one position."""
        found: Sequence[int] = range(len(self))
        for level, selector in zip(self.levels, selectors, strict=True):
            if selector is EVERY:
                continue
            hits = self._spanned(level, selector) if isinstance(selector, Span) else self._of(level, selector)
            both = hits if len(found) == len(self) else sorted(set(found).intersection(hits))
            if isinstance(selector, Label) and not both:
                raise self._lacking(selector, self._taken(level, found), " beside the others")
            found = both
        if len(found) > 1 and isinstance(last := selectors[-1], Label) and is_single(selectors):
            label = self.spell(last.text)
            raise Unmatched(
                last, f"has {len(found):,} {self.noun}s that are {last.text!r}", f"{label}:{label}"
            )
        return found

    def among(self, texts: Collection[str]) -> list[int]:
        """The positions whose first label is written as one of these."""
        return [at for at, label in enumerate(self.levels[0]) if text_of(label) in texts]

    def labels(self, positions: Sequence[int]) -> list[tuple[Any, ...]]:
        return list(zip(*(self._taken(level, positions) for level in self.levels), strict=True))

    def spellings(self, positions: Sequence[int]) -> list[str]:
        """A text is quoted where a label of another type would be spelled alike, as `"1"` beside `1`."""
        return [
            ",".join(
                quoted(label) if isinstance(label, str) and label in alike else self.spell(label)
                for label, alike in zip(labels, self._not_texts, strict=True)
            )
            for labels in self.labels(positions)
        ]

    def have_own_labels(self, positions: Sequence[int]) -> list[bool]:
        """Whether each position is the only one with its labels, and so has an address."""
        if len(self.levels) == 1 and set(map(type, self.levels[0])) in ({str}, {int}):
            labels = Counter(self.levels[0])
            return [labels[label] == 1 for label in self._taken(self.levels[0], positions)]
        counts = Counter(self.spellings(range(len(self))))
        return [counts[spelling] == 1 for spelling in self.spellings(positions)]

    @cached_property
    def _not_texts(self) -> list[set[str]]:
        return [
            {text_of(label) for label in level if not isinstance(label, str)}
            if self._is_mixed(level)
            else set()
            for level in self.levels
        ]

    def _is_mixed(self, level: Any) -> bool:
        return isinstance(level, list)

    def _taken(self, level: Any, positions: Sequence[int]) -> list[Any]:
        return [level[at] for at in positions]

    def _hits(self, level: Any, label: Label) -> Sequence[int]:
        if isinstance(level, range):
            is_position = label.text.removeprefix("-").isdecimal() and -len(level) <= int(label.text) < len(
                level
            )
            return [level[int(label.text)]] if is_position else []
        alike = [(at, each) for at, each in enumerate(level) if text_of(each) == label.text]
        return [at for at, each in alike if isinstance(each, str) == label.quoted] or [at for at, _ in alike]

    def _of(self, level: Any, label: Label) -> Sequence[int]:
        if not (hits := self._hits(level, label)):
            raise self._lacking(label, level)
        return hits

    def _spanned(self, level: Any, span: Span) -> Sequence[int]:
        first, last = (end and self._of(level, end) for end in (span.first, span.last))
        if len(level) and _is_on_a_scale(level[0]):
            is_in_order = isinstance(level, range) or getattr(level, "is_monotonic_increasing", False)
        else:
            is_in_order = len(self.levels) == 1 and all(len(end) == 1 for end in (first, last) if end)
        if is_in_order:
            found: Sequence[int] = range(first[0] if first else 0, last[-1] + 1 if last else len(self))
        else:
            ranks = _ranks(self._taken(level, range(len(self))))
            low, high = first and min(ranks[at] for at in first), last and max(ranks[at] for at in last)
            found = [
                at
                for at, rank in enumerate(ranks)
                if (not first or low <= rank) and (not last or rank <= high)
            ]
        if span.first and span.last and not found:
            raise Unmatched(span.last, f"has {span.last.text!r} before {span.first.text!r}", None)
        return found

    def _lacking(self, label: Label, known: Any, where: str = "") -> Unmatched:
        return Unmatched(label, f"has no {self.noun} {label.text!r}{where}", self._nearest(label.text, known))

    def _nearest(self, text: str, known: Any) -> str | None:
        if isinstance(known, range) and known:
            return str(known[-1])
        wanted = text.casefold()
        folded = {text_of(each).casefold(): each for each in known}
        if wanted not in folded and len(holding := [each for each in folded if wanted in each]) == 1:
            wanted = holding[0]
        # Comparing is slow, so of many labels only those that begin or end alike are compared.
        likely = (each for each in folded if each[:-2] == wanted[:-2] or each[-3:] == wanted[-3:])
        compared = (
            [wanted]
            if wanted in folded
            else {*islice(likely, _MOST_COMPARED), *islice(folded, _MOST_COMPARED)}
        )
        nearest = get_close_matches(wanted, compared, n=1, cutoff=0)
        return self.spell(folded[nearest[0]]) if nearest else None


def _is_on_a_scale(label: Any) -> bool:
    """Whether it is a number, a time, or a text such as 2027-06."""
    if isinstance(label, str):
        return _SORTS_AS_TEXT.fullmatch(label) is not None
    return isinstance(label, Real | date) or hasattr(label, "start_time")


def _ranks(labels: list[Any]) -> list[Any]:
    """What puts labels in order: their values on a scale, and else the order in which they first appear."""
    kinds = {Real if isinstance(label, Real) else type(label) for label in labels}
    if len(kinds) == 1 and all(map(_is_on_a_scale, labels)):
        return labels
    texts = list(map(text_of, labels))
    order = {text: rank for rank, text in enumerate(dict.fromkeys(texts))}
    return [order[text] for text in texts]


def is_single(selectors: Sequence[Selector]) -> bool:
    return not any(isinstance(selector, Span) for selector in selectors)
