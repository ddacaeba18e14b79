"""The precision and rounding of `Decimal`s. Python keeps them per thread, and a model needs one answer."""

from __future__ import annotations

import decimal
import threading

from .current_run import is_running
from .variables import Variable

_chosen: decimal.Context | None = None


def chosen_arithmetic() -> decimal.Context | None:
    """What the program has set, or None for Python's defaults."""
    return _chosen


def look_at_arithmetic() -> None:
    global _chosen
    if threading.current_thread() is threading.main_thread() and not is_running():
        now = decimal.getcontext()
        if setting_of(now) != setting_of(_chosen):
            _chosen = None if setting_of(now) == setting_of(None) else now.copy()
            Variable.changes += 1


def setting_of(context: decimal.Context | None) -> tuple[int, str]:
    return (28, decimal.ROUND_HALF_EVEN) if context is None else (context.prec, context.rounding)
