"""The Analyse view's form: what it offers, and the analysis that it stands for."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, Field

from ..analysis.analyses import Analyses
from ..engine.core import Engine
from ..errors import InvalidValue
from ..model.inputs import Input
from ..model.part_fields import unit_of
from ..values.formatting import as_decimal
from ..values.sealed import peeked
from . import typed_numbers as numbers
from .requests import Json, handler
from .session import Session

if TYPE_CHECKING:
    from ..analysis.domains import Domain

MOST_CHOICES = 200
MOST_STEPS = 1_000


class Row(BaseModel):
    """An input as the form has it. In a sweep, `middle` is the number of steps."""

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
    costly: bool = False


@handler("analyse.choices")
def choices(session: Session, output: str | None = None) -> Json:
    """The numbers that can be analysed, and the inputs that the chosen one depends on."""
    from ..analysis.domains import domain_of, numbers_in
    from ..analysis.live_goal import LiveGoal
    from ..analysis.tornado import numeric_inputs

    with session.looking():
        engine = session.engine
        nodes = map(engine.node, engine.state.artifact_names())
        computed = [node for node in nodes if node and node.rule and not isinstance(node.rule, Input)]
        computed.sort(key=lambda node: (isinstance(node.rule, LiveGoal), -node.height))
        outputs = [
            path
            for node in computed[:MOST_CHOICES]
            for path in numbers_in(node.name, 0 if node.value is None else peeked(node.value), finite=False)
        ]
        if not outputs:
            return {"outputs": [], "output": "", "unit": "", "inputs": []}
        output = output if output in outputs else outputs[0]
        paths = numeric_inputs(engine, output)[:MOST_CHOICES]
        inputs = [_described(engine, path, domain_of(engine, path)) for path in paths]
        unit = unit_of(engine.state.get, output)
        return {"outputs": outputs, "output": output, "unit": unit or "", "inputs": inputs}


def _described(engine: Engine, path: str, domain: Domain) -> Json:
    (low, high), unit = domain.default_range(), unit_of(engine.state.get, path)
    texts = {"low": low, "middle": domain.current, "high": high}
    return {"name": path, "unit": unit or ""} | {key: numbers.spell(x, unit) for key, x in texts.items()}


def _number(engine: Engine, path: str, text: str, like: type = int) -> Any:
    try:
        return numbers.parse(text, unit_of(engine.state.get, path), like)
    except InvalidValue as error:
        raise InvalidValue(f"{path}: {error if text.strip() else 'a number is missing.'}") from None


def _count(label: str, text: str, least: int, most: int) -> int:
    count = numbers.parse(text or "0", None, int)
    if not isinstance(count, int) or not least <= count <= most:
        raise InvalidValue(f"{label} must be a whole number from {least} to {most:,}.")
    return count


def analysis_of(session: Session, form: Form) -> Callable[[], Any]:
    """Parse a form, so that a slip is refused at once."""
    from ..analysis.domains import domain_of, finite_numbers
    from ..analysis.evaluator import check_settable
    from ..analysis.progress import MAX_POINTS

    analyses, engine, output = Analyses(session.engine), session.engine, form.output
    options: dict[str, Any] = {"allow_costly": form.costly}

    def parsed(row: Row, *texts: str) -> list[Any]:
        check_settable(engine, row.name)
        like = type(domain_of(engine, row.name).current)
        given = [_number(engine, row.name, text, like) for text in texts]
        return finite_numbers(given, (len(texts),), f"{row.name!r} needs finite numbers")

    def steps(row: Row) -> list[Any]:
        low, high = map(as_decimal, parsed(row, row.low, row.high))
        domain, count = domain_of(engine, row.name), _count("Steps", row.middle, 2, MOST_STEPS)
        values = (domain.nearest(float(low + (high - low) * at / (count - 1))) for at in range(count))
        whole = isinstance(domain.current, int)
        return list(dict.fromkeys(int(value) if whole and value == int(value) else value for value in values))

    def ends(row: Row) -> tuple[Any, ...] | None:
        """None while the form has its own suggestion, which for an input at 0 is no range at all."""
        given = tuple(parsed(row, row.low, row.high))
        return None if given == domain_of(engine, row.name).default_range() else given

    if form.kind == "explain":
        return partial(analyses.explain, output, form.other, **options)
    if not form.rows:
        raise InvalidValue("Choose at least one input.")
    if form.kind == "sweep":
        return partial(analyses.sweep, {row.name: steps(row) for row in form.rows}, [output], **options)
    if form.kind == "tornado":
        return partial(analyses.tornado, output, {row.name: ends(row) for row in form.rows}, **options)
    if form.kind == "goal":
        row = form.rows[0]
        within = parsed(row, row.low, row.high) if (row.low + row.high).strip() else None
        return partial(
            analyses.goal_seek, output, _number(engine, output, form.target), row.name, within, **options
        )
    uncertain = {row.name: parsed(row, row.low, row.middle, row.high) for row in form.rows}
    return partial(
        analyses.simulate, uncertain, [output], _count("Draws", form.draws, 1, MAX_POINTS), 1, **options
    )


def threshold_of(engine: Engine, form: Form) -> Json:
    """The keywords for a simulation's chance, if the form asks for one."""
    if form.kind != "simulate" or not form.target.strip():
        return {}
    return {form.side: _number(engine, form.output, form.target)}
