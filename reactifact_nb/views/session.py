"""One view's end in the kernel: requests come in, and states, patches and replies go out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ..agents import completion
from ..branches import undo
from ..code.current_run import Invocation
from ..engine.core import Engine, Rule, action
from ..errors import DefinitionError
from ..history.snapshots import Snapshot, fact
from ..model.inputs import input_at
from ..query import lookups
from ..query.past import Past
from ..values.formatting import clip, format_whole
from ..values.sealed import Stored, is_dropped, peeked
from .boxes import Boxes
from .commit_feed import changes_between, follow
from .detours import Detours
from .fields import Field, fields_of_answer, fields_of_input
from .outline import Direction, Outline, Place, drawn_as
from .requests import Json, Request, checked, handler, handler_for, refusal, reply_to
from .story import Story
from .troubles import Troubles
from .update_pacer import Pacer

MOST_QUESTIONS, LONGEST_ABOUT = 20, 10_000
_OTHER_CHANGES = ("fork", "rename", "delete", "rollback")
"""The requests that change a workbench, and yet are allowed while its past is on show."""


class Session:
    """Serves one view of a workbench through `send`, whatever carries the messages.

    >>> wb = Workbench()
    >>> wb.input("hours", 10)
    >>> sent = []
    >>> session = Session(wb.engine, sent.append)
    >>> session.receive({"id": 1, "op": "open"})
    >>> session.receive({"id": 2, "op": "edit", "args": {"name": "hours", "text": "12"}})
    >>> [message["type"] for message in sent], wb["hours"]
    (['state', 'reply', 'patch', 'reply'], 12)
    >>> session.close()
    """

    def __init__(self, engine: Engine, send: Callable[[Json], Any]) -> None:
        self.engine = engine
        """The branch on show."""
        self.past: Past | None = None
        self.push = send
        self.detours = Detours()
        self.outline = Outline(Snapshot())
        self.centre: tuple[str | None, Direction | None] = (None, None)
        """Which part of a large model is drawn."""
        self._project = project = engine.project
        self._window: dict[str, Place] = {}
        self._sent: int | None = None
        """The commit that the view has, or None if it needs everything."""
        self._story: Story | None = None
        self._troubles = Troubles()
        self._progressed: set[str] = set()
        self._refusals: dict[Rule, str] = {}
        self._controls: dict[str, list[str]] = {}
        self._open = False
        self._pacer = Pacer(self._update, project.lock)
        # Any branch counts: this one may follow it, and Compare and History show them all.
        self._unfollow = follow(project, self._pacer.request, self._pacer.request_later, self._on_progress)

    def close(self) -> None:
        with self._project.lock:
            self._pacer.close()
            self._unfollow()

    @property
    def state(self) -> Snapshot:
        return self.engine.state if self.past is None else self.past.state

    @property
    def commit(self) -> int:
        return self.engine.head if self.past is None else self.past.commit

    @contextmanager
    def looking(self) -> Iterator[Boxes]:
        """Hold the model still. Unlike a read, it takes in no variables of a cell that is running."""
        with self._project.lock:
            self._pacer.flush()
            self.engine.ready()
            yield self._boxes(self._story)

    def show(self, engine: Engine, past: Past | None = None) -> None:
        """Send everything anew, for this branch or past commit."""
        with self._project.lock:
            if engine is not self.engine:
                self.detours = Detours()
            self.engine, self.past = engine, past
            self._sent, self._open = None, True
            self._pacer.flush(force=True)

    def receive(self, message: object) -> None:
        """Answer one request. Whatever it changed is sent before the reply."""
        reply = reply_to(message)
        token = action.set(None)  # a request is no part of a cell that happens to be running
        try:
            request = checked(Request, message)
            try:
                reply["result"] = self._answer(request)
            finally:
                self._pacer.flush()
        except (Exception, KeyboardInterrupt) as error:
            reply["error"] = refusal(error)
        finally:
            action.reset(token)
        self.push(reply)

    def _answer(self, request: Request) -> Any:
        handle = handler_for(request.op)
        if self._project.replaced and (handle.writes or request.op in _OTHER_CHANGES):
            raise DefinitionError("This workbench has been replaced by a new one. Use the new one's panel.")
        if not handle.writes:
            return handle(self, request.args)
        if self.past is not None:
            raise DefinitionError("The past is read-only. Go back to now, or restore this commit.")
        since = len(self.engine.history.commits)
        result = handle(self, request.args)
        with self._project.lock:
            if self.detours.note(self.engine, since):
                self._pacer.request_later()  # Undo may have to be enabled
            completion.run_agents(self.engine)
        return result

    def _on_progress(self, run: Invocation[Engine]) -> None:
        if run.engine is self.engine:
            self._progressed.add(drawn_as(run.key))
            self._pacer.request_later()

    def _update(self) -> None:
        if not self._open:
            return
        if self.engine.lane.deleted:
            self.engine, self.past, self._sent = self._project.main, None, None
        engine = self.engine
        engine.ready()
        lookup, commit, sent = self.state.get, self.commit, self._sent
        self._sent = None  # should this be interrupted, the next update starts afresh
        self._story = story = Story.up_to(engine.history, commit, None if sent is None else self._story)
        changes = None if sent is None else changes_between(engine.history, sent, commit, lookup)
        message = None
        refusals, self._refusals = self._refusals, dict(self._project.refusals)
        if changes is not None and not changes.reshaped and refusals == self._refusals:
            progressed = [self._progressed.pop() for _ in range(len(self._progressed))]
            message = self._patch([*changes.boxes, *progressed], story)
        message = message or self._everything(story)
        outline, troubles = self.outline, self._troubles
        run = story.lit(outline, self._window) | {"caption": story.caption(lookup, outline, troubles)}
        message |= {"head": self._head(), "run": run, "failures": troubles.failures(outline)}
        self.push(message | {"questions": self._questions()})
        self._sent = commit

    def _patch(self, ids: list[str], story: Story) -> Json | None:
        """What changed, or None if a value now needs other controls."""
        self._troubles.review(ids, self._boxes(story))
        touched = (each for id in ids for each in (id, *self.outline.loops.get(id, ())))
        drawn = [id for id in dict.fromkeys(touched) if id in self._window]
        known = {id: self._controls[id] for id in drawn if id in self._controls}
        contents = self._contents(drawn, story)
        return {"type": "patch", **contents} if known.items() <= self._controls.items() else None

    def _everything(self, story: Story) -> Json:
        self.outline = outline = Outline(self.state)
        self._window = window = outline.window(*self.centre)
        self._controls, self._troubles = {}, Troubles()
        self._troubles.review(outline.places, self._boxes(story))
        return {
            "type": "state",
            **self._contents(window, story),
            "edges": outline.edges_within(window),
            "groups": outline.groups_of(window.values()),
            "total": len(outline.places),
        }

    def _boxes(self, story: Story | None) -> Boxes:
        before = self.state.get if story is None else story.before(self.state.get)
        return Boxes(self.engine, self.state.get, self.outline, before)

    def _contents(self, ids: Iterable[str], story: Story) -> Json:
        boxes, controls = self._boxes(story), []
        for id in ids:
            if self._window[id].kind == "input":
                fields = self.fields(id)
                self._controls[id] = [field.name for field in fields]
                controls += [field.control(id) for field in fields]
        return {"nodes": [boxes.illustrated(id) for id in ids], "controls": controls}

    def fields(self, name: str) -> list[Field]:
        """The parts of an input that each have a control."""
        rule, stored = input_at(self.state.get, name), fact(self.state.get, name)
        return [] if is_dropped(stored) else list(fields_of_input(rule, peeked(stored)))

    def _head(self) -> Json:
        engine, lanes = self.engine, self.engine.history.lanes
        return {
            "branch": engine.lane.name,
            "branches": [
                {"name": lane.name, "follows": None if lane.follows is None else lanes[lane.follows].name}
                for lane in (each.lane for each in self._project.engines.values())
            ],
            "commit": engine.shown_head,
            "past": None if self.past is None else self.past.head,
            "replaced": self._project.replaced,
            "canUndo": undo.can_undo(self.detours.to_undo(engine)),
            "canRedo": undo.can_redo(self.detours.to_redo(engine)),
        }

    def _questions(self) -> list[Json]:
        asked = lookups.open_questions(self.engine) if self.past is None else []
        return [
            {
                "id": question.id,
                "digest": str(question.digest),
                "text": "\n".join([question.text, *_whole_about(question.about)]),
                "fields": [field.control(question.id) for field in fields_of_answer(question.type)],
            }
            for question in asked[:MOST_QUESTIONS]
        ]


def _whole_about(about: Stored) -> list[str]:
    """Nobody should approve what they cannot read, so this is not the one-line form."""
    return [] if about is None else [clip(format_whole(peeked(about)), LONGEST_ABOUT)]


@handler("open")
def open_view(session: Session) -> None:
    session.show(session.engine)
