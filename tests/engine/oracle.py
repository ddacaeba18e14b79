"""Random models, and what evaluating and merging them from scratch gives, with no use of the engine."""

from dataclasses import dataclass, field
from itertools import count
from typing import Annotated, NamedTuple

from pydantic import Field

from reactifact_nb import Consume, create_agent, produce, submodel

INPUTS = ["a", "b", "c"]
NODES = [f"n{i}" for i in range(7)]
FAILED, SKIPPED, LACKING = "<failed>", "<skipped>", "<lacking>"
FORMULAS = ["sum", "parity", "fragile", "fickle", "map", "async"]
AGENTS = ["agent", "loop"]
UNLESS_A_IS_1 = "a != 1"
ANNOTATIONS = {"int": int, "below 7": Annotated[int, Field(lt=7)]}


class Spec(NamedTuple):
    kind: str
    parents: tuple
    salt: int
    when: str | None = None
    """`UNLESS_A_IS_1`, or the name of an artifact."""
    lazy: bool = False
    retries: int = 0
    annotation: str | None = None


def random_spec(chance, name, kinds):
    """A node reads only what comes before it, so no draw is a cycle."""
    earlier = INPUTS + NODES[: NODES.index(name)]
    parents = tuple(chance.choices(earlier, k=chance.randint(1, 3)))
    spec = Spec(chance.choice(kinds), parents, chance.randint(0, 2))
    if spec.kind not in FORMULAS:
        return spec
    has_when, lazy, retries, annotated = (chance.random() < 0.25 for _ in range(4))
    when = chance.choice([UNLESS_A_IS_1, chance.choice(earlier)]) if has_when else None
    annotation = chance.choice(list(ANNOTATIONS)) if annotated else None
    return spec._replace(when=when, lazy=lazy, retries=int(retries), annotation=annotation)


def flat_sum(values):
    return sum(flat_sum(value) if isinstance(value, list) else value for value in values)


def compute(spec, values):
    total = flat_sum(values) + spec.salt
    match spec.kind:
        case "parity":
            return total % 2
        case "fragile":
            return 12 // (total % 3)
        case "fickle":
            return total if total % 4 else [total]
        case "loop":
            return total % 4
    return total


def declare(wb, name, spec):
    kind, parents = spec.kind, list(spec.parents)

    def function(*values):
        return compute(spec, values)

    async def later(*values):
        return compute(spec, values)

    def work(inputs, effects):
        effects.upsert(compute(spec, [artifact.data for artifact in inputs]), id=name)

    def rounds(loop):
        loop.formula(name, lambda x, *values: min(x + 1, compute(spec, values)), consumes=[name, *parents])

    def body(group):
        group.formula("out", function, consumes=[f"in{i}" for i in range(len(parents))])

    match kind:
        case "agent":
            wb.add(create_agent(f"{name} agent", [Consume(id=p) for p in parents], [produce()(work)]))
        case "loop":
            wb.loop({name: 0}, name=f"{name} agent")(rounds)
        case "submodel":
            ports = {f"in{i}": parent for i, parent in enumerate(parents)}
            wb.place(f"{name} group", submodel(dict.fromkeys(ports, object), {"out": int})(body), **ports)
            wb.formula(name, lambda out: out, consumes=[f"{name} group.out"])
        case _:
            chosen = later if kind == "async" else function
            if spec.annotation:
                chosen.__annotations__ = dict.fromkeys(["values", "return"], ANNOTATIONS[spec.annotation])
            wb.formula(
                name,
                chosen,
                consumes=reads(spec),
                map="items" if kind == "map" else None,
                when=(lambda a: a != 1) if spec.when == UNLESS_A_IS_1 else spec.when,
                lazy=spec.lazy,
                retries=spec.retries,
                backoff=0,
            )


def reads(spec):
    return ("items", *spec.parents) if spec.kind == "map" else spec.parents


def runner(name, spec):
    """What `last_run` calls the node's computation."""
    return (
        f"{name} agent" if spec.kind in AGENTS else f"{name} group.out" if spec.kind == "submodel" else name
    )


def has_value(value):
    return value not in (FAILED, SKIPPED, LACKING)


def evaluate(choices, nodes):
    values = {name: value for name, value in choices.items() if name not in NODES}
    for name in NODES:
        if name in nodes:
            spec = nodes[name]
            values[name] = choices[name] if name in choices else obstacle(spec, values) or _run(spec, values)
    return values


def condition(spec, values):
    """Whether `when=` lets it run, or the trouble with what that reads."""
    if spec.when in (None, UNLESS_A_IS_1):
        return spec.when is None or values["a"] != 1
    value = values.get(spec.when, LACKING)
    return bool(value) if has_value(value) else value


def obstacle(spec, values):
    """Why a node does not run, or None."""
    if (allowed := condition(spec, values)) is not True:
        return allowed or SKIPPED
    arguments = [values.get(parent, LACKING) for parent in spec.parents]
    return next((trouble for trouble in (FAILED, LACKING, SKIPPED) if trouble in arguments), None)


def _run(spec, values):
    def fits(value):
        return isinstance(value, int) and (spec.annotation == "int" or value < 7)

    def call(*arguments):
        result = compute(spec, arguments)
        if spec.annotation and not all(map(fits, (*arguments, result))):
            raise TypeError
        return result

    arguments = [values[parent] for parent in spec.parents]
    try:
        return (
            [call(item, *arguments) for item in values["items"]] if spec.kind == "map" else call(*arguments)
        )
    except (ZeroDivisionError, TypeError):
        return FAILED


@dataclass(eq=False, repr=False)
class Moment:
    """A branch as it was when it was forked from, or took part in a merge."""

    branch: "Branch"
    choices: dict
    own: dict
    seen: set
    """Itself, and each moment that it stems from."""
    number: int = field(default_factory=count().__next__)

    def __lt__(self, other):
        return self.number < other.number


@dataclass(eq=False)
class Branch:
    """What a branch should hold. Its *choices* are the value of each input, and of each pin."""

    own: dict
    """All of its choices or, in a scenario, its overrides. None stands for no pin."""
    nodes: dict = field(default_factory=dict)
    """Only those that it defined itself."""
    follows: "Branch | None" = None
    main: "Branch | None" = None
    past: list = field(default_factory=list)
    """The moments of its own line, oldest first."""
    merged: frozenset = frozenset()
    """The moments that merges have brought, unless those were undone."""

    @property
    def choices(self):
        inherited = self.follows.choices if self.follows else {}
        return {key: value for key, value in (inherited | self.own).items() if value is not None}

    @property
    def all_nodes(self):
        upstream = self.follows or self.main
        return (upstream.all_nodes if upstream else {}) | self.nodes

    @property
    def values(self):
        return evaluate(self.choices, self.all_nodes)

    def now(self):
        seen = {*self.past, *self.merged, *(self.follows.now().seen if self.follows else ())}
        self.past.append(moment := Moment(self, self.choices, dict(self.own), seen))
        seen.add(moment)
        return moment

    def fork(self, follows):
        self.now()
        if follows:
            return Branch({}, {}, self, self.main or self, list(self.past))
        nodes = dict(self.nodes) if self.main else {}
        return Branch(dict(self.own), nodes, None, self.main or self, list(self.past), self.merged)

    def plan_merge(self, other):
        """What `other` alone has changed, the conflicts as `(base, ours, theirs)`, and what it has seen."""
        ours, theirs = self.now(), other.now()
        base = _ancestor(ours.seen, theirs.seen)
        # An override that was merged before is no news, whatever the scenario has followed since.
        earlier = [moment for moment in other.past if moment.branch is other and moment in ours.seen]
        if other.follows and earlier:
            base |= {key: earlier[-1].own[key] for key in earlier[-1].own.keys() & other.own.keys()}
        return (*_three_way(base, ours.choices, theirs.choices), theirs.seen)


def _three_way(base, ours, theirs):
    changes, conflicts = {}, {}
    for key in base | ours | theirs:
        was, mine, other = base.get(key), ours.get(key), theirs.get(key)
        if other not in (was, mine):
            if mine == was:
                changes[key] = other
            else:
                conflicts[key] = (was, mine, other)
    return changes, conflicts


def _ancestor(a, b):
    """The choices of the latest common ancestor. Several are merged; a conflict keeps the older value."""
    latest = {moment.branch: moment for moment in sorted(a & b)}.values()
    first, *others = sorted(m for m in latest if not any(m in n.seen for n in latest if n is not m))
    choices, seen = dict(first.choices), first.seen
    for other in others:
        changes, conflicts = _three_way(_ancestor(seen, other.seen), choices, other.choices)
        choices |= changes | {key: sides[0] for key, sides in conflicts.items()}
        seen = seen | other.seen
    return choices
