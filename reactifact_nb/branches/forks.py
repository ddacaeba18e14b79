"""Creates, renames and deletes branches and scenarios."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..engine.core import RULE, Engine, action
from ..engine.project import Project
from ..errors import DefinitionError, UnknownArtifact
from ..history.authors import author_of
from ..history.calls import CALL
from ..history.commits import DEFINE, EDIT, History, Lane
from ..history.snapshots import Snapshot
from ..model.edits import address_of, assign_many
from ..model.inputs import Input
from ..model.naming import checked_name
from ..model.pins import pin
from ..values.class_changes import has_old_class, is_edited, is_new_value
from ..values.instances import latest_among
from ..values.parts import part_of
from ..values.sealed import Sealed, classes_of, is_dropped, same_stored, seal
from . import scenario_calls
from .follow import follow
from .resets import reset

_FORK = "fork"


def new_project(
    history: History | None = None, states: Mapping[int, Snapshot] | None = None
) -> Project[Engine]:
    """An empty model, or one with a stored history and the state of each of its live lanes."""
    project: Project[Engine] = Project(history or History())
    project.follow = follow
    for lane, state in (states or {0: Snapshot()}).items():
        project.engines[lane] = Engine(project, project.history.lanes[lane], state)
    return project


def find(project: Project[Engine], name: str) -> Engine | None:
    return next((engine for engine in project.engines.values() if engine.lane.name == name), None)


def named(project: Project[Engine], name: str) -> Engine:
    engine = find(project, name)
    if engine is None:
        raise UnknownArtifact.among(name, (e.lane.name for e in project.engines.values()), "branch")
    return engine


def fork(parent: Engine, name: str, at: int | None = None, follows: bool = False) -> Engine:
    """The branch of this name, made now if there is none. Its graph is built when it is first used."""
    project, history = parent.project, parent.history
    with parent.reading():
        known = find(project, checked_name(name)) or _renamed_later(project, name)
        if known is not None:
            if follows and known.lane.follows != parent.lane.id:
                raise DefinitionError(f"{name!r} exists, and is no scenario of {parent.lane.name!r}.")
            known.calls.note((CALL, name, _FORK), action.get())
            return known
        origin = parent.head if at is None else history.checked(at)
        lane = Lane(len(history.lanes), name, origin, parent.lane.id if follows else None)
        engine = Engine(project, lane, history.state_at(origin, parent.state, parent.head))
        if history.journal is not None:
            history.journal.lane(lane)
        history.lanes.append(lane)
        project.engines[lane.id] = engine
        engine.calls.note((CALL, name, _FORK), action.get())
        project.lanes_changed()
        return engine


def _renamed_later(project: Project[Engine], name: str) -> Engine | None:
    """The branch that the calling cell made under this name, and that a cell is about to rename again."""
    if (caller := author_of(action.get())) is None:
        return None
    engines = project.engines.values()
    return next((each for each in engines if each.fact(_former_name(each, name)) == (caller.code,)), None)


def _former_name(engine: Engine, name: str) -> tuple[str, ...]:
    return (CALL, name, str(engine.lane.id), "rename")


def scenario(parent: Engine, name: str, overrides: Mapping[str, Any]) -> Engine:
    """Without overrides it only fetches, unless the calling cell has just been rewritten to have none."""
    with parent.project.lock:
        is_new = find(parent.project, name) is None
        engine = fork(parent, name, follows=True)
        scenario_calls.note_call(engine)
        try:
            if overrides:
                engine.write(EDIT, _declare_overrides, overrides)
            elif not is_new:
                _withdraw(engine, scenario_calls.rewritten(engine))
        except BaseException:
            if is_new:
                delete(engine)
            raise
        return engine


def drop_undeclared_overrides(project: Project[Engine]) -> None:
    """At the end of a cell: where it has called `scenario`, drop what only its earlier runs declared."""
    for engine in list(project.engines.values()):
        if scenario_calls.was_called(engine):
            _withdraw(engine, scenario_calls.not_made_again(engine, scenario_calls.declarations(engine)))


def _withdraw(engine: Engine, keys: list[tuple[str, ...]]) -> None:
    for key in keys:
        engine.write(EDIT, _redeclare, key, Sealed({}))


def _declare_overrides(engine: Engine, overrides: Mapping[str, Any]) -> None:
    now = seal(dict(overrides))
    _redeclare(engine, key := scenario_calls.key_of_call(engine, now), now)
    if engine.project.on_declare is not None:
        engine.project.on_declare(engine, key)


def _redeclare(engine: Engine, key: tuple[str, ...], now: Sealed) -> None:
    """As with an input, an override that is declared as before keeps the user's edit."""
    before = engine.fact(key) or Sealed({})
    changed = {
        path: value
        for path, value in now.open().items()
        if path not in before.peek() or _is_declared_anew(engine, path, before, now)
    }
    dropped = before.peek().keys() - now.peek().keys()
    if not changed and not dropped:
        return
    engine.set_fact(key, now if now.peek() else None)
    still_declared = {
        path: value
        for each in scenario_calls.declarations(engine).values()
        for path, value in each.open().items()
    }
    for path in sorted(dropped):
        if path in still_declared:
            changed[path] = still_declared[path]
        else:
            with suppress(UnknownArtifact):  # what it named has gone
                reset(engine, path)
    scenario_calls.forget_later(engine, key, changed.keys() - dropped)
    override(engine, changed)


def override(engine: Engine, values: Mapping[str, Any]) -> None:
    """Set inputs, and pin what is computed."""
    computed = [p for p in values if not isinstance(engine.fact((RULE, address_of(engine, p).name)), Input)]
    assign_many(engine, {path: value for path, value in values.items() if path not in computed})
    for path in computed:
        pin(engine, path, values[path])


def _is_declared_anew(engine: Engine, path: str, before: Sealed, now: Sealed) -> bool:
    """Whether an override has a new value. One that only its class has changed replaces no edit."""
    was, value = seal(before.peek()[path]), seal(now.peek()[path])
    if same_stored(was, value):
        return False
    if not has_old_class(before, latest_among(classes_of(now))) or is_new_value(was, value):
        return True
    name, field = address_of(engine, path)
    current = engine.fact(name)
    if field and not is_dropped(current):
        current = seal(part_of(current, field, name))
    return is_edited(was, value) and not is_edited(was, current)


def rename(engine: Engine, name: str) -> None:
    with engine.project.lock:
        _refuse_main(engine, "renamed")
        if find(engine.project, checked_name(name)) not in (None, engine):
            raise DefinitionError(f"There is already a branch {name!r}.")
        if name == engine.lane.name:
            return
        maker = engine.calls.maker((CALL, engine.lane.name, _FORK))
        if maker is not None and author_of(action.get()) is not None:
            engine.write(DEFINE, Engine.set_fact, _former_name(engine, engine.lane.name), (maker.code,))
        _change_lane(engine, name=name)


def delete(engine: Engine) -> None:
    """Take a branch off the list. Its commits stay in the history."""
    project = engine.project
    with project.lock:
        _refuse_main(engine, "deleted")
        scenarios = [e.lane.name for e in project.engines.values() if e.lane.follows == engine.lane.id]
        if scenarios:
            raise DefinitionError(f"Scenarios follow {engine.lane.name!r}: {scenarios}. Delete them first.")
        _change_lane(engine, deleted=True)


def _refuse_main(engine: Engine, done: str) -> None:
    if engine.lane.id == 0:
        raise DefinitionError(f"The branch 'main' cannot be {done}.")
    if engine.lane.deleted:
        raise UnknownArtifact(f"The branch {engine.lane.name!r} was deleted.")


def _change_lane(engine: Engine, **changes: Any) -> None:
    if engine.history.journal is not None:
        engine.history.journal.lane(replace(engine.lane, **changes))
    vars(engine.lane).update(changes)
    if engine.lane.deleted:
        engine.lagging = True
        del engine.project.engines[engine.lane.id]
        engine.jobs.cancel_all()
        for wake in engine.waiters:
            wake()
    engine.project.lanes_changed()
