"""The table of values that shows where widgets do not."""

from __future__ import annotations

from html import escape
from itertools import islice

from ..engine.core import Engine
from ..query.public import public
from .boxes import Boxes
from .outline import Outline
from .requests import Json

MOST_ROWS = 200


def text(engine: Engine) -> str:
    return f"<Workbench {engine.lane.name!r} at commit {engine.shown_head}>"


def table(engine: Engine) -> str:
    with engine.reading():
        return table_of(engine, Outline(engine.state))


def table_of(engine: Engine, outline: Outline) -> str:
    """The caller holds the lock."""
    boxes = Boxes(engine, engine.state.get, outline, engine.state.get)
    rows = [boxes.describe(id) for id in islice(outline.places, MOST_ROWS)]
    caption = f"{engine.lane.name}, as of commit {engine.shown_head}"
    if len(outline.places) > MOST_ROWS:
        caption += f": {MOST_ROWS} of {len(outline.places):,} nodes"
    rows, caption = public((rows, caption), [engine], [row["id"] for row in rows])
    head = "".join(f"<th>{label}</th>" for label in ("name", "kind", "value", "version", "status"))
    body = "".join(map(_line, rows))
    # The classes keep MathJax from reading two prices as a formula between dollar signs.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{escape(caption)}</caption>'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    )


def _line(box: Json) -> str:
    version = "" if box["version"] is None else f"v{box['version']}"
    status = ", ".join(filter(None, (box["status"], box.get("flag"))))
    cells = (box["id"], box["kind"], box["text"], version, status)
    return "<tr>" + "".join(f'<td dir="auto">{escape(cell)}</td>' for cell in cells) + "</tr>"
