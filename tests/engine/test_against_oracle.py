"""Random operations on random models: every value, and the exact list of what ran, against `oracle`."""

import tempfile
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from reactifact_nb import ArtifactError, MergeConflict, UnknownArtifact, Workbench
from tests.engine.oracle import AGENTS, FORMULAS, INPUTS, NODES, declare, evaluate, reads, runner, specs

DECLARED = {"a": 0, "b": 0, "c": 0, "items": [1, 2]}
edits = st.fixed_dictionaries(
    {},
    optional={**dict.fromkeys(INPUTS, st.integers(0, 3)), "items": st.lists(st.integers(0, 2), max_size=3)},
)
picks = st.integers(0, 1000)


def has_value(value):
    return not isinstance(value, str | None)


@dataclass
class Expected:
    """What a branch should hold. A scenario keeps only its overrides."""

    follows: str | None = None
    inputs: dict = field(default_factory=dict)
    pins: dict = field(default_factory=dict)
    nodes: dict = field(default_factory=dict)
    """Only those that it defined itself."""
    done: list = field(default_factory=list)
    undone: list = field(default_factory=list)


class Machine(RuleBasedStateMachine):
    formulas = (*FORMULAS, "submodel")
    stored = False

    @initialize(data=st.data())
    def build(self, data):
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "model.rfx") if self.stored else None
        self.wb = Workbench(self.path)
        self.wb.inputs(**DECLARED)
        self.model = {"main": Expected(inputs=deepcopy(DECLARED))}
        self.named, self.marks, self.definitions = {}, [], 0
        for name in data.draw(st.permutations(NODES))[1:]:
            self.redefine(name, data.draw(specs(name, [*self.formulas, *AGENTS])))

    def teardown(self):
        if getattr(self, "path", None):
            self.wb.close()
            self.folder.cleanup()

    def pick(self, number):
        name = list(self.model)[number % len(self.model)]
        return name, self.wb.branches[name], self.model[name]

    def sources(self, name):
        own = self.model[name]
        inputs, nodes, pins = self.sources(own.follows) if own.follows else ({}, self.model["main"].nodes, {})
        return (
            inputs | own.inputs,
            nodes | own.nodes,
            {k: v for k, v in (pins | own.pins).items() if v is not None},
        )

    def values(self, name):
        return evaluate(*self.sources(name))

    @contextmanager
    def step(self, wb, own):
        """An action that commits is an undo step. It may only renumber, or make an equal value its own."""
        head, before = wb.head, deepcopy((own.inputs, own.pins))
        yield
        assert wb.head != head or before == (own.inputs, own.pins)
        if wb.head != head:
            own.done.append((*before, self.definitions))
            own.undone.clear()

    def redefine(self, name, spec, on="main"):
        declare(self.wb.branches[on], name, spec)
        self.model[on].nodes[name] = spec
        self.definitions += 1

    @rule(data=st.data(), name=st.sampled_from(NODES), at=picks)
    def define(self, data, name, at):
        on, _, _ = self.pick(at)
        old = self.model["main"].nodes.get(name)
        is_agent = old is not None and old.kind in AGENTS
        if on == "main" or (old is not None and not is_agent):
            self.redefine(name, data.draw(specs(name, AGENTS if is_agent else self.formulas)), on)

    @rule(at=picks, values=edits)
    def edit(self, at, values):
        name, wb, own = self.pick(at)
        self.marks.append((name, wb.head, deepcopy((own.inputs, own.pins, self.sources(name)))))
        before = self.values(name)
        with self.step(wb, own):
            wb.set(**values)
            own.inputs.update(values)
        self.check(name)
        after, (_, nodes, pins) = self.values(name), self.sources(name)
        runners = {runner(node, spec): node for node, spec in nodes.items()}
        invoked = [runners[run] for run in wb.last_run.invoked if run in runners]
        for node, spec in nodes.items():
            runnable = [all(has_value(side.get(p)) for p in reads(spec)) for side in (before, after)]
            skipped = [spec.kind == "when" and side["a"] == 1 for side in (before, after)]
            changed = any(before.get(parent) != after.get(parent) for parent in reads(spec))
            if (node in pins and spec.kind != "submodel") or skipped[1] or not runnable[1]:
                assert node not in invoked
            elif runnable[0]:
                assert invoked.count(node) == (changed or skipped[0]), (node, invoked)
            else:
                assert invoked.count(node) <= 1
        for position, node in enumerate(invoked):
            assert not set(invoked[position + 1 :]) & (set(nodes[node].parents) - pins.keys())

    @rule(at=picks, node=st.sampled_from(NODES), value=st.none() | st.integers(0, 3))
    def pin(self, at, node, value):
        name, wb, own = self.pick(at)
        _, nodes, pins = self.sources(name)
        if node not in nodes or nodes[node].kind in AGENTS or pins.get(node) == value:
            return
        follows_again = value is None and not (own.follows and node in self.sources(own.follows)[2])
        with self.step(wb, own):
            wb.unpin(node) if value is None else wb.pin(node, value)
            own.pins.pop(node) if follows_again else own.pins.update({node: value})

    @rule(at=picks, backwards=st.booleans())
    def undo_or_redo(self, at, backwards):
        name, wb, own = self.pick(at)
        source, target = (own.done, own.undone) if backwards else (own.undone, own.done)
        assert (wb.undo() if backwards else wb.redo()) == bool(source)
        if source:
            target.append((own.inputs, own.pins, self.definitions))
            own.inputs, own.pins, definitions = source.pop()
            self.check(name)
            if definitions == self.definitions and not own.follows:
                assert wb.last_run.invoked == []

    @precondition(lambda self: self.marks)
    @rule(mark=picks)
    def rollback(self, mark):
        name, commit, (inputs, pins, shown) = self.marks[mark % len(self.marks)]
        wb, own = self.wb.branches[name], self.model[name]
        with self.step(wb, own):
            wb.rollback(commit)
            own.inputs, own.pins = deepcopy((inputs, pins))
            if own.follows:  # what the parent has changed since becomes an override
                now = self.sources(name)
                own.inputs |= {key: value for key, value in shown[0].items() if now[0][key] != value}
                own.pins |= {key: shown[2].get(key) for key in NODES if shown[2].get(key) != now[2].get(key)}

    @precondition(lambda self: len(self.model) < 4)
    @rule(at=picks, follows=st.booleans())
    def fork(self, at, follows):
        name, wb, own = self.pick(at)
        new = f"branch {len(self.model)}"
        if follows:
            wb.scenario(new)
            self.model[new] = Expected(follows=name)
        elif not own.follows:
            wb.branch(new)
            self.model[new] = Expected(
                None, *deepcopy((own.inputs, own.pins, {} if name == "main" else own.nodes))
            )

    @rule(at=picks, other=picks, prefer=st.sampled_from([None, "ours", "theirs"]))
    def merge(self, at, other, prefer):
        (name, wb, own), (other_name, theirs, _) = self.pick(at), self.pick(other)
        if own.follows or any(expected.nodes for key, expected in self.model.items() if key != "main"):
            return
        head, sides = wb.head, (self.sources(name), self.sources(other_name))
        with self.step(wb, own):
            try:
                wb.merge(theirs, prefer=prefer)
            except MergeConflict:
                assert (prefer, wb.head) == (None, head)
                return
            own.inputs = {key: wb[key] for key in DECLARED}
            own.pins = {node: wb[node] for node in NODES if node in wb and wb.why(node).made_by == "pin"}
        assert all(value in [side[0][key] for side in sides] for key, value in own.inputs.items())
        assert all(own.pins.get(node) in [side[2].get(node) for side in sides] for node in NODES)

    @precondition(lambda self: self.stored)
    @rule()
    def reopen(self):
        self.wb.close()
        self.wb = Workbench(self.path)
        self.wb.inputs(**DECLARED)
        for on, own in self.model.items():
            for name, spec in own.nodes.items():
                self.redefine(name, spec, on)

    def check(self, name):
        wb = self.wb.branches[name]
        for id, expected in self.values(name).items():
            try:
                value = wb[id]
            except (ArtifactError, UnknownArtifact):
                assert not has_value(expected), (name, id)
                assert id not in wb or wb.artifact(id).status != "fresh"
            else:
                assert value == expected, (name, id)
                assert self.named.setdefault((id, wb.artifact(id).version), value) == value
        wb.wait()

    @invariant()
    def every_branch_equals_evaluating_from_scratch(self):
        for name in self.model:
            self.check(name)


class StoredMachine(Machine):
    stored = True


seeded = settings(
    phases=[Phase.generate],
    derandomize=True,
    deadline=None,
    stateful_step_count=30,
    suppress_health_check=list(HealthCheck),
)
TestInMemory, TestStored = Machine.TestCase, StoredMachine.TestCase
TestInMemory.settings = settings(seeded, max_examples=100)
TestStored.settings = settings(seeded, max_examples=25)
