"""The facade that users hold. It delegates, and holds no logic."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

from .agents import completion
from .agents.declarations import Declarer, Rules
from .agents.memory import Memory
from .agents.questions import Question
from .analysis.analyses import Analyses
from .branch import Branch
from .branches import forks, refresh, reruns, undo
from .branches.resets import reset
from .context import Context
from .engine.core import RULE
from .exports import SharingMethods
from .history.commits import DEFINE, DELETE, EDIT, PIN, ROLLBACK
from .jupyter.notebook_methods import NotebookMethods
from .model import edits, pins
from .model.artifacts import Artifact
from .model.edits import assign
from .model.inputs import Input
from .query import lookups
from .query.past import Past
from .query.reads import read
from .values.shapes import Shape, shape_of

if TYPE_CHECKING:
    import pandas as pd

    from .query.replay import Replay
    from .tables import Table


class Workbench(Branch, Declarer, Analyses, NotebookMethods, SharingMethods):
    """Inputs, formulas and agents that stay up to date. With a `path`, it is also kept on disk.

    >>> wb = Workbench()
    >>> wb.inputs(hours=10, rate=50.0)
    >>> @wb.formula
    ... def labor_cost(hours, rate):
    ...     return hours * rate
    >>> wb["hours"] = 12
    >>> wb["labor_cost"]
    600.0
    """

    def _declare(self, rules: Rules, group: str | None = None) -> None:
        self.engine.write(DEFINE, edits.declare, rules, group)

    def input(self, name: str, value: Any, type: Any = None, unit: str | None = None, **field: Any) -> None:
        """Declare an input. `field` takes pydantic's keywords. Declared as before, it keeps its edits.

        >>> wb = Workbench()
        >>> wb.input("seats", 5, type=int, ge=1, le=500)
        >>> wb["seats"] = 8
        >>> wb.input("seats", 5, type=int, ge=1, le=500)
        >>> wb["seats"]
        8
        """
        self._declare({(RULE, name): _input_rule(name, value, type, unit, **field)})

    def inputs(self, /, **values: Any) -> None:
        """Declare several inputs that need no options.

        >>> wb = Workbench()
        >>> wb.inputs(hours=10, rate=50)
        >>> list(wb)
        ['hours', 'rate']
        """
        self._declare({(RULE, name): _input_rule(name, value) for name, value in values.items()})

    def memory(self, name: str, initial: Any = (), stored: bool = True) -> None:
        """Declare a list that agents add to. Unless `stored`, it ends with the kernel.

        >>> wb = Workbench()
        >>> wb.input("price", 9)
        >>> wb.memory("seen")
        >>> note = produce()(lambda inputs, effects: effects.remember("seen", inputs[0].data))
        >>> wb.add(create_agent("scribe", [Consume(id="price")], [note], remembers=["seen"]))
        >>> wb["price"] = 11
        >>> wb["seen"]
        [9, 11]
        """
        self._declare({(RULE, name): Memory(initial, stored)})

    def __getitem__(self, name: str) -> Any:
        return read(self.engine, name)

    def __setitem__(self, name: str, value: Any) -> None:
        self.engine.write(EDIT, assign, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "engine" and name in self:
            raise AttributeError(f"That would not edit the model. Write wb[{name!r}] = value.")
        super().__setattr__(name, value)

    def __delitem__(self, name: str) -> None:
        self.engine.write(DELETE, edits.remove, name)

    def __contains__(self, name: str) -> bool:
        with self.engine.reading(name) as engine:
            return lookups.artifact_or_none(engine, name) is not None

    def __iter__(self) -> Iterator[str]:
        with self.engine.reading() as engine:
            return iter(engine.state.artifact_names())

    def set(self, /, **values: Any) -> None:
        """Edit several inputs in one commit, or none of them.

        >>> wb = Workbench()
        >>> wb.inputs(hours=10, rate=50)
        >>> wb.set(hours=12, rate=60)
        """
        self.engine.write(EDIT, edits.assign_many, values)

    def artifact(self, name: str) -> Artifact[Any]:
        """An artifact's value, version and status, without waiting. See `Artifact`.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> _ = wb.formula("days", lambda hours: hours / 8)
        >>> wb.artifact("days")
        Artifact('days', v0, fresh, 1.25)
        """
        with self.engine.reading(name) as engine:
            return lookups.artifact(engine, name)

    def rerun(self, name: str) -> None:
        """Run a formula or an agent again. No branch, undo or cache gives an earlier result after that.

        >>> wb = Workbench()
        >>> _ = wb.formula("rate", lambda: 50)
        >>> wb.rerun("rate")
        >>> wb.last_run.invoked
        ['rate']
        """
        reruns.rerun(self.engine, name)

    def refresh(self) -> None:
        """Take in changed globals, helper functions and files. In a notebook, each cell does so.

        >>> rates = {"eu": 50}
        >>> wb = Workbench()
        >>> _ = wb.formula("rate", lambda: rates["eu"])
        >>> rates["eu"] = 60
        >>> wb.refresh()
        >>> wb["rate"]
        60
        """
        refresh.refresh(self.engine.project)

    def wait(self) -> None:
        """Return once no formula or agent is running or due. Lazy formulas stay as they are.

        >>> wb = Workbench()
        >>> _ = wb.formula("slow", lambda: 42, thread=True)
        >>> wb.wait()
        >>> wb.artifact("slow").data
        42
        """
        completion.settle(self.engine)

    def pin(self, name: str, value: Any) -> None:
        """Hold a computed artifact at `value` until `unpin`.

        >>> wb = Workbench()
        >>> _ = wb.formula("tax", lambda: 40)
        >>> wb.pin("tax", 0)
        >>> wb["tax"], wb.unpin("tax"), wb["tax"]
        (0, None, 40)
        """
        self.engine.write(PIN, pins.pin, name, value)

    def unpin(self, name: str) -> None:
        """Let a pinned artifact be computed again.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> _ = wb.formula("days", lambda hours: hours / 8)
        >>> wb.pin("days", 2)
        >>> wb.unpin("days")
        >>> wb["days"]
        1.25
        """
        self.engine.write(PIN, pins.unpin, name)

    @property
    def questions(self) -> list[Question]:
        """What agents have asked, and nobody has answered.

        >>> wb = Workbench()
        >>> wb.add(create_agent("gate", produces=[produce()(lambda effects: effects.ask("Why?"))]))
        >>> wb.questions[0].text
        'Why?'
        """
        with self.engine.reading() as engine:
            return lookups.open_questions(engine)

    def answer(self, question: Question | str, value: Any) -> None:
        """Answer a question, or its id. A question that has changed since it was read is refused.

        >>> wb = Workbench()
        >>> ask = produce()(lambda effects: effects.ask("Go ahead?", type=bool, id="approved"))
        >>> wb.add(create_agent("gate", produces=[ask]))
        >>> [question.text for question in wb.questions]
        ['Go ahead?']
        >>> wb.answer("approved", True)
        >>> wb["approved"]
        True
        """
        self.engine.write(EDIT, lookups.answer, question, value)

    @property
    def context(self) -> Context:
        """The same branch, as typed artifacts.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> wb.context.get("hours").data
        10
        """
        return Context.of(self.engine)

    def replay(self, live: bool = False, allow_costly: bool = False) -> Replay:
        """Every run on record. With `live`, each is also run again, until one differs. See `Replay`.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> _ = wb.formula("days", lambda hours: hours / 8)
        >>> [run.name for run in wb.replay().runs]
        ['days']
        """
        from .query.replay import replay

        return replay(self.engine, live, allow_costly)

    def at(self, commit: int) -> Past:
        """The model as it was at a commit, read-only. See `Past`.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> wb["hours"] = 12
        >>> wb.at(wb.head - 1)["hours"]
        10
        """
        with self.engine.reading() as engine:
            return Past(engine, commit)

    def diff(self, a: int | Branch | str, b: int | Branch | str | None = None) -> pd.DataFrame:
        """What differs from `a` to `b`, which are commits or branches. `b` is `head` by default.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> start = wb.head
        >>> wb["hours"] = 12
        >>> wb.diff(start).loc["hours", ["before", "after"]].tolist()
        [10, 12]
        """
        from .query import reports

        with self.engine.reading() as engine:
            return reports.diff(engine, self._commit_of(a), self._commit_of(self if b is None else b))

    def _commit_of(self, place: int | Branch | str) -> int:
        if isinstance(place, Branch | str):
            with self._engine_of(place).reading() as engine:
                return engine.head
        return self.engine.history.checked(place)

    def rollback(self, commit: int) -> None:
        """Restore the inputs of a commit, with their results, in a new commit. Today's code stays.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> start = wb.head
        >>> wb["hours"] = 12
        >>> wb.rollback(start)
        >>> wb["hours"]
        10
        """
        self.engine.write(ROLLBACK, undo.rollback, commit)

    def branch(self, name: str, at: int | None = None) -> Self:
        """An isolated fork, from `head` or from the commit `at`. The same name gives the same branch.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> draft = wb.branch("draft")
        >>> draft["hours"] = 12
        >>> wb["hours"], draft["hours"]
        (10, 12)
        """
        return self.of(forks.fork(self.engine, name, at))

    def scenario(self, name: str, /, **overrides: Any) -> Self:
        """A branch that follows this one in all but its overrides.

        >>> wb = Workbench()
        >>> wb.inputs(hours=10, rate=50)
        >>> rush = wb.scenario("rush", rate=80)
        >>> wb.set(hours=12, rate=55)
        >>> rush["hours"], rush["rate"]
        (12, 80)
        >>> rush.reset("rate")
        >>> rush["rate"]
        55
        """
        return self.of(forks.scenario(self.engine, name, overrides))

    def reset(self, name: str) -> None:
        """Drop one of a scenario's overrides, so that it follows its parent again.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> long = wb.scenario("long", hours=40)
        >>> long.reset("hours")
        >>> long["hours"]
        10
        """
        self.engine.write(EDIT, reset, name)

    def compare(self, *branches: Branch | str, deltas: bool = False, of: str | None = None) -> pd.DataFrame:
        """This branch beside others, or beside all. `deltas` adds the differences from the first column.

        `of` is an address to compare label by label. That displays as a line for each branch.

        >>> wb = Workbench()
        >>> wb.input("rate", 50)
        >>> _ = wb.scenario("rush", rate=80)
        >>> wb.compare(deltas=True).loc["rate"].to_dict()
        {'main': 50, 'rush': 80, 'rush Δ': 30, 'rush Δ%': 60.0}
        >>> _ = wb.formula("costs", lambda rate: {"jan": rate, "feb": 2 * rate})
        >>> wb.compare(of="costs").loc["feb"].to_dict()
        {'main': 100, 'rush': 160}
        """
        from .analysis.branch_lines import compare_of
        from .query import reports

        with self.engine.reading() as engine:
            given = [self._engine_of(branch) for branch in branches or self.branches]
            engines = given if engine in given else [engine, *given]
            return reports.compare(engines, deltas) if of is None else compare_of(engines, of, deltas)

    def table(self, name: str, source: Any = None, row: Any = None, key: Any = None, **options: Any) -> Table:
        """Declare a table from a DataFrame or a CSV, TSV, xlsx or Parquet file. Returns its `Table`.

        Without a source, it returns the `Table` of one that exists.

        >>> import pandas as pd
        >>> wb = Workbench()
        >>> prices = wb.table("prices", pd.DataFrame({"sku": ["a"], "price": [2.0]}), key="sku")
        >>> wb["prices"].shape
        (1, 2)
        """
        from .tables import declare

        return declare(self.engine, name, source, row=row, key=key, **options)

    def panel(self) -> Any:
        """A new panel for this branch. Displaying the workbench shows one too.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> panel = wb.panel()
        >>> panel.close()
        """
        from .jupyter.panel_widget import Panel

        return Panel(self.engine)

    def __repr__(self) -> str:
        return f"<Workbench {self.name!r} at commit {self.engine.shown_head}>"


def _input_rule(name: str, value: Any, kind: Any = None, unit: str | None = None, **field: Any) -> Input:
    """A plain DataFrame gets the rule that keeps history, and merges, by cell."""
    if kind is None and not field and shape_of(type(value)) is Shape.FRAME and value.ndim == 2:
        from .tables import FrameInput

        return FrameInput(name, value, unit)
    return Input(name, value, kind, unit, field)
