"""The Analyse view: runs an analysis on a thread, so that it can be stopped."""

from __future__ import annotations

import threading
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Annotated, Any
from weakref import WeakKeyDictionary

from pydantic import BaseModel, Field

from ..errors import InvalidValue
from ..values.formatting import format_value
from .analyse_form import Form, analysis_of, threshold_of
from .requests import Json, handler, refusal
from .session import Session

_SHOWN_ROWS = 50
_REPORT_SECONDS = 0.15


class Look(BaseModel):
    dark: bool = False
    width: Annotated[int, Field(ge=240, le=2_000)] = 720


@dataclass
class Job:
    id: int
    threshold: Json
    stopped: bool = False
    result: Any = None


_jobs: WeakKeyDictionary[Session, Job] = WeakKeyDictionary()


@handler("analyse.run")
def run(session: Session, job: int, form: Form, look: Look) -> None:
    """Start an analysis in place of the last. It ends with the event `analyse.done`."""
    if session.past is not None:
        raise InvalidValue("Go back to now to analyse the model.")
    with session.looking():
        analysis, started = analysis_of(session, form), Job(job, threshold_of(session.engine, form))
    stop(session)
    _jobs[session] = started
    threading.Thread(target=_work, args=(session, started, analysis, look), daemon=True).start()


def _work(session: Session, job: Job, analysis: Callable[[], Any], look: Look) -> None:
    from ..analysis.progress import listener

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
