"""Teaching mode: replays an action a step at a time, and counts and lists what edits ran."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import NonNegativeInt

from ..agents.outputs import Output
from ..engine.core import RULE, Engine
from ..engine.graph import reach
from ..history.commits import EDIT, PIN
from ..history.records import Key, Status
from ..history.snapshots import fact
from ..query.last_run import LastRun, RunReport
from ..values.formatting import clip
from .boxes import Boxes, error_text
from .outline import Place, agent_id, drawn_as
from .requests import Json, handler
from .session import Session
from .story import Story

_TASKS = ("formula", "agent")
_NAMED = 3
_STOPPED, _UNREACHED = "the change stopped before it got there", "no path leads there from the edit"


def _edits(engine: Engine, since: int) -> list[LastRun]:
    """What each edit after a commit ran, oldest first. As in the caption, a whole drag is one edit."""
    history, end, edits = engine.history, engine.head, []
    start = history.checked(since)
    while end > start:
        story = Story.up_to(history, end)
        if story.kind in (EDIT, PIN) and story.last > start:
            edits.append(LastRun(history, engine.state, max(story.base, start), end))
        end = story.base
    return edits[::-1]


def _keys_run(run: LastRun) -> list[Key]:
    """What ran, in order. A drag may run a formula at each of its positions, and it counts once."""
    return list(dict.fromkeys(record.key for record in run.records if record.run is not None))


def _invoked(run: LastRun) -> list[str]:
    return list(dict.fromkeys(map(drawn_as, _keys_run(run))))


@handler("teach.tally")
def tally(session: Session, since: NonNegativeInt) -> Json:
    with session.looking() as boxes:
        outline, edits = boxes.outline, _edits(session.engine, since)
        whole = outline.counts["formula"] + sum(len(boxes.runs_of(agent)) for agent in list(outline.runs))
        runs = sum(len(_keys_run(run)) for run in edits)
        return {"edits": len(edits), "runs": runs, "everything": len(edits) * whole}


@handler("teach.answer")
def answer(session: Session, since: NonNegativeInt) -> list[str] | None:
    """What the first edit after a commit ran. None until it is made and done."""
    with session.looking() as boxes:
        edits = _edits(session.engine, since)
        if not edits or (len(edits) == 1 and session.engine.is_busy):
            return None
        places, loops = boxes.outline.places, boxes.outline.loops
        ran = [each for id in _invoked(edits[0]) for each in (id, *loops.get(id, ()))]
        return [id for id in dict.fromkeys(ran) if id in places and places[id].kind in _TASKS]


@handler("teach.steps")
def steps(session: Session) -> list[Json]:
    """The last action: what was set, then each task that it came to, then those that it left alone."""
    with session.looking() as boxes:
        engine, outline = session.engine, boxes.outline
        window = outline.window(*session.centre)
        story = Story.up_to(engine.history, engine.head)
        if not any(story.lit(outline, window).values()):
            return []
        run = LastRun(engine.history, engine.state, story.base, engine.head)
        tasks = {id: place for id, place in window.items() if outline.is_task(id)}
        sources = [id for id in map(drawn_as, story.edited) if id not in tasks]
        invoked = _invoked(run)
        if story.last != run.commits[0]:  # what first ran late in a drag may belong early
            heights = {drawn_as(key): node.height for key in _keys_run(run) if (node := engine.node(key))}
            invoked.sort(key=lambda id: heights.get(id, 0))
        written = (drawn_as(record.key) for record in run.records)
        visited = [id for id in dict.fromkeys([*invoked, *written]) if id in tasks]
        replay = _Replay(boxes, run, window)
        return [
            _step(
                sources, "edited", f"{story.title(boxes.lookup)}.", "Only what depends on this is looked at."
            ),
            *map(replay.visit, visited),
            *_left_alone(boxes, tasks, [*sources, *visited]),
        ]


def _step(ids: list[str], mark: str, subject: str, story: str, **rest: Any) -> Json:
    return {"ids": ids, "mark": mark, "subject": subject, "story": story, "ran": False, "before": []} | rest


class _Replay:
    def __init__(self, boxes: Boxes, run: LastRun, window: Mapping[str, Place]) -> None:
        self._now, self._run, self._window = boxes, run, window
        self._then = Boxes(boxes.engine, run.before, boxes.outline, run.before)
        self._made = {name: [name] for name in run.changed}
        """For each task, those of its results that have another version."""
        for name in run.changed:
            if isinstance(rule := fact(run.after, (RULE, name)), Output):
                self._made.setdefault(agent_id(rule.agent), []).append(name)

    def visit(self, id: str) -> Json:
        name = self._window[id].name
        report = self._run[name]
        written = [id, *self._made.get(id, ()), *self._now.outline.loops.get(id, ())]
        drawn = [each for each in dict.fromkeys(written) if each in self._window]
        before = [self._then.illustrated(each) for each in drawn]
        mark, story = self._outcome(id, report, before[0])
        return _step([id], mark, name, clip(story, 400), ran=report.ran, before=before)

    def _outcome(self, id: str, report: RunReport, old: Json) -> tuple[str, str]:
        if not report.ran:
            return "not run", f"was not invoked: {report.reason}."
        ran, made = f"ran because {report.reason.partition('; the result')[0]}", self._made.get(id)
        if report.status is Status.FAILED:
            return "failed", f"{ran}, and failed with {error_text(report.error)}"
        if report.status is not Status.FRESH:
            return "ran", f"{ran}, and is {report.status}."
        if made and made != [id]:
            return "ran", f"{ran}, and wrote {_listed(made)}."
        new = self._now.describe(id)["text"]
        if old["status"] is not Status.FRESH:
            return "ran", f"{ran}, and is fresh now: {new}."
        if made:
            return "ran", f"{ran}: {old['text']} → {new}."
        return "equal", f"{ran}. Its result was equal, so the change stops here."


def _left_alone(boxes: Boxes, tasks: Mapping[str, Place], touched: list[str]) -> Iterator[Json]:
    starts, seen = filter(None, map(boxes.engine.node, touched)), set(touched)
    downstream = {drawn_as(node.key) for node in reach(starts, lambda node: node.children)}
    causes: dict[str, list[str]] = {_STOPPED: [], _UNREACHED: []}
    for id in (id for id in tasks if id not in seen):
        cause = _STOPPED if id in downstream else _UNREACHED
        if (status := boxes.describe(id)["status"]) in (Status.FAILED, Status.BLOCKED):
            cause = f"still {status} from before"
        causes.setdefault(cause, []).append(id)
    for cause, ids in causes.items():
        if ids:
            story = f"{'was' if len(ids) == 1 else 'were'} never invoked: {cause}."
            yield _step(ids, "not run", _listed([tasks[id].name for id in ids]), story)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(clip(name) for name in names[:_NAMED]) + more
