"""Marks the lessons' exercises. It works each answer out from the model, so there is no key to peek at."""

from difflib import get_close_matches
from math import isclose

from reactifact_nb import MergeConflict

UNANSWERED = "Not answered yet: replace the ... and run the cell again."


def _mark_names(guess, truth, verb, known):
    if guess is ...:
        return print(UNANSWERED)
    if not isinstance(guess, list | tuple | set) or not all(isinstance(name, str) for name in guess):
        return print('✗ Answer with a list of names in quotes, such as ["total"].')
    guess = set(guess)
    if unknown := sorted(guess - set(known)):
        close = get_close_matches(unknown[0], list(known), n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        return print(f"✗ The model has nothing named {unknown[0]!r}.{hint}")
    extra, missed = sorted(guess - set(truth)), len(set(truth) - guess)
    hints = [f"{name} did not {verb}." for name in extra] + [f"You missed {missed}."] * bool(missed)
    return print(f"✗ Not yet. {' '.join(hints)}" if hints else "✓ Correct.")


def check_runs(guess, model, **edit):
    """Mark a list of the formulas that an edit runs, in a new `model()`."""
    wb = model()
    wb.set(**edit)
    _mark_names(guess, wb.last_run.invoked, "run", wb)


def check_blocked(guess, model, **edit):
    """Mark a list of the formulas that an edit leaves blocked."""
    wb = model()
    wb.set(**edit)
    _mark_names(guess, [name for name in wb if wb.artifact(name).status == "blocked"], "get blocked", wb)


def check_conflicts(guess, ours, theirs):
    """Mark a list of the names that conflict when `theirs` is merged into `ours`."""
    try:
        ours.merge(theirs)
        conflicts = []
    except MergeConflict as error:
        conflicts = [conflict.id for conflict in error.conflicts]
    _mark_names(guess, conflicts, "conflict", [*ours, *theirs])


def check_value(guess, truth, hint):
    """Mark a number."""
    if guess is ...:
        return print(UNANSWERED)
    if not isinstance(guess, int | float):
        return print("✗ Answer with a number.")
    return print("✓ Correct." if isclose(guess, truth) else f"✗ Not yet. {hint}")
