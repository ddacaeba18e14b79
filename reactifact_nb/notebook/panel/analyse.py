"""The Analyse view: turns a form into an analysis, and runs that on a thread so that it can be stopped."""

from __future__ import annotations

import threading
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any, Literal
from weakref import WeakKeyDictionary

from pydantic import BaseModel, Field

from ...engine.edits import artifact_names
from ...engine.inputs import Input
from ...engine.rules import RULE
from ...errors import InvalidValue
from ...formatting import as_decimal, format_value
from ...state.values import peeked
from . import numbers
from .requests import Json, handler, refusal
from .session import Session

if TYPE_CHECKING:
    from ...analysis.domains import Domain
    from ...engine.core import Engine

MOST_CHOICES = 200
MOST_STEPS = 1_000
_SHOWN_ROWS = 50
_REPORT_SECONDS = 0.15


class Row(BaseModel):
    """An input as the form has it. In a sweep, `middle` is the number of steps."""

    name: str
    low: str = ""
    middle: str = ""
    high: str = ""


class Form(BaseModel):
    kind: Literal["sweep", "tornado", "goal", "simulate", "explain"]
    output: str
    rows: Annotated[list[Row], Field(max_length=MOST_CHOICES)] = []
    target: str = ""
    side: Literal["above", "below"] = "above"
    draws: str = "10000"
    other: str | int = "main"
    costly: bool = False


class Look(BaseModel):
    dark: bool = False
    width: Annotated[int, Field(ge=240, le=2_000)] = 720


@dataclass
class Job:
    id: int
    stopped: bool = False
    result: Any = None
    threshold: Json = field(default_factory=dict)


_jobs: WeakKeyDictionary[Session, Job] = WeakKeyDictionary()


@handler("analyse.choices")
def choices(session: Session, output: str | None = None) -> Json:
    """The numbers that can be analysed, and the inputs that the chosen one depends on."""
    from ...analysis.domains import domain_of, numbers_in
    from ...analysis.live import LiveGoal
    from ...analysis.tornado import numeric_inputs

    with session.looking():
        engine = session.engine
        nodes = (engine.graph.nodes.get(name) for name in artifact_names(engine))
        computed = [node for node in nodes if node and node.rule and not isinstance(node.rule, Input)]
        computed.sort(key=lambda node: (isinstance(node.rule, LiveGoal), -node.height))
        outputs = [
            path
            for node in computed[:MOST_CHOICES]
            for path in numbers_in(node.name, 0 if node.value is None else peeked(node.value))
        ]
        if not outputs:
            return {"outputs": [], "output": "", "unit": "", "inputs": []}
        output = output if output in outputs else outputs[0]
        paths = numeric_inputs(engine, output)[:MOST_CHOICES]
        inputs = [_described(path, domain_of(engine, path), _unit(engine, path)) for path in paths]
        return {"outputs": outputs, "output": output, "unit": _unit(engine, output) or "", "inputs": inputs}


def _unit(engine: Engine, path: str) -> str | None:
    return getattr(engine.fact((RULE, path)), "unit", None)


def _described(path: str, domain: Domain, unit: str | None) -> Json:
    low, high = domain.default_range()
    texts = {"low": low, "middle": domain.current, "high": high}
    return {"name": path, "unit": unit or ""} | {key: numbers.spell(x, unit) for key, x in texts.items()}


def _number(engine: Engine, path: str, text: str, like: type = int) -> Any:
    try:
        return numbers.parse(text, _unit(engine, path), like)
    except InvalidValue as error:
        raise InvalidValue(f"{path}: {error if text.strip() else 'a number is missing.'}") from None


def _count(label: str, text: str, least: int, most: int) -> int:
    count = numbers.parse(text or "0", None, int)
    if not isinstance(count, int) or not least <= count <= most:
        raise InvalidValue(f"{label} must be a whole number from {least} to {most:,}.")
    return count


def _analysis(session: Session, form: Form, job: Job) -> Callable[[], Any]:
    """Parse a form, so that a slip is refused at once."""
    from ...analysis.domains import domain_of, finite_numbers
    from ...analysis.evaluator import check_settable
    from ...analysis.running import MAX_POINTS

    wb, engine, output, options = (
        session.workbench,
        session.engine,
        form.output,
        {"allow_costly": form.costly},
    )

    def parsed(row: Row, *texts: str) -> list[Any]:
        check_settable(engine, row.name)
        like = type(domain_of(engine, row.name).current)
        given = [_number(engine, row.name, text, like) for text in texts]
        return finite_numbers(given, (len(texts),), f"{row.name!r} needs finite numbers")

    def steps(row: Row) -> list[Any]:
        low, high = map(as_decimal, parsed(row, row.low, row.high))
        domain, count = domain_of(engine, row.name), _count("Steps", row.middle, 2, MOST_STEPS)
        values = (domain.nearest(float(low + (high - low) * at / (count - 1))) for at in range(count))
        whole = isinstance(domain.current, int)
        return list(dict.fromkeys(int(value) if whole and value == int(value) else value for value in values))

    if form.kind == "explain":
        return partial(wb.explain, output, form.other, **options)
    if not form.rows:
        raise InvalidValue("Choose at least one input.")
    if form.kind == "sweep":
        return partial(wb.sweep, {row.name: steps(row) for row in form.rows}, [output], **options)
    if form.kind == "tornado":
        return partial(wb.tornado, output, {r.name: parsed(r, r.low, r.high) for r in form.rows}, **options)
    if form.kind == "goal":
        row = form.rows[0]
        within = parsed(row, row.low, row.high) if (row.low + row.high).strip() else None
        return partial(
            wb.goal_seek, output, _number(engine, output, form.target), row.name, within, **options
        )
    if form.target.strip():
        job.threshold = {form.side: _number(engine, output, form.target)}
    uncertain = {row.name: parsed(row, row.low, row.middle, row.high) for row in form.rows}
    return partial(wb.simulate, uncertain, [output], _count("Draws", form.draws, 1, MAX_POINTS), 1, **options)


@handler("analyse.run")
def run(session: Session, job: int, form: Form, look: Look) -> None:
    """Start an analysis in place of the last. It ends with the event `analyse.done`."""
    if session.past is not None:
        raise InvalidValue("Go back to now to analyse the model.")
    started = Job(job)
    with session.looking():
        analysis = _analysis(session, form, started)
    stop(session)
    _jobs[session] = started
    threading.Thread(target=_work, args=(session, started, analysis, look), daemon=True).start()


def _work(session: Session, job: Job, analysis: Callable[[], Any], look: Look) -> None:
    from ...analysis.running import listener

    reported = perf_counter()

    def report(done: int, total: int) -> None:
        nonlocal reported
        if job.stopped:
            raise KeyboardInterrupt
        if perf_counter() - reported > _REPORT_SECONDS:
            reported = perf_counter()
            session.push({"type": "analyse.progress", "job": job.id, "done": done, "total": total})

    listener.set(report)
    try:
        job.result = analysis()
        ending = {"result": _presented(job, look)}
    except KeyboardInterrupt:
        ending = {"error": "Stopped before there was a result."}
    except Exception as error:
        ending = {"error": refusal(error)}
    session.push({"type": "analyse.done", "job": job.id, **ending})


def _presented(job: Job, look: Look) -> Any:
    result = job.result
    picture, size = result.plot(**job.threshold, dark=look.dark, width=look.width)._repr_png_()
    root = getattr(result, "value", None)
    return {
        "summary": result.describe(**job.threshold) if job.threshold else result.summary,
        "chart": {"png": b64encode(picture).decode(), **size},
        "table": result.worded_table(_SHOWN_ROWS),
        "root": None if root is None else format_value(root, result.units[result.goal.by]),
    }


def _finished(session: Session) -> Job:
    job = _jobs.get(session)
    if job is None or job.result is None:
        raise InvalidValue("There is no result yet. Run the analysis first.")
    return job


@handler("analyse.draw")
def draw(session: Session, look: Look) -> Any:
    """The last result again, for another theme or width."""
    return _presented(_finished(session), look)


@handler("analyse.stop")
def stop(session: Session) -> None:
    if session in _jobs:
        _jobs[session].stopped = True


@handler("analyse.apply", writes=True)
def apply(session: Session) -> None:
    result = _finished(session).result
    if not hasattr(result, "apply"):
        raise InvalidValue("Only a goal seek has a value to apply.")
    result.apply()
