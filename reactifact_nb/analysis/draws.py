"""Draws the values of an uncertain input, of the kind that the input accepts."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from math import ceil, floor
from typing import Any

import numpy as np

from ..errors import InvalidValue, brief
from ..values.digests import hash_text
from ..values.formatting import LARGEST_EXACT_FLOAT
from .domains import Domain, finite_numbers
from .point_columns import Cells, as_cells, as_list

_MOST_STEPS = 1_000_000
"""Among more steps than these, rounding a draw is as good as choosing one."""


def draws_of(path: str, source: Any, domain: Domain | None, n: int, seed: int) -> Cells:
    # A stream for each name, so that no other input, nor their order, plays a part.
    generator = np.random.default_rng([seed, int(hash_text(path), 16)])
    ends = _ends(path, source)
    if ends and domain and domain.step and ends[-1] - ends[0] < _MOST_STEPS * float(domain.step):
        drawn = _among_steps(path, ends, domain, generator, n)
    elif hasattr(source, "rvs"):
        drawn = source.rvs(size=n, random_state=generator)
    elif hasattr(source, "icdf"):
        drawn = source.sample(n, rng=generator)
    elif len(ends) == 3 and ends[0] < ends[2]:
        drawn = generator.triangular(ends[0], ends[1], ends[2], n)
    else:
        drawn = generator.uniform(ends[0], ends[-1], n)
    drawn = np.atleast_1d(drawn)
    if drawn.shape != (n,):
        raise InvalidValue(f"The distribution of {path!r} must give one number a draw.")
    cells = drawn if drawn.dtype == np.float64 else as_cells(drawn)
    return cells if domain is None else fitted(cells, domain)


def _ends(path: str, source: Any) -> list[float]:
    """`[low, likely, high]`, or `[low, high]` for even draws, or nothing for any other distribution."""
    if not hasattr(source, "rvs") and not hasattr(source, "icdf"):
        expected = f"{path!r} needs a scipy.stats distribution, (low, likely, high) or (low, high)"
        ends = [float(end) for end in finite_numbers(source, (2, 3), expected)]
        if ends != sorted(ends):
            raise InvalidValue(f"{expected}, in rising order, not {brief(source)}.")
        return ends
    from scipy import stats

    for name, family in vars(stats).items():
        if family is source:  # it would draw around 0. A user's own histogram needs no parameters.
            raise InvalidValue(
                f"{path!r} was given stats.{name} without its parameters. "
                "Call it with them, as in stats.norm(100, 15)."
            )
    is_even = type(source).__name__ == "Uniform" or type(getattr(source, "dist", None)) is type(stats.uniform)
    support = np.ravel(source.support()).tolist() if is_even else []
    return support if len(support) == 2 else []


def _among_steps(path: str, ends: Sequence[float], domain: Domain, generator: Any, n: int) -> Any:
    """Choose among the multiples of a step. Rounding would give the first and the last half their chance."""
    first, last = ceil(domain.steps_in(ends[0])), floor(domain.steps_in(ends[-1]))
    if first > last:
        raise InvalidValue(f"{path!r} accepts no value from {ends[0]:g} to {ends[-1]:g}. Widen the range.")
    steps = np.arange(first, last + 1)
    weights = np.ones(len(steps))
    if len(ends) == 3:
        weights = np.interp(steps, [first - 1, float(domain.steps_in(ends[1])), last + 1], [0, 1, 0])
    return generator.choice(steps, n, p=weights / weights.sum()) * float(domain.step)


def fitted(draws: Cells, domain: Domain) -> Cells:
    """Draws rounded to the input's step. Those out of its bounds stay, and fail where users can see it."""
    if domain.step is None and not isinstance(domain.current, Decimal | Fraction):
        return draws
    if type(domain.step) is type(domain.current) is int and np.all(np.abs(draws) < LARGEST_EXACT_FLOAT):
        return np.rint(np.asarray(draws) / domain.step).astype(np.int64) * domain.step
    return as_cells(domain.nearest(draw) if np.isfinite(draw) else draw for draw in as_list(draws))
