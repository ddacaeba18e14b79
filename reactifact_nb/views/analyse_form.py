"""The Analyse view's form, and the analysis that it stands for."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from ..analysis.analyses import Analyses
from ..engine.core import Engine
from ..errors import InvalidValue
from ..model.part_fields import unit_of
from ..values.formatting import as_decimal
from . import typed_numbers as numbers
from .analyse_choices import MOST_CHOICES
from .requests import Json
from .session import Session

MOST_STEPS = 1_000


class Row(BaseModel):
    """An input as the form has it.

    In a sweep, `middle` is the number of steps. In a simulation, a column has percentages of what it is now.
    """

    name: str
    low: str = ""
    middle: str = ""
    high: str = ""


class Form(BaseModel):
    kind: Literal["sweep", "tornado", "goal", "simulate", "explain"]
    output: str
    rows: Annotated[list[Row], Field(max_length=MOST_CHOICES)] = []
    target: str = ""
    side: Literal["above", "below"] = "above"
    draws: str = "10000"
    other: str | int = "main"
    spread: str = ""
    each: bool = False
    """Whether each cell of an uncertain column is drawn by itself."""
    costly: bool = False


def _number(label: str, text: str, unit: str | None, like: type = int) -> Any:
    try:
        return numbers.parse(text, unit, like)
    except InvalidValue as error:
        raise InvalidValue(f"{label}: {error if text.strip() else 'a number is missing.'}") from None


def _target(engine: Engine, form: Form) -> Any:
    return _number(form.output, form.target, unit_of(engine.state.get, form.output))


def _spread(text: str) -> Any:
    spread = _number("Spread", text.strip().removeprefix("±"), "%", float) if text.strip() else None
    if spread is not None and not 0 < spread <= 1:
        raise InvalidValue("The spread must be over 0 % and at most 100 %.")
    return spread


def _count(label: str, text: str, least: int, most: int) -> int:
    count = numbers.parse(text or "0", None, int)
    if not isinstance(count, int) or not least <= count <= most:
        raise InvalidValue(f"{label} must be a whole number from {least} to {most:,}.")
    return count


def analysis_of(session: Session, form: Form) -> Callable[[], Any]:
    """Parse a form, so that a slip is refused at once."""
    from ..analysis.domains import domain_of, finite_numbers, shared_domain
    from ..analysis.evaluator import check_settable
    from ..analysis.progress import MAX_POINTS

    analyses, engine, output = Analyses(session.engine), session.engine, form.output
    options: dict[str, Any] = {"allow_costly": form.costly}

    def parsed(row: Row, *texts: str) -> list[Any]:
        target = check_settable(engine, row.name)
        is_share = target.several and form.kind == "simulate"
        unit, like = ("%", float) if is_share else (target.unit, type(shared_domain(target).current))
        given = [_number(row.name, text, unit, like) for text in texts]
        return finite_numbers(given, (len(texts),), f"{row.name!r} needs finite numbers")

    def steps(row: Row) -> list[Any]:
        low, high = map(as_decimal, parsed(row, row.low, row.high))
        domain, count = domain_of(engine, row.name), _count("Steps", row.middle, 2, MOST_STEPS)
        values = (domain.nearest(float(low + (high - low) * at / (count - 1))) for at in range(count))
        whole = isinstance(domain.current, int)
        return list(dict.fromkeys(int(value) if whole and value == int(value) else value for value in values))

    def ends(row: Row) -> tuple[Any, ...] | None:
        """None while the form has its own suggestion, which for an input at 0 is no range at all."""
        if not (row.low + row.high).strip():
            return None
        given = tuple(parsed(row, row.low, row.high))
        is_suggested = not form.spread.strip() and given == domain_of(engine, row.name).default_range()
        return None if is_suggested and not check_settable(engine, row.name).several else given

    if form.kind == "explain":
        return partial(analyses.explain, output, form.other, **options)
    if not form.rows:
        raise InvalidValue("Choose at least one input.")
    if form.kind == "sweep":
        return partial(analyses.sweep, {row.name: steps(row) for row in form.rows}, [output], **options)
    if form.kind == "tornado":
        ranges = {row.name: ends(row) for row in form.rows}
        return partial(analyses.tornado, output, ranges, spread=_spread(form.spread), **options)
    if form.kind == "goal":
        row = form.rows[0]
        within = parsed(row, row.low, row.high) if (row.low + row.high).strip() else None
        return partial(analyses.goal_seek, output, _target(engine, form), row.name, within, **options)
    uncertain = {row.name: parsed(row, row.low, row.middle, row.high) for row in form.rows}
    columns = [address for address in uncertain if check_settable(engine, address).several]
    options |= {"relative": columns, "each": columns if form.each else False}
    return partial(
        analyses.simulate, uncertain, [output], _count("Draws", form.draws, 1, MAX_POINTS), 1, **options
    )


def threshold_of(engine: Engine, form: Form) -> Json:
    """The keywords for a simulation's chance, if the form asks for one."""
    if form.kind != "simulate" or not form.target.strip():
        return {}
    return {form.side: _target(engine, form)}
