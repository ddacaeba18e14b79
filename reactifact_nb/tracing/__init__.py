"""Sends edits, runs, model calls and tool calls to an OpenTelemetry collector."""

try:
    from .tracer import OTLPTracer
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(
        'Tracing needs an extra. Install it with: pip install "reactifact-nb[otel]"', name=missing.name
    ) from None

__all__ = ["OTLPTracer"]
