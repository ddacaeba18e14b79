"""A read-only view of a past commit."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NoReturn

from ..code.current_run import Invocation
from ..code.traces import NO_TRACE, trace_key
from ..engine.core import AGENT, RULE, Engine
from ..engine.scratch import scratch_model
from ..errors import ArtifactError, DefinitionError
from ..history.snapshots import exists, fact
from ..model.artifacts import Artifact
from ..values.sealed import is_dropped, opened
from .provenance import Why, record_of, why
from .reads import read


class Past:
    """The model as it was at a commit. A value that is not on record is computed when it is read.

    >>> wb = Workbench()
    >>> wb.input("hours", 10)
    >>> start = wb.head
    >>> wb["hours"] = 20
    >>> wb.at(start)["hours"]
    10
    """

    def __init__(self, engine: Engine, commit: int) -> None:
        self._engine, self.project = engine, engine.project
        self.commit = engine.history.checked(commit)
        self.head = engine.history.shown(self.commit)
        self.state = engine.history.state_at(self.commit, engine.state, engine.head)

    @cached_property
    def _sandbox(self) -> Engine:
        with self._engine.project.lock:
            sandbox = scratch_model(self.project, (self.project.history, self.state, self.commit))
        sandbox.project.around_run = self._refuse_rewriting
        return sandbox

    @contextmanager
    def _refuse_rewriting(self, run: Invocation[Engine]) -> Iterator[None]:
        """A value that was not kept is computed again only from all that it was made from."""
        key = (RULE if isinstance(run.key, str) else AGENT, run.name)
        then, trace = self.state[key].value, fact(self.state.get, trace_key(run.key))
        today = (engine.fact(key) for engine in list(self._engine.project.engines.values()))
        current = next((rule for rule in today if rule and rule.fingerprint == then.fingerprint), None)
        if current is None or then.refreshed().fingerprint != then.fingerprint:
            raise _unavailable("its code has changed since")
        if trace is not None and (changed := trace.changed_files()):
            raise _unavailable(f"{changed[0]} has changed since")
        node = run.engine.node(run.key)
        assert node is not None
        surroundings = node.surroundings
        if surroundings.was_rerun if trace is None else not surroundings.vouch_for(trace):
            raise _unavailable("what it used besides its inputs may have changed since")
        yield
        for place in surroundings.trace(run.log.touched or {}, None).files.keys() - (trace or NO_TRACE).files:
            raise _unavailable(f"nothing tells what {place[1]} held then")

    def __getitem__(self, name: str) -> Any:
        record = self.state.get(name)
        if record is not None and record.hold is None and not is_dropped(record.value):
            return opened(record.value)
        return read(self._sandbox, name)

    def __contains__(self, name: str) -> bool:
        return exists(self.state.get(name))

    def __iter__(self) -> Iterator[str]:
        return (key for key in self.state if isinstance(key, str) and key in self)

    def artifact(self, name: str) -> Artifact[Any]:
        return Artifact(record_of(self.state, name), self._engine.history)

    def why(self, name: str) -> Why:
        return why(self._engine.history, self.state, name)

    def set(self, *args: Any, **values: Any) -> NoReturn:
        raise DefinitionError(f"The past is read-only. To edit it, fork it: wb.branch(name, at={self.head}).")

    __setitem__ = __delitem__ = set

    def __repr__(self) -> str:
        return f"<The model at commit {self.head}>"


def _unavailable(reason: str) -> ArtifactError:
    return ArtifactError(f"Its value is unavailable: it was not kept, and {reason}.")
