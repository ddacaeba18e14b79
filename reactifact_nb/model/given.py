"""A throwaway model inside another, for the rounds of a loop and for re-running a recorded run."""

from __future__ import annotations

from collections.abc import Container, Mapping
from typing import TYPE_CHECKING, Any

from ..code.current_run import current_run
from ..engine.holds import RULE, Rule
from ..engine.project import Project
from ..history.commits import DEFINE
from ..values.sealed import Stored
from .edits import declare
from .inputs import Input

if TYPE_CHECKING:
    from ..engine.core import Engine


class Given(Input):
    """A value that the outer model has already checked."""

    def check(self, value: Any, replacing: Stored = None) -> Stored:
        return value


class FedBack(Given):
    """The last round's value. It is read by its id only, or a consumer of its type would see it twice."""

    typed = False


def nested_model(outer: Project) -> Engine:
    inner = Project()
    inner.root, inner.allow_costly, inner.watched = outer.root, outer.allow_costly, outer.watched
    inner.within = current_run.get()
    return inner.main


def start(
    inner: Engine,
    values: Mapping[str, Stored],
    rules: Mapping[tuple[str, ...], Rule],
    fed_back: Container[str] = (),
) -> None:
    given = {(RULE, id): (FedBack if id in fed_back else Given)(id, v, Any) for id, v in values.items()}
    inner.write(DEFINE, declare, given | {key: rule.refreshed() for key, rule in rules.items()})
