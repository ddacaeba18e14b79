"""Spares the copies of a value that only a few known calls will ever see."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

import pandas as pd

from ..model.formulas import Formula
from ..values.sealed import Sealed

MOST_READERS: Final = 3
"""With more, it is quicker to freeze a large frame once than to copy it for each."""


class HandedOver(Sealed):
    """Its last reader gets the value itself, and then it is gone."""

    def __init__(self, private: Any, readers: int) -> None:
        self._value, self._copy, self._readers = private, None, readers

    def lend(self) -> Any:
        self._readers -= 1
        if self._readers:
            return self.open()
        value = self._value
        del self._value
        return value


def shares_no_data(rule: Formula) -> bool:
    """Whether its results can share memory with its arguments only, and not with a global."""
    return not any(variable.seen.mutable for variable in rule.code.reach.variables)


def handing_over(call: Callable[..., Any], readers: int) -> Callable[..., Any]:
    """`call`, with a Series or a frame boxed without a copy of its data. Copy-on-write guards that."""

    def boxed(*arguments: Any) -> Any:
        result = call(*arguments)
        is_frame = type(result) in (pd.Series, pd.DataFrame)
        return HandedOver(result.copy(deep=False), readers) if is_frame else result

    return boxed
