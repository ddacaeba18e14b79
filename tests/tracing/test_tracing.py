import gc
import json
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes

from reactifact_nb import Context, CycleError, DefinitionError, Runtime, Workbench
from reactifact_nb.tracing import OTLPTracer
from reactifact_nb.tracing.spans import MAX_FORMULA_SPANS
from tests.llm.loopback import eventually, serving, unanswered
from tests.llm.openai_server import HANG, KEY, Reply, call
from tests.llm.samples import failure, rate, reader, reading


def plain(value):
    held = getattr(value, value.WhichOneof("value"))
    return [plain(item) for item in held.values] if value.HasField("array_value") else held


class Collector:
    def __init__(self):
        self.spans, self.posts, self.bytes, self.status = [], [], b"", 200

    def post(self, http, body):
        self.posts.append((http.path, http.headers))
        self.bytes += body
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            self.resource = {item.key: plain(item.value) for item in resource.resource.attributes}
            for span in (span for scope in resource.scope_spans for span in scope.spans):
                facts = {item.key: plain(item.value) for item in span.attributes}
                self.spans.append(SimpleNamespace(name=span.name, facts=facts, raw=span))
        http.reply(self.status, "application/x-protobuf")

    def named(self, name):
        return [span for span in self.spans if span.name == name]

    def below(self, parent):
        """The names of the spans under one, nested, in the order in which they began."""
        children = [span for span in self.spans if span.raw.parent_span_id == parent.raw.span_id]
        assert all(child.raw.trace_id == parent.raw.trace_id for child in children)
        children.sort(key=lambda span: span.raw.start_time_unix_nano)
        return [(child.name, under) if (under := self.below(child)) else child.name for child in children]


@pytest.fixture
def collector():
    receiver = Collector()
    with serving(receiver.post) as receiver.url:
        yield receiver


def costs(tracer):
    wb = Workbench(tracer=tracer)
    wb.inputs(hours=10, rate=50)
    wb.formula("cost", lambda hours, rate: hours * rate)
    wb.formula("each", lambda cost, hours: cost / hours)
    return wb


def test_an_edit_is_a_trace_of_what_it_ran(collector):
    tracer = OTLPTracer(endpoint=collector.url)
    wb = costs(tracer)
    wb["hours"] = 20
    wb["rate"] = 60
    assert tracer.flush()
    edits = collector.named("edit")
    assert [collector.below(edit) for edit in edits] == [["invoke_agent cost", "invoke_agent each"]] * 2
    assert edits[1].facts == {
        "workbench.branch": "main",
        "workbench.commit": wb.head,
        "workbench.edited": ["rate"],
    }
    assert edits[0].raw.trace_id != edits[1].raw.trace_id
    assert collector.resource["service.name"] == "reactifact_nb"


def test_a_key_is_hidden_in_names_as_in_content(collector, monkeypatch):
    monkeypatch.setenv("VENDOR_API_KEY", key := "vk-31d9a7c4e85b02f6")
    tracer = OTLPTracer(endpoint=collector.url, capture_content=True)
    wb = Workbench(tracer=tracer)
    wb.input(f"use {key}", key)
    wb.formula(f"call {key}", int, consumes=[f"use {key}"])
    assert tracer.flush()
    assert "[hidden]" in collector.named("invoke_agent call [hidden]")[0].raw.status.message
    assert key.encode() not in collector.bytes


def test_model_and_tool_calls_follow_the_genai_conventions(collector, server):
    tracer = OTLPTracer(endpoint=collector.url)
    server.says("First.", call("rate", currency="EUR"), "Second.")
    wb = reading(server.llm(settings={"temperature": 0.0}), Workbench(tracer=tracer), tools=[rate])
    wb.formula("length", lambda reply: len(reply))
    wb.wait()
    wb["email"] = "120 euros"
    wb.wait()
    assert tracer.flush()
    assert collector.below(*collector.named("edit")) == [
        ("invoke_agent reply", ["chat scripted", "execute_tool rate", "chat scripted"]),
        "invoke_agent length",
    ]
    chat = collector.named("chat scripted")[-1]
    assert chat.raw.kind == Span.SPAN_KIND_CLIENT
    assert chat.facts == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "scripted",
        "gen_ai.request.temperature": 0.0,
        "gen_ai.response.model": "scripted",
        "gen_ai.response.id": "reply-1",
        "gen_ai.response.finish_reasons": ["stop"],
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 20,
    }
    assert collector.named("execute_tool rate")[0].facts["gen_ai.tool.name"] == "rate"


@pytest.mark.parametrize("asked", [False, True])
def test_content_is_exported_only_when_asked_for_and_keys_never(collector, server, asked):
    tracer = OTLPTracer(endpoint=collector.url, capture_content=asked)
    server.says(call("rate", currency="EUR"), "The answer.", Reply(f"The refusal of {KEY}", status=401))
    wb = reading(server.llm(), Workbench(tracer=tracer), tools=[rate], instructions="The instructions.")
    wb.wait()
    wb["email"] = f"The new value {KEY}"
    failure(wb)
    assert tracer.flush()
    for content in (
        b"Acme asks",
        b"The instructions",
        b"EUR",
        b"The answer",
        b"The new value",
        b"The refusal",
    ):
        assert (content in collector.bytes) is asked
    assert KEY[:12].encode() not in collector.bytes
    names = {name for span in collector.spans for name in span.facts}
    standard = {value for name, value in vars(gen_ai_attributes).items() if name.startswith("GEN_AI_")}
    assert {name for name in names if not name.startswith("workbench.")} - standard == {"error.type"}
    if asked:
        said = json.loads(collector.named("chat scripted")[1].facts["gen_ai.output.messages"])
        assert said[0]["parts"] == [{"type": "text", "content": "The answer."}]


def test_a_failure_is_an_error_and_a_superseded_run_is_not(collector, server):
    tracer = OTLPTracer(endpoint=collector.url)
    server.says(HANG, "Fine.")
    wb = reading(server.llm(), costs(tracer))
    eventually(lambda: server.requests)
    wb.set(hours=0, email="Never mind.")
    wb.wait()
    eventually(lambda: tracer.flush() and len(collector.named("invoke_agent reply")) == 2)
    failed = [span for span in collector.spans if span.raw.status.code == Status.STATUS_CODE_ERROR]
    assert [(span.name, span.facts["error.type"]) for span in failed] == [
        ("invoke_agent each", "ZeroDivisionError")
    ]
    cancelled = {span.name for span in collector.spans if span.facts.get("workbench.cancelled")}
    assert cancelled == {"invoke_agent reply", "chat scripted"}


def test_a_runtime_declared_again_is_traced_once(collector, server):
    context = Context()
    context.create("Hello", id="email")
    tracers = [OTLPTracer(endpoint=collector.url) for _ in range(2)]
    for tracer in tracers:
        runtime = Runtime(context, [reader(server.llm())], tracer=tracer)
    context.update("email", "Hi")
    runtime.run()
    assert all(tracer.flush() for tracer in tracers)
    assert collector.below(*collector.named("edit")) == [("invoke_agent reply", ["chat scripted"])]


def test_a_model_in_a_loop_is_traced_under_the_loop(collector, server):
    tracer = OTLPTracer(endpoint=collector.url)
    wb, agent = Workbench(tracer=tracer), reader(server.llm())

    @wb.loop(start={"email": "Hello"}, writes=["reply"])
    def talk(loop):
        loop.add(agent)
        loop.formula("email", lambda reply: reply)

    wb.wait()
    assert tracer.flush()
    assert (
        collector.below(*collector.named("invoke_agent talk")).count(
            ("invoke_agent reply", ["chat scripted"])
        )
        == 2
    )


def test_a_refused_change_does_not_lend_its_span_to_the_next(collector):
    tracer = OTLPTracer(endpoint=collector.url)
    wb = costs(tracer)
    with pytest.raises((CycleError, DefinitionError)):
        wb.formula("peeking", lambda: wb["hours"])
    wb["hours"] = 5
    assert tracer.flush()
    assert collector.below(*collector.named("edit")) == ["invoke_agent cost", "invoke_agent each"]


def test_a_huge_edit_counts_the_formulas_that_it_leaves_out(collector):
    wb = Workbench()
    wb.input("n0", 0)
    for n in range(MAX_FORMULA_SPANS + 7):
        wb.formula(f"n{n + 1}", lambda before: before + 1, consumes=[f"n{n}"])
    wb["n0"] = 1
    tracer = OTLPTracer(endpoint=collector.url)
    tracer.attach(wb.engine.project)
    wb["n0"] = 2
    assert tracer.flush(20)
    assert len(collector.spans) == MAX_FORMULA_SPANS + 1
    assert collector.named("edit")[0].facts["workbench.formulas_untraced"] == 7


@pytest.mark.parametrize("path", ["/api/public/otel", "/api/public/otel/", "/api/public/otel/v1/traces"])
def test_the_address_may_lack_its_last_part_and_headers_are_sent(collector, path):
    tracer = OTLPTracer(endpoint=collector.url + path, headers={"Authorization": "Basic cGs6c2s="})
    costs(tracer)
    assert tracer.flush()
    path, headers = collector.posts[0]
    assert (path, headers["Authorization"]) == ("/api/public/otel/v1/traces", "Basic cGs6c2s=")


def test_the_standard_variables_apply(collector, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=finance")
    monkeypatch.setenv("OTEL_SERVICE_NAME", "budget")
    tracer = OTLPTracer()
    costs(tracer)
    assert tracer.flush()
    assert (collector.posts[0][1]["x-team"], collector.resource["service.name"]) == ("finance", "budget")


def test_an_address_without_a_scheme_is_refused():
    with pytest.raises(DefinitionError, match="OTLP/HTTP"):
        OTLPTracer(endpoint="localhost:4318")


def test_a_collector_that_refuses_is_reported_once(collector, caplog):
    collector.status = 401
    tracer = OTLPTracer(endpoint=collector.url)
    wb = costs(tracer)
    for hours in (1, 2):
        wb["hours"] = hours
        assert not tracer.flush()
    assert len([record for record in caplog.records if record.name == "reactifact_nb"]) == 1


@pytest.mark.parametrize("listening", [False, True])
def test_a_dead_collector_holds_up_neither_edits_nor_the_exit(listening):
    with unanswered(listening) as url:
        script = f"""
from reactifact_nb import Workbench
from reactifact_nb.tracing import OTLPTracer
tracer = OTLPTracer(endpoint={url!r})
wb = Workbench(tracer=tracer)
wb.formula("doubled", lambda hours: 2 * hours)
for hours in range(600):
    wb.input("hours", hours)
print(wb["doubled"], tracer.flush(0.1))
"""
        # The exporter would wait for an hour, so the script ends only if nothing waits for the exporter.
        patient = {"OTEL_EXPORTER_OTLP_TIMEOUT": "3600"}
        done = subprocess.run(
            [sys.executable, "-c", script], env=patient, capture_output=True, text=True, timeout=60
        )
    assert (done.stdout, done.stderr) == ("1198 False\n", "")


def test_spans_are_sent_at_exit_without_a_flush(collector):
    script = (
        "from reactifact_nb import Workbench; from reactifact_nb.tracing import OTLPTracer\n"
        f"wb = Workbench(tracer=OTLPTracer(endpoint={collector.url!r})); wb.input('hours', 1)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert collector.spans


def test_a_discarded_tracer_sends_its_spans_and_leaves_no_thread(collector):
    before = set(threading.enumerate())
    costs(OTLPTracer(endpoint=collector.url))
    started = set(threading.enumerate()) - before
    Workbench()
    gc.collect()
    eventually(lambda: not any(thread.is_alive() for thread in started))
    assert started
    assert collector.spans
