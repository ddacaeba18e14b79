"""What tracing adds to an edit, with a collector that answers and with one that is down."""

from itertools import count

from opentelemetry.sdk.trace import TracerProvider

from reactifact_nb import Workbench
from reactifact_nb.tracing import OTLPTracer
from tests.benchmarks.harness import measure, report
from tests.llm.loopback import serving, unanswered

FORMULAS = 10


def editing(tracer):
    wb, values = Workbench(tracer=tracer), count(1)
    wb.input("n0", 0)
    for n in range(FORMULAS):
        wb.formula(f"n{n + 1}", lambda before: before + 1, consumes=[f"n{n}"])
    return lambda: wb.set(n0=next(values))


def bare_spans():
    tracer = TracerProvider().get_tracer("bare")
    return lambda: [tracer.start_span("span").end() for _ in range(FORMULAS + 1)]


if __name__ == "__main__":
    with serving(lambda http, _: http.reply(200, "application/x-protobuf")) as live, unanswered() as dead:
        contenders = {
            "no tracer": editing(None),
            "collector up": editing(OTLPTracer(live)),
            "collector down": editing(OTLPTracer(dead)),
            "as many bare SDK spans, not exported": bare_spans(),
        }
        report("Tracing an edit", {f"{FORMULAS} formulas": measure(contenders, rounds=7)})
