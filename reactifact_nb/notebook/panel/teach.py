"""Teaching mode: replays an action a step at a time, and counts and lists what edits ran."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import NonNegativeInt

from ...engine.core import Engine
from ...engine.graph import reach
from ...engine.last_run import LastRun, RunReport
from ...engine.outputs import Output
from ...engine.rules import RULE
from ...formatting import clip
from ...reports.commits import edited
from ...state.history import EDIT, KIND, PARENT, PIN, RESULTS, STEP
from ...state.records import KEY, RUN, Status, fact
from .boxes import Boxes, error_text
from .outline import Place, agent_id, drawn_as
from .requests import Json, handler
from .session import Session
from .story import Story, title

_TASKS = ("formula", "agent")
_NAMED = 3


def _actions(engine: Engine, since: int = -1) -> Iterator[tuple[int, LastRun]]:
    """Each action after a commit, newest first, with what it ran, late results included."""
    history, end = engine.history, engine.head
    for number in history.line(end, since):
        commit = history.commits[number]
        if commit[KIND] != RESULTS:
            yield number, LastRun(history, engine.state, commit[PARENT], end)
            end = commit[PARENT]


def _edits(engine: Engine, since: int) -> list[tuple[int, LastRun]]:
    actions = reversed(list(_actions(engine, engine.history.checked(since))))
    return [(number, run) for number, run in actions if engine.history.commits[number][KIND] in (EDIT, PIN)]


def _invoked(run: LastRun) -> list[str]:
    """The boxes of what ran, in order."""
    return list(dict.fromkeys(drawn_as(record[KEY]) for record in run.records if record[RUN] is not None))


@handler("teach.tally")
def tally(session: Session, since: NonNegativeInt) -> Json:
    with session.looking() as boxes:
        outline, edits = boxes.outline, _edits(session.engine, since)
        whole = outline.counts["formula"] + sum(len(boxes.runs_of(agent)) for agent in list(outline.runs))
        runs = sum(len(run.invoked) for _, run in edits)
        return {"edits": len(edits), "runs": runs, "everything": len(edits) * whole}


@handler("teach.answer")
def answer(session: Session, since: NonNegativeInt) -> list[str] | None:
    """What the first edit after a commit ran, a whole drag being one. None until it is made and done."""
    with session.looking() as boxes:
        engine, edits = session.engine, _edits(session.engine, since)
        if not edits:
            return None
        commits, first = engine.history.commits, edits[0][0]
        step = commits[first][STEP]
        same = [edit for edit in edits if edit[0] == first or (step and commits[edit[0]][STEP] == step)]
        if engine.jobs and same[-1] is edits[-1]:
            return None
        places, loops = boxes.outline.places, boxes.outline.loops
        ran = [each for _, run in same for id in _invoked(run) for each in (id, *loops.get(id, ()))]
        return [id for id in dict.fromkeys(ran) if id in places and places[id].kind in _TASKS]


@handler("teach.steps")
def steps(session: Session) -> list[Json]:
    """The last action: what was set, then each task that it came to, then those that it left alone."""
    with session.looking() as boxes:
        engine, outline = session.engine, boxes.outline
        window = outline.window(*session.centre)
        told = Story(engine.history, boxes.lookup, engine.head).told(outline, window)
        if not (told["edited"] or told["ran"]):
            return []
        action, run = next(_actions(engine))
        tasks = {id: place for id, place in window.items() if place.kind in _TASKS and place.loop is None}
        sources = [id for r in edited(engine.history, action) if (id := drawn_as(r[KEY])) not in tasks]
        written = (drawn_as(record[KEY]) for record in run.records)
        visited = [id for id in dict.fromkeys([*_invoked(run), *written]) if id in tasks]
        subject = title(engine.history, [action], boxes.lookup) + "."
        replay = _Replay(boxes, run, window)
        return [
            _step(sources, "edited", subject, "Only what depends on this is looked at."),
            *map(replay.visit, visited),
            *_left_alone(engine, tasks, [*sources, *visited]),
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
        before = [self._then.describe(each) for each in drawn]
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


def _left_alone(engine: Engine, tasks: Mapping[str, Place], touched: list[str]) -> Iterator[Json]:
    nodes, seen = engine.graph.nodes, set(touched)
    starts = (nodes[id] for id in touched if id in nodes)
    downstream = {drawn_as(node.key) for node in reach(starts, lambda node: node.children)}
    reasons = {True: "the change stopped before it got there", False: "no path leads there from the edit"}
    for is_downstream, reason in reasons.items():
        if ids := [id for id in tasks if id not in seen and (id in downstream) is is_downstream]:
            story = f"{'was' if len(ids) == 1 else 'were'} never invoked: {reason}."
            yield _step(ids, "not run", _listed([tasks[id].name for id in ids]), story)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(clip(name) for name in names[:_NAMED]) + more
