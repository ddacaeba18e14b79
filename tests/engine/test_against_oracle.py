"""Random operations on random models: every value, and the exact list of what ran, against `oracle`."""

import tempfile
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from random import Random

import pytest

from reactifact_nb import ArtifactError, MergeConflict, UnknownArtifact, Workbench
from reactifact_nb.history.merge import OURS
from tests.engine import oracle
from tests.engine.invariants import broken_invariants
from tests.engine.oracle import AGENTS, FAILED, FORMULAS, INPUTS, NODES, has_value, random_spec
from tests.harness.sizes import size

DECLARED = {"a": 0, "b": 0, "c": 0, "items": [1, 2]}
# How often each step is taken. The first mix is there to bring about conflicts and criss-cross merges.
MERGES = {"edit": 6, "pin": 2, "undo_or_redo": 3, "rollback": 1, "fork": 4, "look": 1, "merge": 6}
EVERYTHING = MERGES | {"define": 3, "edit": 4, "assign": 4, "pin_meanwhile": 1, "fork": 2, "merge": 2}


def random_steps(chance, mix):
    """Each is a method of `Machine` and its arguments. Any of them may be left out."""

    def number():
        return chance.randint(0, 3)

    def some(count):
        return [number() for _ in range(count)]

    def arguments(step):
        node, at, heads = chance.choice(NODES), chance.randrange(12), chance.random() < 0.5
        match step:
            case "define":
                kinds = ([*FORMULAS, "submodel"], AGENTS)
                return (at, node, *(random_spec(chance, node, each) for each in kinds))
            case "edit":
                keys = chance.sample(list(DECLARED), chance.randint(0, 3))
                return (at, {key: some(number()) if key == "items" else number() for key in keys})
            case "assign":
                return (at, chance.choice(INPUTS), some(chance.randint(1, 3)))
            case "pin":
                return (at, node, number() if heads else None)
            case "pin_meanwhile":
                return (at, dict(zip(INPUTS, some(3), strict=True)), number())
            case "undo_or_redo":
                return (at, chance.random() < 0.7)
            case "rollback":
                return (chance.randrange(100),)
            case "fork":
                return (at, heads, chance.random() < 0.5)
            case "look":
                return (at,)
            case "merge":
                return (at, at + chance.randint(1, 3), chance.choice([None, "ours", "theirs", number()]))
        return ()

    kinds = [*FORMULAS, "submodel", *AGENTS]
    model = [("redefine", name, random_spec(chance, name, kinds)) for name in chance.sample(NODES, 6)]
    return model + [(step, *arguments(step)) for step in chance.choices(list(mix), mix.values(), k=30)]


class Machine:
    """Does each step to a workbench, and to what the oracle expects of it."""

    def __init__(self, path, fast_path):
        self.path, self.fast_path = path, fast_path
        self.model = {"main": oracle.Branch(dict(DECLARED))}
        self.done, self.undone = defaultdict(list), defaultdict(list)
        self.unread = set()  # branches that nobody looks at for now: they lag, and their lazy formulas sleep
        self.named, self.marks, self.definitions = {}, [], 0
        self.open()

    def open(self):
        self.wb = Workbench(self.path)
        self.wb.engine.project.fast_path = self.fast_path
        self.wb.inputs(**DECLARED)

    def pick(self, number):
        name = list(self.model)[number % len(self.model)]
        return name, self.wb.branches[name], self.model[name]

    @contextmanager
    def acting(self):
        """Hold back the results of background runs, so that the invariants are checked while they run."""
        with self.wb.engine.project.lock:
            yield
            self.check_engines()

    def memento(self, name):
        """What undo restores, and a mark of the code if every result is on record too."""
        branch = self.model[name]
        return dict(branch.own), branch.merged, None if name in self.unread else self.definitions

    @contextmanager
    def step(self, name):
        """An action that commits is an undo step. It may only renumber, or make an equal value its own."""
        wb, before = self.wb.branches[name], self.memento(name)
        with self.acting():
            head = wb.head
            yield
            if wb.head == head:
                assert self.model[name].own == before[0]
                self.model[name].merged = before[1]  # a merge that brings no news leaves no mark
            else:
                self.done[name].append(before)
                self.undone[name].clear()

    def redefine(self, name, spec, on="main"):
        with self.acting():
            oracle.declare(self.wb.branches[on], name, spec)
        self.model[on].nodes[name] = spec
        self.definitions += 1

    def define(self, at, name, formula, agent):
        on, _, _ = self.pick(at)
        old = self.model["main"].nodes.get(name)
        is_agent = old is not None and old.kind in AGENTS
        if on == "main" or (old is not None and not is_agent):
            self.redefine(name, agent if is_agent else formula, on)

    def edit(self, at, values):
        with self.editing(at, values) as wb:
            wb.set(**values)

    def assign(self, at, key, values):
        """Several in a row, since it takes one run to make a shortcut and another to use it."""
        with self.acting():  # where nobody reads in between, each supersedes the runs of the one before
            for value in values:
                with self.editing(at, {key: value}) as wb:
                    wb[key] = value

    @contextmanager
    def editing(self, at, values):
        name, wb, branch = self.pick(at)
        self.marks.append((name, wb.head, dict(branch.own), branch.merged, branch.choices))
        before = branch.values
        with self.step(name):
            yield wb
            branch.own.update(values)
        if name not in self.unread:
            self.check(name)
            self.check_what_ran(wb, branch, before)

    def check_what_ran(self, wb, branch, before):
        after, nodes, pins = branch.values, branch.all_nodes, branch.choices.keys() & NODES
        runners = {oracle.runner(node, spec): node for node, spec in nodes.items()}
        invoked = [runners[run] for run in wb.last_run.invoked if run in runners]
        for node, spec in nodes.items():
            changed = any(before.get(parent) != after.get(parent) for parent in oracle.reads(spec))
            if (node in pins and spec.kind != "submodel") or oracle.obstacle(spec, after):
                assert node not in invoked
            elif oracle.obstacle(spec, before) is None:
                assert invoked.count(node) == changed, (node, invoked)
            elif oracle.condition(spec, before) is False:
                assert invoked.count(node) == 1, (node, invoked)
            else:
                assert invoked.count(node) <= 1
            if node in invoked and spec.kind == "fragile" and spec.retries and not spec.annotation:
                assert len(wb.last_run[node].attempts) == (spec.retries + 1) * (after[node] == FAILED)
        for position, node in enumerate(invoked):
            assert not set(invoked[position + 1 :]) & (set(nodes[node].parents) - pins)

    def pin(self, at, node, value):
        name, wb, branch = self.pick(at)
        nodes = branch.all_nodes
        if node not in nodes or nodes[node].kind in AGENTS or branch.choices.get(node) == value:
            return
        follows_again = value is None and not (branch.follows and node in branch.follows.choices)
        with self.step(name):
            wb.unpin(node) if value is None else wb.pin(node, value)
            branch.own.pop(node) if follows_again else branch.own.update({node: value})

    def pin_meanwhile(self, at, values, value):
        """Edit, and pin each background formula before its result is in."""
        name, _, branch = self.pick(at)
        unread, self.unread = self.unread, {name}
        with self.acting():
            self.edit(at, values)
            for node, spec in branch.all_nodes.items():
                if spec.kind == "async":
                    self.pin(at, node, value)
        self.unread = unread

    def undo_or_redo(self, at, backwards):
        name, wb, branch = self.pick(at)
        source, target = (self.done[name], self.undone[name])[:: 1 if backwards else -1]
        with self.acting():
            assert (wb.undo() if backwards else wb.redo()) == bool(source)
        if source:
            target.append(self.memento(name))
            branch.own, branch.merged, definitions = source.pop()
            if definitions == self.definitions and not branch.follows and name not in self.unread:
                self.check(name)
                assert wb.last_run.invoked == []

    def rollback(self, mark):
        if not self.marks:
            return
        name, commit, own, merged, shown = self.marks[mark % len(self.marks)]
        branch = self.model[name]
        with self.step(name):
            self.wb.branches[name].rollback(commit)
            branch.own, branch.merged = dict(own), merged
            if branch.follows:  # what the parent has changed since becomes an override
                now = branch.choices
                branch.own |= {key: shown.get(key) for key in shown | now if shown.get(key) != now.get(key)}

    def fork(self, at, follows, unread):
        _, wb, branch = self.pick(at)
        new = f"branch {len(self.model)}"
        if len(self.model) < 4 and (follows or not branch.follows):
            wb.scenario(new) if follows else wb.branch(new)
            self.model[new] = branch.fork(follows)
            self.unread |= {new} if unread else set()

    def look(self, at):
        """Away from a branch, or back at it."""
        self.unread ^= {self.pick(at)[0]}

    def merge(self, at, other, decision):
        """Conflicts are left open, go to a side, or are resolved with a number."""
        (name, wb, ours), (other_name, _, theirs) = self.pick(at), self.pick(other)
        if ours.all_nodes != theirs.all_nodes:
            return  # the oracle merges no code
        changes, conflicts, seen = ours.plan_merge(theirs)
        if conflicts:
            with self.step(name):
                head = wb.head
                with pytest.raises(MergeConflict) as raised:
                    wb.merge(other_name)
                assert wb.head == head
            assert {
                each.id: (each.base, each.ours, each.theirs) for each in raised.value.conflicts
            } == conflicts
            if decision is None:
                return
        options = {"prefer": decision}
        if isinstance(decision, int):
            chosen = {key: [decision] if key == "items" else decision for key in conflicts}
            changes |= {key: value for key, value in chosen.items() if value != conflicts[key][1]}
            options = {"resolve": {key: changes.get(key, OURS) for key in conflicts}}
        elif decision == "theirs":
            changes |= {key: sides[2] for key, sides in conflicts.items()}
        with self.step(name):
            wb.merge(other_name, **options)
            ours.own |= changes
            ours.merged |= seen

    def reopen(self):
        self.wb.close()
        self.open()
        for on, branch in self.model.items():
            for name, spec in branch.nodes.items():
                self.redefine(name, spec, on)

    def check(self, name):
        wb, values = self.wb.branches[name], self.model[name].values
        for id, expected in reversed(values.items()):  # so that one read wakes a chain of lazy formulas
            try:
                value = wb[id]
            except (ArtifactError, UnknownArtifact):
                assert not has_value(expected), (name, id)
            else:
                assert value == expected, (name, id)
                assert self.named.setdefault((id, wb.artifact(id).version), value) == value
        wb.wait()
        for id, spec in self.model[name].all_nodes.items():
            if not has_value(values[id]) and id in wb:
                status, is_off = wb.artifact(id).status, oracle.condition(spec, values) is False
                own_trouble = ["skipped"] if is_off else [] if oracle.obstacle(spec, values) else ["failed"]
                assert status in (own_trouble or ["blocked", "waiting", "skipped"]), (name, id)

    def check_engines(self):
        for engine in self.wb.engine.project.engines.values():
            assert not (broken := broken_invariants(engine)), (engine.lane.name, broken)

    def check_all(self):
        for name in self.model:
            if name not in self.unread:
                self.check(name)
        # No run outlasts its step, or its result would arrive at another moment each time.
        while busy := [wb for wb in self.wb.branches.values() if wb.engine.jobs]:
            busy[0].wait()
        self.check_engines()


def play(steps, stored=False, fast_path=True):
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder, "model.rfx") if stored else None, fast_path)
        try:
            for step, *arguments in steps:
                getattr(machine, step)(*arguments)
                machine.check_all()
        finally:
            machine.wb.close()


def shortened(steps, **settings):
    """Steps that fail, without those that they fail without."""
    for at in reversed(range(len(steps))):
        try:
            play(fewer := steps[:at] + steps[at + 1 :], **settings)
        except (Exception, pytest.fail.Exception):
            steps = fewer
    return steps


@pytest.mark.parametrize(
    ("mix", "settings", "seeds"),
    [
        pytest.param(EVERYTHING, {}, 80, id="everything"),
        pytest.param(EVERYTHING, {"fast_path": False}, 30, id="without the fast path"),
        pytest.param(EVERYTHING | {"reopen": 2}, {"stored": True}, 25, id="stored"),
        pytest.param(MERGES, {}, 50, id="merges"),
        pytest.param(MERGES | {"reopen": 2}, {"stored": True}, 10, id="stored merges"),
    ],
)
def test_the_engine_agrees_with_the_oracle(mix, settings, seeds):
    for seed in range(size(seeds, 20 * seeds)):
        steps = random_steps(Random(seed), mix)
        try:
            play(steps, **settings)
        except (Exception, pytest.fail.Exception) as error:
            error.add_note("\n".join([f"Seed {seed} fails with:", *map(repr, shortened(steps, **settings))]))
            raise


SCENARIO, BRANCH = ("fork", 0, True, False), ("fork", 0, False, False)


def test_rolling_back_an_override_that_equals_the_old_value_keeps_that_value():
    play([SCENARIO, ("edit", 1, {"c": 0}), ("edit", 0, {"c": 1}), ("rollback", 0)])


def test_redo_brings_back_an_override_that_equalled_the_parents_value():
    undo, redo = ("undo_or_redo", 1, True), ("undo_or_redo", 1, False)
    play([SCENARIO, ("edit", 1, {"c": 0}), undo, ("edit", 0, {"c": 1}), redo])


def test_a_scenario_forgets_a_merge_that_its_parent_undid():
    merged_and_undone = [("edit", 2, {"a": 3}), ("merge", 0, 2, None), ("undo_or_redo", 0, True)]
    play([SCENARIO, BRANCH, *merged_and_undone, ("merge", 1, 2, None)])
