"""Run All gives the same model with or without a restart, and a second one commits nothing.

`RUN_ALL_SEEDS=100:400 pytest tests/notebook/test_run_all.py` plays other notebooks.
"""

import os
from random import Random
from typing import NamedTuple

import pytest

from tests.harness.sizes import size
from tests.notebook.grammar import DATACLASS, PYDANTIC, cells_of, parts_of
from tests.notebook.pages import Page

SEEDS = [*range(*map(int, os.environ.get("RUN_ALL_SEEDS", size("0:2", "0:24")).split(":"))), 476, 568]
ROUNDS = 3
BUILDING = (".append(", " += ")
"""A cell that builds on a variable edits it when it runs alone."""


def model(page):
    """All that each branch holds, in words, since a restart makes new classes."""
    return {
        (lane, each.id): repr(each.data) if each.status in ("fresh", "pinned") else each.status
        for lane, branch in page.value("wb.branches").items()
        for each in branch.context.list_artifacts()
    }


class Round(NamedTuple):
    by_hand: list[str]
    alone: str
    """A cell that is run by itself, after the edits."""
    rewritten: dict[str, str]
    untouched: set[str]
    """The inputs that no cell edits or declares anew, so that they must stay as the edits left them."""


def story(seed):
    rng = Random(seed)
    parts = parts_of(rng)
    cells, rounds = cells_of(parts, rng), []
    for _ in range(ROUNDS):
        edited = [part for part in rng.choices(parts, k=3) if part.kind.by_hand]
        by_hand = [part.fill(rng.choice(part.kind.by_hand), rng) for part in edited]
        part = rng.choice(parts)
        id, code = rng.choice(list(part.cells.items()))
        alone = rng.choice(list(cells))
        touched = [part] * (code not in (PYDANTIC, DATACLASS))
        untouched = {each.name for each in parts if each.is_left_to_people and each not in touched}
        rounds.append(Round(by_hand, alone, {id: part.fill(code, rng)}, untouched))
    return cells, rounds


def play(page, seed, start_over, runs_alone):
    """The model after each round. Without ids, a cell that runs alone is a new one, so none does."""
    cells, rounds = story(seed)
    page.write(**cells)
    models = [model(page)]
    for by_hand, alone, rewritten, untouched in rounds:
        for edit in by_hand:
            page.by_hand(edit)
        kept = model(page)
        if runs_alone:
            page.run(alone)
        if any(step in page.cells[alone] for step in BUILDING):
            kept = model(page)
        kept = {place: value for place, value in kept.items() if place[1] in untouched}
        start_over()
        page.write(**rewritten)
        models.append(model(page))
        assert {place: models[-1][place] for place in kept} == kept
        heads = page.heads
        start_over()
        assert (said := page.run_all()) == "", said
        assert (model(page), page.heads) == (models[-1], heads)
    return models


@pytest.mark.filterwarnings("ignore:The source of")
@pytest.mark.parametrize("seed", SEEDS)
def test_run_all_agrees_with_a_restart_and_a_second_one_commits_nothing(shell, tmp_path, seed):
    print(story(seed))
    stored = Page(shell, ids=seed % 2 == 0)
    stored.cells["open"] = stored.open
    restarted = play(stored, seed, shell.restart, stored.ids)

    shell.restart()
    for file in tmp_path.glob("plan.rfx*"):
        file.unlink()
    assert play(stored, seed, lambda: None, stored.ids) == restarted

    # Without a file, edits last as long as the workbench's own cell does not run.
    shell.restart()
    unsaved = Page(shell, file=False)
    unsaved.scratch(unsaved.open, "open")
    assert play(unsaved, seed, lambda: None, stored.ids) == restarted
    unsaved.cells = {"open": unsaved.open} | unsaved.cells
    unsaved.run_all()
    anew = model(unsaved)
    shell.restart()
    unsaved.run_all()
    assert model(unsaved) == anew
