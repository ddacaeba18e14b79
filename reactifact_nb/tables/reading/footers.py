"""The last rows of an invoice or a report, which start with a sum, whatever they are called."""

import re
from collections.abc import Sequence

import pyarrow.compute as pc

from .cells import Array, Cells, label_of
from .totals import SUBTOTAL, ends_in_its_sum, holds_numbers, is_close, is_like_total

_MOST_ROWS = 6  # such as the net amount, a discount, two taxes, shipping and the amount due
_NET, _ALL = r"(?i)^net(?:to\w*)?\b", r"(?i)^all\b"
_HIGHEST_TAX = 0.3
_TELLING_DIGITS = 3


def footer_length(columns: Sequence[Cells], arrays: Sequence[Array]) -> int:
    """Count the last rows that are no items, or return 0.

    Round numbers often add up by chance, so a sum alone is not enough.
    """
    length, amounts = len(arrays[0]), list(filter(holds_numbers, arrays))
    most = min(length - 1, _MOST_ROWS)
    if most < 1:
        return 0
    tails = [[one or 0 for one in column[-most:].to_pylist()] for column in amounts]
    wholes = [pc.sum(column[:-most]).as_py() or 0 for column in amounts]
    labels = [label_of(columns, at) for at in range(-most, 0)]
    for at, label in enumerate(labels):
        count = most - at
        filled = [
            (whole + sum(tail[:at]), tail[at:]) for whole, tail in zip(wholes, tails, strict=True) if tail[at]
        ]
        adds_up = bool(filled) and all(is_close(above, own[0]) for above, own in filled)
        if adds_up and re.search(SUBTOTAL, label):  # unless more groups follow
            return 0 if any(re.search(SUBTOTAL, later) for later in labels[at + 1 :]) else count
        if not filled or length - count < 2:
            continue
        has_gap = any(cells.text.null_count == cells.text[-count:].null_count == count for cells in columns)
        is_named = re.search(_NET, label) or (count == 1 and re.search(_ALL, label))
        if adds_up and (has_gap or is_named or any(_is_telling(own, length - count) for _, own in filled)):
            return count
        is_taxed = all(0 < above < own[0] <= above * (1 + _HIGHEST_TAX) for above, own in filled)
        if count == 1 and ((is_like_total(label) and (has_gap or is_taxed)) or (has_gap and is_taxed)):
            return count
    return int(length > 2 and _is_labelled_like_total(columns[0]) and any(map(ends_in_its_sum, arrays)))


def _is_labelled_like_total(labels: Cells) -> bool:
    """Tell whether the last row has a total's label, or is the only one without any."""
    return is_like_total(last) if (last := labels.spelled(-1)) else bool(labels.text.null_count == 1)


def _is_telling(footer: list[float], items: int) -> bool:
    """Tell whether a last sum has too many digits for chance, or others lead from it to an amount due."""
    if len(footer) == 1:
        digits = f"{abs(footer[0]):.2f}".replace(".", "").strip("0")
        return items > 2 and len(digits) >= _TELLING_DIGITS  # a third price is often that of the first two
    return len(footer) > 2 and footer[0] >= 10 and is_close(sum(footer[:-1]), footer[-1])
