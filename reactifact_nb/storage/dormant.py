"""Formulas and agents as a file knows them: by their wiring and fingerprint, without their code."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..agents.catalogue import catalogue_of
from ..agents.facts import RUN_OF
from ..agents.outputs import own_outputs
from ..engine.core import AGENT, Engine, Node, Rule
from ..engine.project import Project
from ..errors import ArtifactError
from ..history.commits import DEFINE
from ..history.records import ABSENT, Basis, Hold, Key, Outcome, Status
from ..history.snapshots import Lookup
from ..model.claims import claim_on
from ..model.edits import declarations
from ..model.formulas import basis_from
from ..values.digests import hash_text
from ..values.sealed import is_dropped

Declared = dict[tuple[str, str], Rule]
"""The code that has been declared since opening, by name and fingerprint."""


class Meaning:
    """A rule's `meaning`, known by its hash. It equals the meaning itself."""

    def __init__(self, hashed: str) -> None:
        self.hashed = hashed

    @staticmethod
    def hash_of(meaning: Any) -> str:
        return meaning.hashed if isinstance(meaning, Meaning) else hash_text(repr(meaning))

    def __eq__(self, other: object) -> bool:
        return self.hashed == self.hash_of(other)


class Described(Rule):
    """What is stored of every rule that the user declared."""

    def describe(self, name: str, role: str, meaning: str, source: str, unit: Any, group: Any) -> None:
        self.name, self.unit, self.group = name, unit, group
        self._meaning, self._source = Meaning(meaning), source
        vars(self)["role"] = role

    @property
    def source(self) -> str:
        return self._source

    def meaning(self) -> Meaning:
        return self._meaning

    def equivalent(self, other: Rule | None) -> bool:
        return other is not None and other.role == self.role and self.meaning() == other.meaning()


class Dormant(Described):
    def __init__(self, declared: Declared, fingerprint: str, **description: Any) -> None:
        self.describe(**description)
        self.fingerprint = fingerprint
        self._declared = declared

    def awake(self, engine: Engine) -> Rule | None:
        """The same code as declared since, which serves to compute a value of the past."""
        return self._declared.get((self.name, self.fingerprint)) if engine.project.on_demand else None


class DormantFormula(Dormant):
    computes = True

    def __init__(self, needs: Sequence[str], reads: Sequence[str], cache: bool, **common: Any) -> None:
        super().__init__(**common)
        self.needs, self.reads, self.cache = tuple(needs), tuple(reads), cache
        cure = f"Run its cell or, if it has none any more, remove it with del wb[{self.name!r}]."
        self._error = ArtifactError(f"The formula {self.name!r} is not defined yet. {cure}", self.name)

    def basis(self, lookup: Lookup, key: Key) -> Basis:
        return basis_from(self.name, self.fingerprint, self.reads, lookup)

    def install(self, engine: Engine, name: str) -> None:
        if (awake := self.awake(engine)) is not None:
            return awake.install(engine, name)
        super().install(engine, name)
        node = engine.graph.node(name)
        if node.rule is self:
            self.update(engine, node)  # now, because a branch may replace this rule before it propagates
        return None

    def update(self, engine: Engine, node: Node) -> None:
        engine.jobs.cancel(node.key)
        engine.jobs.asleep.pop(node.key, None)
        if engine.project.on_demand and node.hold is None and not is_dropped(node.value):
            return
        engine.withhold(node, Hold(Status.STALE, node.name, self._error, self._reusable(engine, node)))

    def _reusable(self, engine: Engine, node: Node) -> Outcome | None:
        if not self.cache:
            return None
        if node.hold is not None:
            return node.hold.last
        # Only a fresh value that this rule is found with, as the graph is built, is one that it made.
        return None if engine.built else Outcome(self.basis(engine.before(), node.key))


class DormantAgent(Dormant):
    """Its outputs go stale by themselves, and its recorded runs wait for the same code to be declared."""

    def __init__(self, remembers: Sequence[str], **common: Any) -> None:
        super().__init__(**common)
        self.remembers = tuple(remembers)

    def _runs(self, engine: Engine) -> list[Node]:
        keys = [
            key for key in engine.state if key[:2] == (RUN_OF, self.name) and engine.fact(key) is not None
        ]
        return list(map(engine.graph.node, keys))

    def install(self, engine: Engine, name: str) -> None:
        if (awake := self.awake(engine)) is not None:
            return awake.install(engine, name)
        # A memory that saw no writers would forget whose entries it has, and later take them again.
        for run in self._runs(engine) if self.remembers else ():
            catalogue_of(engine).runs[name][run] = None
            for memory in self.remembers:
                engine.graph.link(run, engine.graph.node(memory))
        for run in catalogue_of(engine).runs[name]:
            run.rule = None
            for output in run.children:
                engine.graph.revisit(output)
        return None

    def uninstall(self, engine: Engine, name: str) -> None:
        catalogue_of(engine).remove(name)
        if engine.fact((AGENT, name)) is None:
            for run in {**catalogue_of(engine).runs[name], **dict.fromkeys(self._runs(engine))}:
                run.rule = _Retraction()
                engine.graph.revisit(run)


class _Retraction(Rule):
    """Takes back what a run wrote, when its agent is removed without ever having been defined again."""

    role = "agent"
    declared = False

    def update(self, engine: Engine, node: Node) -> None:
        own_outputs(engine, node, {})
        engine.put(node, None, None, ABSENT)
        catalogue_of(engine).retire(node)


def share_declarations(project: Project[Engine]) -> None:
    """Give a branch's own code back to the branches that got it by a merge or a fork, which no cell names."""
    # Only where it is needed, since an observer costs every edit a little.
    has_own_code = any(
        isinstance(rule, Dormant) and claim_on(engine, key)
        for engine in project.engines.values()
        if engine is not project.main
        for key, rule in declarations(engine).items()
    )
    if has_own_code:
        project.observe(_share)


def _share(source: Engine, number: int) -> None:
    commit = source.history.commits[number]
    if commit.kind != DEFINE:
        return
    declared = {r.key: r.value for r in commit.changes if isinstance(r.value, Rule)}
    for engine in list(source.project.engines.values()):
        awaited = {
            key: rule
            for key, rule in declared.items()
            if isinstance(dormant := engine.fact(key), Dormant)
            and dormant.equivalent(rule)
            and (engine.lane.id == 0 or claim_on(engine, key))  # any other follows by itself
        }
        if awaited:
            engine.write(DEFINE, Engine.define, awaited, True)
