"""Finds all the zeros of a function on a range. The function may jump, or fail in places (as NaN)."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, pairwise
from math import inf, isnan, ulp
from typing import Any

import numpy as np
from scipy.optimize import brentq, minimize_scalar

_EVEN_SAMPLES = 257
_SAMPLES_PER_DECADE = 8
_EVERY_WHOLE_NUMBER_UP_TO = 2_000
_MOST_DIPS = 32
_RELATIVE_TOLERANCE = 1e-9


class Search:
    """Scans the range, looks closer wherever a zero could hide between samples, and solves each crossing."""

    def __init__(
        self, function: Callable[[Sequence[Any]], Iterable[float]], whole: bool, noise: float = 0.0
    ) -> None:
        """`function` maps a list of positions, integers if `whole`. Values within `noise` count as zero."""
        self.function, self.whole, self.noise = function, whole, noise
        self.known: dict[Any, float] = {}
        self.roots: list[Any] = []
        self.spans: list[tuple[Any, Any]] = []
        """Stretches on which it stays zero. Their ends count as roots."""
        self.jumps: list[tuple[Any, Any]] = []
        """Neighbouring positions between which it changes sign without being zero."""

    def run(self, low: Any, high: Any, near: Any) -> None:
        self.width = high - low
        scan = self._scan(low, high, near)
        self.known.update(zip(scan, self.function(scan), strict=True))
        edges = [
            x
            for a, b in pairwise(scan)
            if self._fails(a) != self._fails(b)
            for x in self._edge(self._fails, a, b)
        ]
        scan = sorted({*scan, *edges})
        scan = sorted({*scan, *(x for dip in self._dips(scan) for x in self._bottom(*dip))})
        at = 0
        for is_zero, group in groupby(scan, self._is_zero):
            run = list(group)
            if is_zero:
                self._record(scan[max(at - 1, 0)], run, scan[min(at + len(run), len(scan) - 1)])
            at += len(run)
        for a, b in pairwise(scan):
            if self._sign(a) * self._sign(b) < 0:
                self._cross(a, b)
        self.roots = sorted(set(self.roots))

    def __call__(self, x: Any) -> float:
        x = round(x) if self.whole else float(x)
        if x not in self.known:
            [self.known[x]] = self.function([x])
        return self.known[x]

    def _fails(self, x: Any) -> bool:
        return isnan(self(x))

    def _is_zero(self, x: Any) -> bool:
        return abs(self(x)) <= self.noise

    def _sign(self, x: Any) -> int:
        return (self(x) > self.noise) - (self(x) < -self.noise)

    def _scan(self, low: Any, high: Any, near: Any) -> list[Any]:
        if self.whole and high - low <= _EVERY_WHOLE_NUMBER_UP_TO:
            return list(range(low, high + 1))
        # Even steps alone would miss the detail of a wide range, which is near zero or today's value.
        width = float(high - low)
        decades = min(30, 4 + int(np.log10(max(width / (abs(near) or 1), 1))))
        offsets = width * np.logspace(-decades, 0, decades * _SAMPLES_PER_DECADE + 1)
        around = [centre + sign * offsets for centre in {0.0, float(near)} for sign in (1, -1)]
        spread = np.concatenate([np.linspace(float(low), float(high), _EVEN_SAMPLES), [0], *around]).tolist()
        positions = {low, high, near, *(map(round, spread) if self.whole else spread)}
        return sorted(x for x in positions if low <= x <= high)

    def _edge(self, test: Callable[[Any], Any], a: Any, b: Any) -> tuple[Any, Any]:
        """Two neighbours from `a` to `b`, of which only the first is like `a` by `test`."""
        first, finest = test(a), (b - a) * 2.0**-80
        while b - a > finest and a < (middle := (a + b) // 2 if self.whole else a + (b - a) / 2) < b:
            a, b = (middle, b) if test(middle) == first else (a, middle)
        return a, b

    def _dips(self, scan: list[Any]) -> list[tuple[Any, Any, int]]:
        """Where it turns back before reaching zero, as far as the samples show. Deepest first."""
        dips = []
        for at, x in enumerate(scan):
            around = [y for y in scan[max(at - 1, 0) : at + 2] if not self._fails(y)]
            sign, sizes = self._sign(x), [abs(self(y)) for y in around]
            if (
                sign
                and all(self._sign(y) == sign for y in around)
                and abs(self(x)) == min(sizes) < max(sizes)
            ):
                dips.append((abs(self(x)), around[0], around[-1], sign))
        return [dip[1:] for dip in sorted(dips)[:_MOST_DIPS]]

    def _bottom(self, a: Any, b: Any, sign: int) -> list[Any]:
        """The point of a dip that is nearest to zero, or furthest past it."""
        best, reach = a + (b - a) / 2, (b - a) / 2
        scale = max(abs(self(a)), abs(self(b)))

        def height(offset: float, centre: float) -> float:
            value = self(min(max(centre + offset, a), b))
            return 2 * scale if isnan(value) else sign * value

        if self.whole:
            if b - a <= 2:
                return []
            best += minimize_scalar(height, bounds=(-reach, reach), args=(best,), options={"xatol": 0.25}).x
            return [x for x in range(round(best) - 1, round(best) + 2) if a <= x <= b]
        # One pass resolves eight digits, and touching zero at a kink needs all sixteen.
        for _ in range(2):
            options = {"xatol": reach * 1e-8}
            found = minimize_scalar(height, bounds=(-reach, reach), args=(best,), options=options)
            best, reach = min(max(float(best + found.x), a), b), reach * 1e-6
            if not 0 < found.fun < scale * 1e-4:
                break
        is_touch = abs(self(best)) <= scale * _RELATIVE_TOLERANCE and min(best - a, b - best) > (b - a) * 1e-6
        if is_touch:
            self.roots.append(self._tidy(best, 7))
        return [] if is_touch else [best]

    def _record(self, before: Any, zeros: Sequence[Any], after: Any) -> None:
        """Record neighbouring samples that are zero: one root, or a stretch of them."""
        best = min(zeros, key=lambda x: abs(self(x)))
        # Rounding alone makes a smooth function zero on a sliver.
        sliver = 1 if self.whole else 1e-6 * max(abs(best), min(self.width, 1))
        beside = (x for x in (best - sliver, best + sliver) if before <= x <= after)
        if any(map(self._is_zero, beside)):
            start = self._edge(self._is_zero, before, zeros[0])[1]
            end = self._edge(self._is_zero, zeros[-1], after)[0]
            self.spans.append((self._tidy(start), self._tidy(end)))
            self.roots += self.spans[-1]
        else:
            self.roots.append(self._tidy(best))

    def _cross(self, a: Any, b: Any) -> None:
        scale = max(abs(self(a)), abs(self(b)))
        if self.whole:
            before, root = self._edge(self._sign, a, b)
        else:
            try:
                root = brentq(self, a, b, xtol=(b - a) * 1e-20, maxiter=200, disp=False)
            except ValueError:  # it fails somewhere in between
                root = a
            if self._is_zero(root) or abs(self(root)) <= scale * _RELATIVE_TOLERANCE:
                before = root
            else:
                before, root = self._edge(self._sign, a, b)
        if self._is_zero(root):
            self._record(a, [root], b)
        elif before == root or (not self.whole and self._closes(before, root)):
            self.roots.append(self._tidy(root))
        elif self._fails(root):
            # The sign may change beyond the gap instead.
            beyond = self._edge(self._fails, root, b)[1]
            if self._sign(beyond) == self._sign(a):
                self._cross(beyond, b)
            elif self._is_zero(beyond):
                self.roots.append(beyond)
            else:
                self.jumps.append((before, beyond))
        else:
            self.jumps.append((before, root))

    def _closes(self, before: float, after: float) -> bool:
        """Whether the gap between two neighbours shrank as they closed in: a steep zero, and not a jump."""
        wider = (after - before) * 1e4
        return abs(self(after) - self(before)) < 0.1 * abs(self(after + wider) - self(before - wider)) < inf

    def _tidy(self, root: Any, digits: int = 12) -> Any:
        """The root with fewer digits, if that is as good: 12 rather than 11.999999999999998."""
        if self.whole:
            return root
        short = float(f"{root:.{digits}g}")
        return short if abs(self(short)) <= max(abs(self(root)), self.noise) else root


def rounding_noise(target: float) -> float:
    """How far from `target` the same number may land when it is computed in another order."""
    return 4 * ulp(target) if target else 0.0
