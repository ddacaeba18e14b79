"""The requests that switch, make, rename, delete and merge branches."""

from __future__ import annotations

from typing import Any

from ..branches import branch_merge, forks
from ..engine.core import Engine
from ..errors import DefinitionError
from ..history.commits import MERGE
from ..history.merge import OURS, THEIRS, Resolver, Side
from ..history.snapshots import overlay
from ..model.part_fields import unit_of
from ..query.differences import between
from ..values.formatting import clip, format_value
from .edit_requests import Text
from .requests import Json, handler
from .session import Session

MOST_LISTED = 200


def _branch(session: Session, name: str) -> Engine:
    return forks.named(session.engine.project, name)


def _up_to_date(session: Session, name: str) -> Engine:
    engine = _branch(session, name)
    engine.ready()
    return engine


@handler("switch")
def switch(session: Session, branch: Text) -> None:
    session.show(_branch(session, branch))


@handler("fork")
def fork(session: Session, name: Text, follows: bool) -> None:
    """Make a scenario, or an isolated branch from the commit on show, and go there."""
    name = name.strip()
    with session.looking():
        if forks.find(session.engine.project, name) is not None:
            raise DefinitionError(f"There is already a branch {name!r}. Choose another name.")
        if follows and session.past is None:
            session.show(forks.scenario(session.engine, name, {}))
        else:
            session.show(forks.fork(session.engine, name, session.engine.history.shown(session.commit)))


@handler("rename")
def rename(session: Session, name: Text) -> None:
    forks.rename(session.engine, name.strip())


@handler("delete")
def delete(session: Session, branch: Text) -> None:
    forks.delete(_branch(session, branch))


def _sides(choices: dict[str, Side]) -> dict[str, Any]:
    return {id: OURS if side == "ours" else THEIRS for id, side in choices.items()}


@handler("merge.preview")
def preview(session: Session, source: Text, target: Text, choices: dict[str, Side] | None = None) -> Json:
    """What a merge would carry over, and its conflicts, including any that the choices so far bring about."""
    with session.looking():
        ours, theirs = _up_to_date(session, target), _up_to_date(session, source)
        undecided = Resolver()
        branch_merge.plan_merge(ours, theirs, undecided)
        decided = Resolver(None, {each.id: OURS for each in undecided.conflicts} | _sides(choices or {}))
        changes = branch_merge.plan_merge(ours, theirs, decided)
        conflicts = {each.id: each for each in (*undecided.conflicts, *decided.conflicts)}
        lookup = ours.state.get

        def worded(id: str, value: Any) -> str:
            if isinstance(value, str):
                return clip(value, 400)
            return "nothing" if value is None else format_value(value, unit_of(lookup, id))

        carried = [
            {"name": id, "before": worded(id, before), "after": worded(id, after)}
            for id, kind, _, before, after in between(lookup, overlay(changes, lookup), changes)
            if kind != "edge" and id not in conflicts and id.removesuffix(" (formula)") not in conflicts
        ]
        return {
            "changes": carried[:MOST_LISTED],
            "omitted": max(len(carried) - MOST_LISTED, 0),
            "conflicts": [
                {"id": id, "reason": each.reason}
                | {side: worded(id, getattr(each, side)) for side in ("base", "ours", "theirs")}
                for id, each in conflicts.items()
            ],
            "commits": [ours.head, theirs.head],
        }


@handler("merge", writes=True)
def merge(session: Session, source: Text, target: Text, choices: dict[str, Side], commits: list[int]) -> None:
    """Merge as previewed, and go to the target, where Undo takes the merge back."""
    with session.looking():
        ours, theirs = _up_to_date(session, target), _up_to_date(session, source)
        if commits != [ours.head, theirs.head]:
            raise DefinitionError("A branch has changed since this preview. Check it, and merge again.")
        # A choice for a whole model makes those for its fields moot.
        trial = Resolver(None, _sides(choices))
        branch_merge.plan_merge(ours, theirs, trial)
        ours.write(
            MERGE, branch_merge.merge, theirs, Resolver(None, {id: trial.resolve[id] for id in trial.used})
        )
        session.show(ours)
