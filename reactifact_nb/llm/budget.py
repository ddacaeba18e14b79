"""Limits on what a model may be asked."""

from __future__ import annotations

import threading

from ..errors import DefinitionError
from .failures import BudgetExceeded


class Budget:
    """How many calls and tokens may be spent in all, and on one question with its tool calls.

    Several models can share one. The counts last as long as the object does.

    >>> budget = Budget(calls=50, tokens=100_000)
    >>> budget
    Budget(0 of 50 calls, 0 of 100,000 tokens)
    >>> budget.calls += 50
    """

    def __init__(
        self,
        calls: float = 200,
        tokens: float = 1_000_000,
        *,
        calls_per_question: float = 12,
        tokens_per_question: float = 200_000,
    ) -> None:
        self.calls, self.tokens = calls, tokens
        self.calls_per_question, self.tokens_per_question = calls_per_question, tokens_per_question
        for name, limit in vars(self).items():
            if not (isinstance(limit, int | float) and limit >= 0):
                raise DefinitionError(f"{name}= of a Budget must be a count or math.inf, not {limit!r}.")
        self.calls_used = self.tokens_used = 0
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        calls, tokens = f"{self.calls_used:,} of {self.calls:,}", f"{self.tokens_used:,} of {self.tokens:,}"
        return f"Budget({calls} calls, {tokens} tokens)"

    def admit(self, tokens: int, question_calls: int, question_tokens: int) -> None:
        """Count a call and its estimated prompt before it is sent, so that parallel calls see each other."""
        with self._lock:
            for name, needed in (
                ("calls_per_question", question_calls + 1),
                ("tokens_per_question", question_tokens + tokens),
                ("calls", self.calls_used + 1),
                ("tokens", self.tokens_used + tokens),
            ):
                if needed > getattr(self, name):
                    raise BudgetExceeded(
                        f"The budget of {name}={getattr(self, name):,} is spent: the next call would make it "
                        f"{needed:,}. Raise it with budget=Budget({name}=...)."
                    )
            self.calls_used += 1
            self.tokens_used += tokens

    def correct(self, tokens: int) -> None:
        """Add the difference between what a call took and its estimate."""
        with self._lock:
            self.tokens_used += tokens
