"""Creates, renames and deletes branches and scenarios."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..agents.facts import ANSWER
from ..engine.core import AGENT, RULE, Engine, action
from ..engine.project import Project
from ..errors import DefinitionError, UnknownArtifact
from ..history.authors import author_of
from ..history.calls import CALL
from ..history.commits import DEFINE, EDIT, History, Lane
from ..history.records import Key
from ..history.snapshots import Snapshot
from ..model.claims import Claim, claim_key, claim_on
from ..model.edits import address_of, assign_many
from ..model.inputs import Input
from ..model.naming import checked_name
from ..model.pins import PINNED, pin
from ..values.class_changes import has_old_class, is_edited, is_new_value
from ..values.instances import latest_among
from ..values.sealed import Sealed, classes_of, is_dropped, peeked, same_stored, seal
from ..values.validation import field_of, is_within
from . import scenario_calls
from .follow import follow, follow_keys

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
        elif any(engine.fact((RULE, name)) for name in (path, path.partition(".")[0])):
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
        current = seal(field_of(peeked(current), field, name))
    return is_edited(was, value) and not is_edited(was, current)


def reset(engine: Engine, path: str) -> None:
    """Let a scenario follow its parent again in one artifact, one field, or one cell or row of a table."""
    parent = engine.upstream
    if parent is None or engine.lane.follows is None:
        raise DefinitionError(f"{engine.lane.name!r} is no scenario, so it has no overrides to reset.")
    if (table := table_of(engine, path)) is not None:
        return _reset_piece(engine, parent, table, path)
    is_known_here = engine.fact((AGENT, path)) or claim_on(engine, (RULE, path))
    name, field = (path, "") if is_known_here else address_of(engine, path)
    own = claim_on(engine, name)
    others = _other_fields(peeked(engine.fact(name)), own, field, name) if field and own else ()
    keys: list[Key] = [name] if field else [(RULE, name), (AGENT, name), name, (PINNED, name), (ANSWER, name)]
    for key in keys:
        engine.set_fact(claim_key(key), Claim(engine.lane.id, others) if others else None)
    return follow_keys(engine, parent, keys)


def table_of(engine: Engine, path: str) -> str | None:
    """The table in which `path` names a cell or a row."""
    name = path.partition("[")[0] if isinstance(path, str) else path
    return name if engine.fact((RULE, path)) is None and engine.fact((RULE, name)) is not None else None


def _reset_piece(engine: Engine, parent: Engine, name: str, id: str) -> None:
    own = claim_on(engine, name)
    if own is None:
        return
    if own.pieces is None:
        raise DefinitionError(f"{name!r} is overridden as a whole, so reset all of it: reset({name!r}).")
    if id not in (ids := own.pieces.ids(name)):
        raise UnknownArtifact.among(id, ids, "override")
    rest = own.pieces.without(name, id)
    engine.set_fact(claim_key(name), None if rest is None else own._replace(pieces=rest))
    follow_keys(engine, parent, [name])


def _other_fields(model: Any, own: Claim, field: str, name: str) -> tuple[str, ...]:
    """The overridden fields without `field`. A model that was set whole has all of its fields overridden."""
    field_of(model, field, name)
    paths = list(own.fields or type(model).model_fields)
    while around := next((path for path in paths if path != field and is_within(field, path)), None):
        paths.remove(around)
        paths += [f"{around}.{inner}" for inner in type(field_of(model, around, name)).model_fields]
    return tuple(path for path in paths if not is_within(path, field))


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
