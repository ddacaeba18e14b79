"""Spares the copies of a value that nothing but one call will ever see."""

from __future__ import annotations

from collections.abc import Callable
from sys import getrefcount
from typing import Any

import pandas as pd

from ..model.formulas import Formula
from ..values.sealed import Sealed


class HandedOver(Sealed):
    """It is lent once, and then it is gone."""

    def __init__(self, private: Any) -> None:
        self._value = private

    def lend(self) -> Any:
        value = self._value
        del self._value
        return value


def shares_no_data(rule: Formula) -> bool:
    """Whether its results can share memory with its arguments only, and not with a global."""
    return not any(variable.seen.mutable for variable in rule.code.reach.variables)


def handing_over(call: Callable[..., Any]) -> Callable[..., Any]:
    """`call`, with a result boxed as it is if that is a Series or a frame that nothing else refers to."""

    def boxed(*arguments: Any) -> Any:
        result = [call(*arguments)]
        is_private = type(result[0]) in (pd.Series, pd.DataFrame) and _references(result) == _ONLY_THE_LIST
        return HandedOver(result[0]) if is_private else result[0]

    return boxed


def _references(holder: list[Any]) -> int:
    return getrefcount(holder[0])


_ONLY_THE_LIST = _references([object()])
