"""`OTLPTracer`: delivers spans in the background, and never keeps the model waiting for a collector."""

from __future__ import annotations

import logging
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Final
from urllib.parse import urlsplit

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import SERVICE_NAME, Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExportResult
from opentelemetry.trace import Status
from pydantic import SecretStr

from ..engine.core import Engine
from ..engine.project import Project
from ..errors import DefinitionError
from ..redaction import masker, public_part, public_url, revealed
from .spans import Recorder

TRACES_PATH: Final = "/v1/traces"
MAX_QUEUED_SPANS: Final = 16_384
SECONDS_TO_FLUSH_AT_EXIT: Final = 2.0

# With no handler, each retry would be printed under whichever cell is running.
logging.getLogger("opentelemetry").addHandler(logging.NullHandler())


class OTLPTracer:
    """Exports spans over OTLP/HTTP. Give it as `tracer=` to a `Workbench` or a `Runtime`.

    Without `endpoint` and `headers`, the `OTEL_EXPORTER_OTLP_*` variables apply. Values, prompts, answers
    and the texts of errors are exported only with `capture_content=True`.

    >>> tracer = OTLPTracer(endpoint="http://localhost:4318", service_name="budget")
    >>> wb = Workbench(tracer=tracer)
    """

    def __init__(
        self,
        endpoint: str | None = None,
        *,
        headers: Mapping[str, str | SecretStr] | None = None,
        service_name: str | None = None,
        capture_content: bool = False,
    ) -> None:
        public_part(headers or {})
        self._exporter = _Exporter(
            endpoint and _traces_address(endpoint),
            {name: revealed(value) for name, value in (headers or {}).items()},
        )
        resource = Resource.create({SERVICE_NAME: service_name} if service_name else {})
        if str(resource.attributes[SERVICE_NAME]).startswith("unknown_service"):
            resource = resource.merge(Resource({SERVICE_NAME: "reactifact_nb"}))
        # A provider of its own, so that the application's and other libraries' spans stay where they are.
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        self._provider.add_span_processor(BatchSpanProcessor(self._exporter, MAX_QUEUED_SPANS))
        self.spans = self._provider.get_tracer("reactifact_nb")
        self.capture_content = capture_content
        weakref.finalize(self, _close, self._provider)

    def attach(self, project: Project[Engine]) -> None:
        """Trace all branches of a model, in place of any tracer that it had."""
        Recorder(self, project)

    def flush(self, timeout: float = 3.0) -> bool:
        """Send the spans that have ended. Returns whether all since the last flush arrived in time.

        >>> OTLPTracer(endpoint="http://localhost:4318").flush()
        True
        """
        finished = _within(timeout, self._provider.force_flush)
        lost, self._exporter.lost = self._exporter.lost, False
        return finished and not lost


class _Exporter(OTLPSpanExporter):
    """Remembers failures, which the SDK's `force_flush` does not report."""

    def __init__(self, endpoint: str | None, headers: dict[str, str]) -> None:
        super().__init__(endpoint, headers=headers or None)
        self.lost = self._warned = False

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        result = super().export(_without_secrets(spans))
        if result is not SpanExportResult.SUCCESS:
            self.lost = True
            if not self._warned:
                self._warned = True
                logging.getLogger("reactifact_nb").warning(
                    "The collector at %s did not take the traces. Check its address and headers.",
                    public_url(self._endpoint),
                )
        return result


def _without_secrets(spans: Sequence[ReadableSpan]) -> list[ReadableSpan]:
    hide = masker().prose
    return [
        ReadableSpan(
            hide(span.name),
            span.context,
            span.parent,
            span.resource,
            hide(dict(span.attributes or {})),
            kind=span.kind,
            status=Status(span.status.status_code, hide(span.status.description)),
            start_time=span.start_time,
            end_time=span.end_time,
            instrumentation_scope=span.instrumentation_scope,
        )
        for span in spans
    ]


def _traces_address(endpoint: str) -> str:
    parts = urlsplit(endpoint)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise DefinitionError("endpoint= is the address of an OTLP/HTTP collector: http://localhost:4318.")
    return parts._replace(path=parts.path.rstrip("/").removesuffix(TRACES_PATH) + TRACES_PATH).geturl()


def _within(seconds: float, work: Callable[[], object]) -> bool:
    """The SDK ignores its own time limit on a flush, so the wait is for a thread."""
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    worker.join(seconds)
    return not worker.is_alive()


def _close(provider: TracerProvider) -> None:
    """Called when the tracer is collected, in the midst of any code, or as the interpreter exits."""
    _within(0 if threading.main_thread().is_alive() else SECONDS_TO_FLUSH_AT_EXIT, provider.shutdown)
