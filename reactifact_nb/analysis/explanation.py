"""Explains why an output differs between two branches or commits."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from math import isfinite
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from ..branches.forks import named
from ..engine.core import Engine
from ..engine.scratch import scratch_model
from ..errors import ArtifactError, InvalidValue, brief
from ..history.snapshots import Snapshot
from ..model.edits import existing
from ..query.past import Past
from ..query.reads import read
from ..values.formatting import is_number
from .changes import Difference, Grouping, differences
from .cone import Cone, artifacts_of, parents_of
from .evaluator import Evaluator, check_one_number, cone_of, current, evaluator_for, settable, units_of
from .point_columns import KEEP, Batch, Cells, as_list
from .progress import check_size, run
from .results import Result, require_numbers
from .sandbox import Take, WholeModel, discarded, guard_old_code, outdated_rules
from .shapley import EXACT_UP_TO, Game

if TYPE_CHECKING:
    from .canvas import Canvas

UNEXPLAINED = "(not explained)"


class Explanation(Result):
    """For each thing that differs, its `effect` and the `change` itself. It displays as a waterfall.

    >>> wb = Workbench()
    >>> wb.inputs(hours=10, rate=50)
    >>> _ = wb.formula("cost", lambda hours, rate: hours * rate, unit="$")
    >>> wb.explain("cost", wb.scenario("rush", hours=12, rate=80))
    cost goes from $500 (main) to $960 (rush). rate has the largest effect, +$330.00.
    """

    def __init__(
        self,
        output: str,
        sides: Sequence[Side],
        ends: Sequence[Any],
        table: pd.DataFrame,
        units: Mapping[str, str | None],
    ) -> None:
        self.output, self.table, self.units = output, table, units
        self.labels = (sides[0].label, sides[1].label)
        self.start, self.end = ends
        """The output here, and on the other side."""
        self.exact = "std_error" not in table
        """False if the effects were sampled. They still add up, and `std_error` says how sure each is."""

    @property
    def summary(self) -> str:
        start, end = (self._worded(self.output, value) for value in (self.start, self.end))
        notes = [f"{self.output} goes from {start} ({self.labels[0]}) to {end} ({self.labels[1]})."]
        if self.table["effect"].any():
            notes.append(
                f"{self.table.index[0]} has the largest effect, {self.signed(self.table['effect'].iloc[0])}."
            )
        else:
            notes.append("Nothing that differs has an effect on it.")
        # Where effects only add up, every sample agrees, and the error is that of rounding.
        if not self.exact and self.table["std_error"].max() > 1e-9 * self.table["effect"].abs().max():
            error = self._worded(self.output, float(f"{self.table['std_error'].max():.2g}"))
            notes.append(f"The effects are sampled, with a standard error of up to {error}.")
        return " ".join(notes)

    def signed(self, effect: float) -> str:
        """An effect in words, with its sign and unit."""
        return ("+" if effect > 0 else "") + self._worded(self.output, effect)

    def _draw(self, canvas: Canvas, output: str | None) -> None:
        from .charts import draw_waterfall

        draw_waterfall(canvas, self.table, self.output, self.labels, (self.start, self.end))


class Side(NamedTuple):
    label: str
    state: Snapshot
    copy: Engine


class Mixer:
    """Evaluates coalitions: for each difference, a column says whether a point makes that change."""

    def __init__(self, evaluator: Evaluator, changes: Sequence[Any], always: Sequence[Any]) -> None:
        self.evaluator, self.changes, self.always = evaluator, changes, always
        self.most_rows, self.vectorized = evaluator.most_rows, evaluator.vectorized

    def __call__(self, given: Sequence[Cells], no_arrays: Collection[str] = ()) -> Batch:
        pairs = zip(self.changes, given, strict=True)
        columns = [[change if made else KEEP for made in as_list(cells)] for change, cells in pairs]
        return self.evaluator([*columns, *([change] * len(given[0]) for change in self.always)], no_arrays)


def explain(
    engine: Engine,
    output: str,
    other: Any,
    base: Any,
    by: Grouping,
    samples: int,
    seed: int,
    executor: Any,
    allow_costly: bool,
) -> Explanation:
    if not isinstance(samples, Integral) or samples < 4:
        raise InvalidValue(f"samples= must be a whole number from 4 up, not {brief(samples)}.")
    if by not in (None, "cell", "column", "table"):
        raise InvalidValue(f'by= is "cell", "column" or "table", not {brief(by)}.')
    with current(engine):
        sides = [_side(engine, place, allow_costly) for place in (engine if base is None else base, other)]
    with discarded(sides[0].copy), discarded(sides[1].copy):
        ends = [_end(side, output) for side in sides]
        try:
            table = _effects(sides, output, ends, samples, seed, executor, by)
        except _FieldsClash:
            table = _effects(sides, output, ends, samples, seed, executor, "table")
    return Explanation(output, sides, ends, table, units_of(sides[0].copy, [], [output]))


class _FieldsClash(Exception):
    """A model's fields may only be valid together, as shares that add up to 1 are."""


def _side(engine: Engine, place: Any, allow_costly: bool) -> Side:
    if isinstance(place, Integral) and not isinstance(place, bool):
        place = Past(engine, int(place))
    found = named(engine.project, place) if isinstance(place, str) else getattr(place, "engine", place)
    if getattr(found, "project", None) is not engine.project:
        raise InvalidValue(f"explain takes a branch or a commit of this workbench, not {brief(place)}.")
    if isinstance(found, Past):
        label, state, head = f"commit {found.head}", found.state, found.commit
    else:
        found.ready()
        label, state, head = found.lane.name, found.state.frozen(), found.head
    return Side(
        label, state, scratch_model(engine.project, (engine.history, state, head), allow_costly=allow_costly)
    )


def _end(side: Side, output: str) -> Any:
    with side.copy.reading():
        pass
    guard_old_code(side.copy, {rule.fingerprint for rule in outdated_rules(cone_of(side.copy, [], [output]))})
    value = read(side.copy, output)
    check_one_number(side.copy, output)
    require_numbers(output, [value], {})
    if not isfinite(value):
        raise InvalidValue(f"{output!r} is {value} on {side.label}, so it has no difference to share out.")
    return value


def _effects(
    sides: Sequence[Side],
    output: str,
    ends: Sequence[Any],
    samples: int,
    seed: int,
    executor: Any,
    by: Grouping,
) -> pd.DataFrame:
    ours, theirs = sides
    found = list(differences(ours.state.get, theirs.state.get, {**ours.state, **theirs.state}, by))
    reached = _upstream(sides, output)
    helpers = [each for each in found if each.name in reached and _only_serves_new_code(sides, each, output)]
    players = [each for each in found if each.name in reached and each not in helpers]
    if len(players) > EXACT_UP_TO:
        check_size(samples * (len(players) + 1), len(players))
    game = Game(len(players), samples, seed)
    gains = [0.0]
    if players:
        mixer = _mixer(sides, players, [each for each in helpers if each.wording == "added"], output, reached)
        outcome = run(mixer, list(game.coalitions.T), 1, executor, arrays=False)
        if outcome.rows is not None:
            raise KeyboardInterrupt
        values = as_list(outcome.outputs[0])
        for row, value in enumerate(values):
            if not is_number(value) or not isfinite(value):
                if any(each.is_part for each in players):
                    raise _FieldsClash
                made = [each.label for each, on in zip(players, game.coalitions[row], strict=True) if on]
                raise ArtifactError(
                    f"The difference cannot be shared out, because {output!r} has no value with only "
                    f"{brief(made)} taken from {theirs.label}. {outcome.errors.get(row, f'It is {value!r}.')}"
                )
        gains = [float(Fraction(value) - Fraction(ends[0])) for value in values]
    effects, errors = game.effects(gains)
    rows = {each.label: (0.0, 0.0, each.wording) for each in found}
    rows |= {
        each.label: (effect, error, each.wording)
        for each, effect, error in zip(players, effects, errors, strict=True)
    }
    if rest := float(Fraction(ends[1]) - Fraction(ends[0])) - (gains[-1] - gains[0]):
        rows[UNEXPLAINED] = (rest, 0.0, "a memory, or a result that differs from run to run")
    table = pd.DataFrame(
        rows.values(), pd.Index(list(rows), name="difference"), ["effect", "std_error", "change"]
    )
    table = table.astype({"effect": float}).sort_values("effect", key=abs, ascending=False, kind="stable")
    return table.drop(columns="std_error") if game.exact else table


def _upstream(sides: Sequence[Side], output: str) -> set[str]:
    """The names that the output can depend on, in any mix of the two sides' code."""
    keys: list[Any] = artifacts_of(sides[0].copy, [output])
    seen, names = set(keys), set()
    for key in keys:
        nodes = [node for side in sides if (node := side.copy.node(key))]
        names.add(nodes[0].name)
        parents = {parent.key for node in nodes for parent in parents_of(node)}
        keys += parents - seen
        seen |= parents
    return names


def _only_serves_new_code(sides: Sequence[Side], difference: Difference, output: str) -> bool:
    """Whether one side lacks an artifact and does not miss it, so that it belongs to a changed formula."""
    if not difference.one_sided:
        return False
    having, lacking = (side.copy for side in (sides[::-1] if difference.wording == "added" else sides))
    is_collected = any(isinstance(child.key, tuple) for child in existing(having, difference.name).children)
    return not is_collected and all(
        node.key != difference.name for node in cone_of(lacking, [], [output]).nodes
    )


def _mixer(
    sides: Sequence[Side],
    players: Sequence[Difference],
    added: Sequence[Difference],
    output: str,
    reached: set[str],
) -> Mixer:
    ours, theirs = sides
    made = [*players, *added]
    labels, names = [each.label for each in made], [each.name for each in made]
    cones = [Cone(side.copy, names, artifacts_of(side.copy, [output])) for side in sides]
    evaluator: Evaluator
    if not any(isinstance(each.change, Take) for each in made) and not any(outdated_rules(cones[0])):
        evaluator = evaluator_for(ours.copy, settable(ours.copy, labels), [output])
    else:
        allow_costly = ours.copy.project.allow_costly
        for cone in () if allow_costly else cones:
            cone.refuse_costly()
        # From the state on record, since what each copy has computed since is numbered by that copy alone.
        evaluator = WholeModel(cones, labels, [output], allow_costly, (ours.state, theirs.state), reached)
    return Mixer(evaluator, [each.change for each in players], [each.change for each in added])
