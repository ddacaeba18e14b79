"""Rebuilds a project by replaying a file's commits in order. Nothing runs, and nothing is written."""

from __future__ import annotations

import gc
import json
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from ..branches.forks import new_project
from ..engine.core import Engine
from ..engine.project import Project
from ..errors import StorageError
from ..history.commits import Commit, History, Lane
from ..history.records import ABSENT, Hold, Outcome, Records, RunLog, Status
from ..history.snapshots import Snapshot
from .fact_codec import READERS
from .format_1_overrides import recovered_facts
from .forms import Tree
from .journal import Cache, Journal
from .log_file import LogFile
from .object_reader import ObjectReader, tuples


class RecordedError(Exception):
    """An exception of an earlier kernel, of which the name and the message were kept."""


def load(file: LogFile, import_kinds: Callable[[], object]) -> Project[Engine]:
    collecting = gc.isenabled()
    gc.disable()  # none of this is garbage, and looking for some would take half of the time
    try:
        project, journal = _replay(file, import_kinds)
    except StorageError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        raise file.damaged(f"its entries make no sense: {error!r}") from error
    finally:
        if collecting:
            gc.enable()
    if file.head[0] == 0:
        journal.commit(0, project.history.records[0])
    project.history.journal = journal
    project.sources[LogFile] = journal.settle  # after each cell, so that the next one can copy the file
    return project


def _replay(file: LogFile, import_kinds: Callable[[], object]) -> tuple[Project[Engine], Journal]:
    # A later entry for one commit, lane or object replaces the earlier one.
    commits: dict[int, Any] = {}
    lanes = {0: Lane(0, "main", 0)}
    trees: dict[int, Tree] = {}
    cached: dict[str, Tree] = {}
    digests: dict[str, str] = {}
    upgraded_at = 0
    for text in file.entries():
        entry = json.loads(text)
        if "lane" in entry:
            lanes[entry["lane"][0]] = Lane(*entry["lane"])
        elif "digests" in entry:
            digests.update(entry["digests"])
        elif "upgraded" in entry:
            upgraded_at = int(entry["upgraded"])
        else:
            commits[entry["commit"][0]] = (entry["commit"], entry["records"], "repeat" in entry)
        trees.update((int(number), tree) for number, tree in entry.get("objects", {}).items())
        traces = entry.get("traces", {})
        cached.update((key, (tree, traces.get(key))) for key, tree in entry.get("cache", {}).items())
    for number, digest in digests.items():
        if (tree := trees[int(number)])[0] == "omitted":
            tree[2:] = [digest]
    if file.opened_format == 1 and commits:
        upgraded_at = len(commits)
        file.defer(json.dumps({"upgraded": upgraded_at}))
    objects, history = ObjectReader(file, trees, READERS, import_kinds), History()
    history.calls_since = upgraded_at
    history.lanes = [lanes[id] for id in range(len(lanes))]
    project = new_project(history, _play(history, commits, objects) if commits else None)
    project.cache = cache = Cache()
    cache.update((key, (objects.read(tree), objects.read(trace))) for key, (tree, trace) in cached.items())
    return project, Journal(file, project, objects.known, objects.declared, cache)


def _play(history: History, commits: dict[int, Any], objects: ObjectReader) -> dict[int, Snapshot]:
    """Fill `history`, and return the state of each live lane."""
    last = {commit[2]: number for number, (commit, *_) in sorted(commits.items())}
    forks = defaultdict(list)
    for lane in history.lanes[1:]:
        if lane.id in last or not lane.deleted:
            forks[lane.origin].append(lane.id)
    states: dict[int, Records] = {0: {}}
    history.records.clear()
    for number in range(len(commits)):
        (_, parent, id, kind, time, step, source), trees, is_repeat = commits.pop(number)
        lane, state, records = history.lanes[id], states[id], []
        if parent != (lane.head if number else -1):
            raise ValueError(f"commit {number} does not follow its parent")
        for key, value, version, hold, run in trees:
            key = key if type(key) is str else tuple(key)
            value = objects.read(value) if type(value) is list else value
            run = _run_log(run, objects) if type(run) is list else run
            record = state[key] = (key, value, version, hold and _hold(hold), state.get(key), run, number)
            records.append(record)
            if version is not None and version == len(versions := history.versions[key]):
                versions.append(record)
        if lane.follows in states:
            commit = Commit(parent, id, kind, time, tuple(records), step, source)
            both = Snapshot(state), Snapshot(states[lane.follows])
            for key, fact in recovered_facts(history, commit, *both, objects.class_of):
                record = state[key] = (key, fact, None, None, state.get(key), None, number)
                records.append(record)
        history.records.append((parent, id, kind, time, tuple(records), step, source))
        if number:
            lane.commits.append(number)
        if is_repeat:
            history.repeats.append(number)
        for fork in forks.get(number, ()):
            states[fork] = state.copy()
        if lane.deleted and last[id] == number:
            del states[id]
    return {lane.id: Snapshot(states[lane.id]) for lane in history.lanes if not lane.deleted}


def _hold(tree: Tree) -> Hold:
    if tree == "absent":
        return ABSENT
    status, origin, error, basis = tree
    error = error and _error_class(error[0])(error[1])
    return Hold(Status(status), origin, error, basis and Outcome(tuples(basis)))


@lru_cache(maxsize=256)
def _error_class(name: str) -> type[RecordedError]:
    return type(name, (RecordedError,), {})


def _run_log(tree: Tree, objects: ObjectReader) -> RunLog:
    seconds, printed, attempts, notes, background = tree
    return RunLog(seconds, printed, attempts, objects.decode(notes), background)
