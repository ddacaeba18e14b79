"""Random models, and what evaluating them from scratch gives, with no use of the engine."""

from typing import NamedTuple

from hypothesis import strategies as st

from reactifact_nb import Consume, create_agent, produce, submodel

INPUTS = ["a", "b", "c"]
NODES = [f"n{i}" for i in range(7)]
FAILED, SKIPPED, LACKING = "<failed>", "<skipped>", "<lacking>"
FORMULAS = ["sum", "parity", "fragile", "when", "lazy", "map", "async"]
AGENTS = ["agent", "loop"]


class Spec(NamedTuple):
    kind: str
    parents: tuple
    salt: int


def specs(name, kinds):
    """A node reads only what comes before it, so no draw is a cycle."""
    earlier = st.sampled_from(INPUTS + NODES[: NODES.index(name)])
    parents = st.lists(earlier, min_size=1, max_size=3).map(tuple)
    return st.builds(Spec, st.sampled_from(kinds), parents, st.integers(0, 2))


def compute(spec, values):
    total = sum(sum(value) if isinstance(value, list) else value for value in values) + spec.salt
    match spec.kind:
        case "parity":
            return total % 2
        case "fragile":
            return 12 // (total % 3)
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
        case "map":
            wb.formula(name, function, consumes=["items", *parents], map="items")
        case _:
            options = {"lazy": kind == "lazy", "when": (lambda a: a != 1) if kind == "when" else None}
            wb.formula(name, later if kind == "async" else function, consumes=parents, **options)


def evaluate(inputs, nodes, pins):
    values = dict(inputs)
    for name in NODES:
        if name in nodes:
            values[name] = pins[name] if name in pins else _evaluate(nodes[name], values)
    return values


def _evaluate(spec, values):
    arguments = [values.get(parent, LACKING) for parent in spec.parents]
    if spec.kind == "when" and values["a"] == 1:
        return SKIPPED
    for trouble in (FAILED, LACKING, SKIPPED):
        if trouble in arguments:
            return trouble
    try:
        if spec.kind == "map":
            return [compute(spec, [item, *arguments]) for item in values["items"]]
        return compute(spec, arguments)
    except ZeroDivisionError:
        return FAILED


def reads(spec):
    return (*spec.parents, *(["items"] if spec.kind == "map" else []))


def runner(name, spec):
    """What `last_run` calls the node's computation."""
    return (
        f"{name} agent" if spec.kind in AGENTS else f"{name} group.out" if spec.kind == "submodel" else name
    )
