"""Random typed agents under a `Runtime`, beside a run from scratch and a twin without the fast path."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from pydantic import create_model

from reactifact_nb import Consume, DefinitionError, Runtime, Workbench, create_agent, produce
from tests.engine.invariants import broken_invariants
from tests.harness.sizes import size

TYPES = [create_model(f"T{number}", value=int) for number in range(7)]
GIVEN = {"a1": TYPES[0], "a2": TYPES[0], "b1": TYPES[1], "b2": TYPES[1]}
WAYS = {"one": {}, "many": {"many": True}, "optional": {"many": True, "optional": True}}


class Spec(NamedTuple):
    makes: int
    reads: list
    mood: str
    when: str | None


def specs(makes):
    reads = st.tuples(st.integers(0, makes - 1), st.sampled_from(["one", "one", *WAYS]))
    moods = st.sampled_from(["sum", "sum", "parity", "fragile", "fickle", "awaiting"])
    when = st.sampled_from([None, None, None, "allowed"])
    return st.builds(Spec, st.just(makes), st.lists(reads, min_size=1, max_size=2), moods, when)


def agent(spec, otherwise):
    def work(inputs, effects):
        total = sum(each.data.value for each in inputs) + spec.makes
        value = {"parity": total % 2, "fragile": spec.mood == "fragile" and 12 // (total % 4)}
        for _ in range(total % 3 if spec.mood == "fickle" else 1):
            effects.create(TYPES[spec.makes](value=value.get(spec.mood, total)))

    async def later(inputs, effects):
        await asyncio.sleep(0)
        work(inputs, effects)

    consumes = [Consume(TYPES[kind], **WAYS[way]) for kind, way in spec.reads]
    step = produce(TYPES[spec.makes])(later if spec.mood == "awaiting" else work)
    return create_agent(f"makes {spec.makes}", consumes, [step], when=spec.when or otherwise)


def runtime_of(model, fast_path=True):
    """Only formulas take the fast path, so two of them decide whether some of the agents run."""
    wb = Workbench()
    wb.engine.project.fast_path = fast_path
    wb.formula("load", lambda a1=None, b1=None: sum(each.value for each in (a1, b1) if each))
    wb.formula("allowed", lambda load: load % 3 != 1)
    # A condition, even one that always holds, also makes an agent check in full while its parents run.
    return Runtime(wb.context, [agent(spec, None if fast_path else lambda: True) for spec in model])


def run(runtime):
    with suppress(DefinitionError):  # several candidates for one input, which fails that agent alone
        runtime.run()
    return sorted(runtime.last_run.invoked)


def fresh(context):
    assert broken_invariants(context.engine) == []
    return {each.id: each.data for each in context.list_artifacts() if each.status == "fresh"}


def from_scratch(context, model):
    scratch = runtime_of(model)
    for id in filter(context.get, GIVEN):
        scratch.context.create(context.get(id).data, id=id)
    run(scratch)
    return fresh(scratch.context)


def apply(context, verb, id, value):
    if verb == "undo":
        context.undo()
    elif context.get(id) is None:
        context.create(GIVEN[id](value=value), id=id)
    elif verb == "delete":
        context.delete(id)
    else:
        context.update(id, GIVEN[id](value=value))


verbs = st.sampled_from([*["set"] * 6, "delete", "undo"])
ids = st.sampled_from(["a1", "a1", "b1", "b1", *GIVEN])
steps = st.lists(st.tuples(verbs, ids, st.integers(0, 5), st.integers(0, 3)), min_size=10, max_size=16)


@settings(
    max_examples=size(30, 600),
    phases=[Phase.generate],
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.tuples(*map(specs, range(2, len(TYPES)))), steps)
def test_nothing_outdated_is_fresh_and_the_fast_path_changes_nothing(model, steps):
    ours, twin = runtime_of(model), runtime_of(model, fast_path=False)
    for *edit, runs_after in steps:
        apply(ours.context, *edit)
        apply(twin.context, *edit)
        expected = from_scratch(ours.context, model)
        assert fresh(ours.context).items() <= expected.items()
        if runs_after:
            assert run(ours) == run(twin)
            assert fresh(ours.context) == fresh(twin.context) == expected
