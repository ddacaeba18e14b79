"""Turns a model's commits, runs and steps into spans. Each edit is a trace, with its runs below it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, Final, Protocol, cast

from opentelemetry.context import Context
from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer, set_span_in_context

from ..code.current_run import Invocation
from ..engine.core import RULE, Engine
from ..engine.fast_path import end_shortcuts
from ..engine.project import Project
from ..history.commits import RESULTS
from ..history.snapshots import Entry
from ..values.sealed import peeked

MAX_FORMULA_SPANS: Final = 500
"""For one edit. A span takes many times as long as a quick formula."""
LISTED_INPUTS: Final = 100
LONGEST_CONTENT: Final = 100_000


class SpanSink(Protocol):
    """What the user gave as `tracer=`. It goes on exporting for as long as a recorder holds it."""

    spans: Tracer
    capture_content: bool


@dataclass
class Cause:
    """What sets runs off: an edit, or the run of a loop."""

    span: Span
    first: Entry | None = None
    """An edit's first change, which tells it from a refused edit that had the same commit number."""
    formulas: int = 0


class Recorder:
    stop: Callable[[], None]

    def __init__(self, tracer: SpanSink, project: Project[Engine]) -> None:
        self._tracer = tracer
        self._latest: dict[int, Cause] = {}
        """The last edit of each lane. Its span is open until it is committed."""
        with project.lock:
            earlier = getattr(project.around_run, "__self__", None)
            if isinstance(earlier, Recorder):
                earlier.stop()
            self.stop = project.observe(self._committed)
            project.around_run = self._around_run
            end_shortcuts(project)  # they would bypass `around_run`

    def _edit(self, engine: Engine, first: Entry | None) -> Cause:
        """The edit under way. It begins when its first run does, or else when it is committed."""
        edit = self._latest.get(engine.lane.id)
        if edit is not None and edit.span.is_recording():
            if edit.first is None or edit.first == first:
                return edit
            edit.span.set_status(StatusCode.ERROR, "refused")
            edit.span.end()
        edit = self._latest[engine.lane.id] = Cause(self._tracer.spans.start_span(engine.kind), first)
        return edit

    def _committed(self, engine: Engine, number: int) -> None:
        commit = engine.history.commits[number]
        if commit.kind == RESULTS:
            return
        edit = self._edit(engine, commit.changes[0])
        edit.span.update_name(commit.kind)
        edited = list(islice(_edited_inputs(engine, commit.changes), LISTED_INPUTS))
        facts = {
            "workbench.branch": engine.lane.name,
            "workbench.commit": engine.history.shown(number),
            "workbench.edited": [record.key for record in edited],
            "workbench.formulas_untraced": max(0, edit.formulas - MAX_FORMULA_SPANS) or None,
        }
        shown = edited if self._tracer.capture_content else ()
        values = {f"workbench.value.{record.key}": repr(peeked(record.value)) for record in shown}
        self._describe(edit.span, facts, values)
        edit.span.end()

    def _cause(self, run: Invocation[Engine]) -> Cause | None:
        engine = run.engine
        if run.engine.project.within is not None:
            return cast(Cause | None, run.engine.project.within.scratch.get("trace"))
        # A background run can begin before its edit has been announced, which happens under this lock.
        with run.engine.project.lock:
            if run.log.background or engine.kind == RESULTS:
                return self._latest.get(engine.lane.id)
            return self._edit(engine, engine.written[0] if engine.log else None)

    @contextmanager
    def _around_run(self, run: Invocation[Engine]) -> Iterator[None]:
        run.scratch["span"] = self._span  # for its calls of models and tools
        cause, is_agent = self._cause(run), isinstance(run.key, tuple)
        if cause is not None and not is_agent:
            cause.formulas += 1
            if cause.formulas > MAX_FORMULA_SPANS:
                yield
                return
        parent = None if cause is None else set_span_in_context(cause.span)
        facts = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": run.name,
            "workbench.role": "agent" if is_agent else "formula",
            "workbench.subject": (run.key[2] or None) if is_agent and len(run.key) > 2 else None,
        }
        with self._span(f"invoke_agent {run.name}", facts, {}, parent) as span:
            run.scratch["trace"] = Cause(span)
            yield

    @contextmanager
    def _span(
        self, name: str, facts: dict[str, Any], content: dict[str, Any], parent: Context | None = None
    ) -> Iterator[Span]:
        # The SDK would record an exception's text and traceback, which hold values.
        with self._tracer.spans.start_as_current_span(
            name, parent, _kind_of(facts), record_exception=False, set_status_on_exception=False
        ) as span:
            try:
                yield span
            except Exception as error:
                facts["error.type"] = type(error).__name__
                span.set_status(StatusCode.ERROR, str(error) if self._tracer.capture_content else None)
                raise
            except BaseException:
                facts["workbench.cancelled"] = True
                raise
            finally:
                self._describe(span, facts, content)

    def _describe(self, span: Span, facts: Mapping[str, Any], content: Mapping[str, Any]) -> None:
        span.set_attributes({name: value for name, value in facts.items() if value not in (None, [])})
        if self._tracer.capture_content:
            span.set_attributes({name: text[:LONGEST_CONTENT] for name, text in content.items()})


def _edited_inputs(engine: Engine, changes: Iterable[Entry]) -> Iterator[Entry]:
    for record in changes:
        key = record.key
        rule = engine.fact((RULE, key)) if isinstance(key, str) else None
        if rule is not None and rule.is_input and record.hold is None:
            yield record


def _kind_of(facts: Mapping[str, Any]) -> SpanKind:
    return SpanKind.CLIENT if "gen_ai.request.model" in facts else SpanKind.INTERNAL
