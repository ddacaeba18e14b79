"""What `Workbench` and `Context` share: both are views of one branch."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol, Self

from .branches import forks, undo
from .branches.forks import new_project
from .engine.core import Engine
from .engine.project import Project
from .errors import DefinitionError, brief
from .history.commits import MERGE, REDO, UNDO
from .history.merge import Resolver, Side
from .model.edits import address_of
from .query.last_run import LastRun
from .query.provenance import Why, why

if TYPE_CHECKING:
    import pandas as pd


class Tracer(Protocol):
    def attach(self, project: Project[Engine]) -> None: ...


def attach_tracer(tracer: Tracer | None, project: Project[Engine]) -> None:
    if isinstance(tracer, str):
        raise DefinitionError("tracer= takes a tracer: reactifact_nb.tracing.OTLPTracer(endpoint=...).")
    if tracer is not None:
        tracer.attach(project)


class Branch:
    engine: Engine

    def __init__(
        self,
        path: str | PathLike[str] | None = None,
        *,
        tracer: Tracer | None = None,
        memory_budget: int | None = None,
    ) -> None:
        if path is None:
            project = new_project()
        else:
            from .storage import open_project

            project = open_project(path, _import_tables)
        self.engine = project.main
        for engine in project.engines.values():
            engine.calls.start_over()
        project.facades[type(self), 0] = self
        if memory_budget is not None:
            project.budget.limit = memory_budget
        attach_tracer(tracer, project)
        if "IPython" in sys.modules:
            from .jupyter import adopt

            adopt(project, self)

    @classmethod
    def of(cls, engine: Engine) -> Self:
        """The one view of this class on a branch.

        >>> wb = Workbench()
        >>> Workbench.of(wb.context.engine) is wb
        True
        """
        view: Self = engine.project.facades.setdefault((cls, engine.lane.id), cls.__new__(cls))
        view.engine = engine
        return view

    def _engine_of(self, branch: Branch | str) -> Engine:
        if not isinstance(branch, Branch | str):
            raise DefinitionError(f"Expected a branch or its name, not {brief(branch)}.")
        if isinstance(branch, str):
            return forks.named(self.engine.project, branch)
        if branch.engine.project is not self.engine.project:
            raise DefinitionError(
                f"That {branch.name!r} belongs to another workbench, which shares no history with this one. "
                "Make an alternative with wb.branch(name) or wb.scenario(name)."
            )
        return branch.engine

    @property
    def name(self) -> str:
        """The name of this branch.

        >>> wb = Workbench()
        >>> wb.name, wb.branch("draft").name
        ('main', 'draft')
        """
        return self.engine.lane.name

    @property
    def head(self) -> int:
        """The current commit.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> wb.head
        1
        """
        with self.engine.reading() as engine:
            return engine.shown_head

    @property
    def last_run(self) -> LastRun:
        """What the last action ran, and why. See `LastRun`.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> _ = wb.formula("days", lambda hours: hours / 8)
        >>> wb.last_run.invoked
        ['days']
        """
        with self.engine.reading() as engine:
            return LastRun(engine.history, engine.state, engine.action_base, engine.head)

    def why(self, name: str) -> Why:
        """The provenance of an artifact, down to the inputs. See `Why`.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> _ = wb.formula("days", lambda hours: hours / 8)
        >>> [source.id for source in wb.why("days").inputs]
        ['hours']
        """
        with self.engine.reading(name) as engine:
            return why(engine.history, engine.state, address_of(engine, name).name)

    def history(self) -> pd.DataFrame:
        """The commits that lead to `head`, oldest first.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> wb["hours"] = 12
        >>> list(wb.history()["message"])
        ['start', 'define hours', 'hours 10 → 12']
        """
        from .query import reports

        with self.engine.reading() as engine:
            return reports.history(engine)

    def undo(self) -> bool:
        """Take back the last user action, with its results. Returns whether there was one.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> wb["hours"] = 12
        >>> wb.undo(), wb["hours"], wb.redo(), wb["hours"]
        (True, 10, True, 12)
        """
        return bool(self.engine.write(UNDO, undo.undo))

    def redo(self) -> bool:
        """Take back the last `undo`. Returns whether there was one.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> wb["hours"] = 12
        >>> wb.undo(), wb.redo(), wb.redo()
        (True, True, False)
        """
        return bool(self.engine.write(REDO, undo.redo))

    @property
    def branches(self) -> dict[str, Self]:
        """Every branch and scenario by name, `"main"` first.

        >>> wb = Workbench()
        >>> _ = wb.branch("draft")
        >>> list(wb.branches)
        ['main', 'draft']
        """
        return {engine.lane.name: self.of(engine) for engine in list(self.engine.project.engines.values())}

    def merge(
        self, other: Branch | str, prefer: Side | None = None, resolve: Mapping[str, Any] | None = None
    ) -> None:
        """Bring in another branch's changes since the common ancestor, or raise `MergeConflict`.

        >>> wb = Workbench()
        >>> wb.inputs(hours=10, rate=50)
        >>> draft = wb.branch("draft")
        >>> draft["rate"], wb["hours"] = 60, 12
        >>> wb.merge(draft)
        >>> wb["hours"], wb["rate"]
        (12, 60)
        """
        from .branches import branch_merge

        with self._engine_of(other).reading() as theirs:
            self.engine.write(MERGE, branch_merge.merge, theirs, Resolver(prefer, resolve or {}))

    def rename(self, name: str) -> None:
        """Rename this branch.

        >>> wb = Workbench()
        >>> wb.branch("draft").rename("final")
        >>> list(wb.branches)
        ['main', 'final']
        >>> wb.delete_branch("final")
        """
        forks.rename(self.engine, name)

    def delete_branch(self, branch: Branch | str) -> None:
        """Take a branch or scenario off the list. Its commits stay readable through `at`.

        >>> wb = Workbench()
        >>> wb.delete_branch(wb.branch("draft"))
        >>> list(wb.branches)
        ['main']
        """
        forks.delete(self._engine_of(branch))

    def subscribe(self, callback: Callable[[list[str]], Any]) -> Callable[[], None]:
        """Call `callback` after each commit here, with the ids that it wrote. Returns what stops that.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> stop = wb.subscribe(print)
        >>> wb["hours"] = 12
        ['hours']
        """

        def observer(engine: Engine, commit: int) -> None:
            if engine is self.engine:
                keys = dict.fromkeys(record.key for record in engine.history.commits[commit].changes)
                callback([key for key in keys if isinstance(key, str)])

        return self.engine.subscribe(observer)

    def close(self) -> None:
        """Let go of the file, so that another kernel can open it. Further edits here are refused.

        >>> wb = Workbench("plan.rfx")
        >>> wb.input("hours", 10)
        >>> wb.close()
        >>> Workbench("plan.rfx")["hours"]
        10
        """
        from .storage import close_project

        close_project(self.engine.project)

    def _repr_mimebundle_(self, **_: Any) -> Any:
        from .jupyter.panel_widget import mimebundle

        return mimebundle(self.engine)

    def _ipython_display_(self) -> None:
        from .jupyter.saved_output import display

        display(self.engine, *self._repr_mimebundle_())

    def __reduce__(self) -> Any:
        raise TypeError("A workbench cannot be copied or pickled. Use branch(name), or give it a path.")


def _import_tables() -> None:
    """Only for a file that may hold one, since pandas is slow to import."""
    from . import tables  # noqa: F401
