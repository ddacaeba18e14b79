"""Spares the copies of a value that only a few known calls will ever see."""

from __future__ import annotations

from collections.abc import Callable
from sys import getrefcount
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
    """`call`, with a result boxed as it is if that is a Series or a frame that nothing else refers to."""

    def boxed(*arguments: Any) -> Any:
        result = [call(*arguments)]
        is_private = type(result[0]) in (pd.Series, pd.DataFrame) and _references(result) == _ONLY_THE_LIST
        return HandedOver(result[0], readers) if is_private else result[0]

    return boxed


def _references(holder: list[Any]) -> int:
    return getrefcount(holder[0])


_ONLY_THE_LIST = _references([object()])
