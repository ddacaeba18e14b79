import asyncio

import pytest
from pydantic import BaseModel, Field

from reactifact_nb import (
    Agent,
    ArtifactError,
    Consume,
    Context,
    CycleError,
    DefinitionError,
    EventType,
    MergeConflict,
    Produce,
    ReactifactError,
    Runtime,
    create_agent,
    produce,
)
from tests.engine import typed_ledger as typed


class Quote(BaseModel):
    vendor: str
    price: float = Field(1, ge=0)


class Summary(BaseModel):
    text: str


class Summarise(Produce[Summary]):
    artifact_type = Summary

    async def produce(self, context, inputs, event=None):
        quote = inputs[0]
        if quote.data.price:
            made = self.effects.create(Summary(text=quote.data.vendor), id=f"summary:{quote.id}")
            self.effects.link(made, "based_on", quote.id)
        if quote.data.vendor == "broken":
            raise ValueError("unreadable")


class Summariser(Agent):
    consumes = [Consume(Quote)]
    produces = [Summarise()]


def simple(name, work, *consumes, makes=None, **options):
    return create_agent(name, consumes=consumes, produces=[produce(makes)(work)], **options)


def digest_agent():
    def join(inputs, effects):
        effects.upsert(" ".join(summary.data.text for summary in inputs), id="digest")

    return simple("digester", join, Consume(Summary, many=True))


@pytest.fixture
def context():
    return Context()


def test_the_ledger_as_typed_agents(context):
    def shown():
        return [
            (context.get(id).data.value, context.get(id).version)
            for id in ("labor_cost", "tax", "discount", "total")
        ]

    for id, data in typed.INPUTS.items():
        context.create(data, id=id)
    runtime = Runtime(context, agents=typed.agents())
    asyncio.run(runtime.arun())
    assert shown() == [(500, 0), (40, 0), (25, 0), (515, 0)]
    context.update("tax_rate", typed.TaxRate(value=0.12))
    assert [context.get(id).status for id in ("tax", "discount", "total")] == ["stale", "fresh", "stale"]
    assert runtime.run().invoked == ["tax", "total"]
    assert shown() == [(500, 0), (60, 1), (25, 0), (535, 1)]
    context.update("hours", typed.Hours(value=20))

    async def inside_a_loop():
        return runtime.run()

    assert sorted(asyncio.run(inside_a_loop()).invoked) == ["discount", "labor_cost", "tax", "total"]
    assert shown()[-1] == (1070, 2)
    assert {"hours", "rate", "tax_rate"} < {entry.id for entry in context.why("total").walk()}
    assert Runtime(context, agents=typed.agents()).run().invoked == []


def test_formulas_and_agents_share_one_graph(wb):
    wb.formula("rounded", lambda total: round(total.value, -2))
    wb.add(*typed.agents())
    wb.inputs(**typed.INPUTS)
    assert wb["rounded"] == 500
    wb["hours.value"] = 20
    assert wb["rounded"] == 1000
    wb.undo()
    assert (wb["rounded"], wb.last_run.invoked, wb.artifact("total").version) == (500, [], 0)


def test_a_run_owns_what_it_wrote(context):
    runtime = Runtime(context, agents=[Summariser(), digest_agent()])
    quotes = [context.create(Quote(vendor=vendor)) for vendor in "abc"]
    runtime.run()
    summary = f"summary:{quotes[0].id}"
    assert context.related(summary, "based_on") == [quotes[0]]
    assert (context.get("digest").data, context.latest(Quote).id) == ("a b c", quotes[2].id)
    context.update(quotes[0].id, Quote(vendor="a", price=0))
    assert runtime.run().invoked == ["Summariser", "digester"]
    assert (context.get(summary), context.related(summary)) == (None, [])
    context.delete(quotes[1].id)
    runtime.run()
    assert ([s.data.text for s in context.list_artifacts(Summary)], context.get("digest").data) == (
        ["c"],
        "c",
    )


def test_effects_commit_together_and_a_failure_blocks_readers_of_the_type(context):
    runtime = Runtime(context, agents=[Summariser(), digest_agent()])
    context.create(Quote(vendor="fine"), id="a")
    runtime.run()
    context.create(Quote(vendor="broken"), id="b")
    assert list(runtime.run().failed) == ["Summariser"]
    assert (context.get("summary:b"), context.get("digest").status) == (None, "blocked")
    context.update("b", Quote(vendor="mended"))
    runtime.run()
    assert context.get("digest").data == "fine mended"


def test_events_say_what_happened(wb):
    events = []
    wb.add(
        simple(
            "watcher", lambda event: events.append((event.type, event.artifact_id)), Consume(Quote, many=True)
        )
    )
    wb.input("a", Quote(vendor="a"))
    wb.input("b", Quote(vendor="b"))
    wb["a.price"] = 2
    del wb["b"]
    created, updated, deleted = EventType
    assert events == [(created, "a"), (created, "b"), (updated, "a"), (deleted, "b")]


@pytest.mark.parametrize(
    ("agents", "message"),
    [
        (
            [simple("nosy", lambda context: context.latest(Summary), Consume(Quote))],
            r"Add Consume\(Summary\)",
        ),
        ([simple("nosy", lambda context: context.list_artifacts(Quote), Consume(Quote))], "many=True"),
        ([simple("picky", lambda: None, Consume(id="a"), Consume(Quote))], "there are 2.*id= or when="),
        ([simple("vandal", lambda effects: effects.delete("a"))], "the input 'a' and the agent 'vandal'"),
        (
            [simple(name, lambda effects: effects.upsert(1, id="x")) for name in "pq"],
            "agent 'p' and the agent 'q'",
        ),
    ],
)
def test_a_mistake_in_the_wiring_is_raised_with_its_cure(context, agents, message):
    context.create(Quote(vendor="a"), id="a")
    context.create(Quote(vendor="b"), id="b")
    with pytest.raises(DefinitionError, match=message):
        Runtime(context, agents=agents).run()
    assert context.get("a").data == Quote(vendor="a")


@pytest.mark.parametrize(
    ("mistake", "cure"),
    [
        (lambda context: context.create(Quote), r"Quote\(\.\.\.\)"),
        (lambda context: context.get(Quote), r"latest\(Quote\)"),
        (lambda context: context.list_artifacts("Quote"), "Expected a class"),
        (lambda context: context.delete("typo"), "There is only 'acme'"),
    ],
)
def test_a_mistaken_call_names_its_cure(context, mistake, cure):
    context.create(Quote(vendor="Acme"), id="acme")
    with pytest.raises(ReactifactError, match=cure):
        mistake(context)


def test_an_id_passes_from_one_producer_to_another(wb):
    wb.input("side", "left")
    for name in ("right", "left"):
        wb.add(
            simple(
                name,
                lambda inputs, effects, name=name: inputs[0].data == name and effects.upsert(name, id="x"),
                Consume(id="side"),
            )
        )
    for side in ("right", "left", "right"):
        wb["side"] = side
        assert wb["x"] == side


def test_an_undeclared_cycle_of_agents_is_refused(wb):
    wb.add(Summariser())
    with pytest.raises(CycleError, match="Summariser"):
        wb.add(simple("requoter", lambda: None, Consume(Summary), makes=Quote))
    wb.input("q", Quote(vendor="a"))
    assert wb["summary:q"].text == "a"


def test_consumes_choose_wait_and_check(wb):
    def report(inputs, effects):
        effects.upsert([artifact.id for artifact in inputs], id="seen")

    cheap = Consume(Quote, when=lambda quote: quote.data.price < 5, check=lambda quote: quote.vendor != "?")
    wb.input("budget", 10)
    wb.add(simple("buyer", report, Consume(int, id="budget"), cheap, Consume(Summary, optional=True)))
    assert "seen" not in wb
    wb.inputs(a=Quote(vendor="a", price=9), b=Quote(vendor="b"))
    assert wb["seen"] == ["budget", "b"]
    wb["b.vendor"] = "?"
    with pytest.raises(ArtifactError, match="What 'buyer' reads as 'b' from the input 'b' fails its check"):
        wb["seen"]
    wb.set(budget=1.5)
    with pytest.raises(ArtifactError, match="'budget' must be int"):
        wb["seen"]


def test_malformed_output_fails_at_its_edge(wb):
    wb.add(Summariser())
    wb.add(simple("sloppy", lambda: Quote.model_construct(vendor="a", price=-1), makes=Quote))
    assert "'sloppy' made a malformed Quote for 'Summariser'" in str(wb.last_run.failed["sloppy"])
    wb.add(simple("sloppy", lambda effects: effects.create({"vendor": "a"}), makes=Quote))
    assert "malformed Quote" in str(wb.last_run.failed["sloppy"])
    assert list(wb) == []


def test_removing_or_rewiring_an_agent_retracts_its_outputs(wb):
    wb.input("q", Quote(vendor="a"))
    wb.add(Summariser())
    wb.wait()
    del wb["Summariser"]
    assert list(wb) == ["q"]
    wb.undo()
    assert (wb["summary:q"].text, wb.last_run.invoked) == ("a", [])
    wb.add(simple("Summariser", lambda effects: effects.upsert(1, id="other")))
    assert list(wb) == ["q", "other"]


def test_rollback_restores_artifacts_and_results(context):
    runtime = Runtime(context, agents=[Summariser()])
    context.create(Quote(vendor="a"), id="a")
    runtime.run()
    version = context.version
    context.update("a", Quote(vendor="z"))
    context.create(Quote(vendor="b"), id="b")
    runtime.run()
    assert context.diff(version, context.version).loc["a.vendor", "after"] == "z"
    context.rollback(version)
    assert runtime.run().invoked == []
    assert [(a.id, a.version, a.status) for a in context.list_artifacts()] == [
        ("a", 0, "fresh"),
        ("summary:a", 0, "fresh"),
    ]


def forks_with(context, *agents):
    context.create(Quote(vendor="a"), id="q")
    forks = [context.branch() for _ in agents]
    for fork, agent in zip(forks, agents, strict=True):
        Runtime(fork, agents=[agent]).run()
    return forks


def test_forks_with_different_agents_merge_with_their_provenance(context):
    pricer = simple(
        "pricer", lambda inputs, effects: effects.upsert(inputs[0].data.price, id="price"), Consume(Quote)
    )
    forks = forks_with(context, Summariser(), pricer)
    for fork in forks:
        context.merge(fork)
    assert [context.get(id).status for id in ("summary:q", "price")] == ["fresh", "fresh"]
    assert context.related("summary:q", "based_on")[0].id == "q"
    assert (context.why("price").made_by, context.why("price").inputs[0].id) == ("agent pricer", "q")
    context.update("q", Quote(vendor="b"))
    assert context.get("summary:q").status == "stale"
    Runtime(context, agents=[Summariser()]).run()
    assert (context.get("summary:q").data.text, context.get("summary:q").status) == ("b", "fresh")


def test_two_agents_that_wrote_one_artifact_differently_conflict(context):
    ours, theirs = forks_with(
        context,
        *(
            simple(name, lambda effects, name=name: effects.upsert(name, id="verdict"), Consume(Quote))
            for name in "xy"
        ),
    )
    with pytest.raises(MergeConflict) as raised:
        ours.merge(theirs)
    assert [conflict[:4] for conflict in raised.value.conflicts] == [("verdict", None, "x", "y")]
    ours.merge(theirs, prefer="theirs")
    assert ours.get("verdict").data == "y"


def test_a_merge_reuses_the_runs_of_shared_agents(context):
    runtime = Runtime(context, agents=[Summariser()])
    context.create(Quote(vendor="a"), id="a")
    runtime.run()
    fork = context.branch()
    fork.update("a", Quote(vendor="z"))
    context.create(Quote(vendor="b"), id="b")
    assert fork.get("b") is None
    runtime.run()
    Runtime(fork).run()
    context.merge(fork)
    assert runtime.run().invoked == []
    assert [summary.data.text for summary in context.list_artifacts(Summary)] == ["z", "b"]


def test_the_ids_of_two_agents_in_a_row_never_collide():
    class First(BaseModel):
        n: int

    class Second(BaseModel):
        n: int

    def twice(kind):
        return [produce()(lambda effects: [effects.create(kind(n=n)) for n in (1, 2)] and None)]

    context = Context()
    Runtime(
        context, [create_agent("p", [], twice(First)), create_agent("q", [Consume(First)], twice(Second))]
    ).run()
    assert len(context.list_artifacts(Second)) == 4
