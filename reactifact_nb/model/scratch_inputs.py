"""Fills a scratch model with rules, and with values from the model around it."""

from __future__ import annotations

from collections.abc import Container, Mapping
from typing import Any

from ..engine.core import RULE, Engine, Rule
from ..history.commits import DEFINE
from ..values.sealed import Stored
from .edits import declare
from .inputs import Input


class Given(Input):
    """A value that the outer model has already checked."""

    def check(self, value: Any, replacing: Stored = None) -> Stored:
        return value


class FedBack(Given):
    """The last round's value. It is read by its id only, or a consumer of its type would see it twice."""

    typed = False


def start(
    inner: Engine,
    values: Mapping[str, Stored],
    rules: Mapping[tuple[str, ...], Rule],
    fed_back: Container[str] = (),
) -> None:
    given = {(RULE, id): (FedBack if id in fed_back else Given)(id, v, Any) for id, v in values.items()}
    inner.write(DEFINE, declare, given | {key: rule.refreshed() for key, rule in rules.items()})
