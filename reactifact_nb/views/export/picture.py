"""Draws the panel's graph as SVG, with the Graphviz that is inside pygraphviz.

Graphviz only places blank boxes. Users' text never reaches it, and it needs no fonts.
"""

from __future__ import annotations

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple
from unicodedata import east_asian_width
from xml.etree.ElementTree import Element, SubElement, tostring

from ...errors import InvalidValue
from ...values.formatting import clip
from ..requests import Json
from .diagrams import COLOURS, MUTED, TEXT, Nesting, look_of, one_line, value_of, version_of

MOST_PARTS, MOST_LENGTH = 3_000, 10_000
"""Graphviz cannot be interrupted, and nobody can read a larger picture."""

_ROUTED_LENGTH = 1_000
_EDGE = COLOURS["plain"][1]
_HEIGHT, _PADDING, _MARGIN, _LONGEST = 52, 12, 14, 40
_graphviz_lock = threading.Lock()

Point = tuple[float, float]


class Placed(NamedTuple):
    """In SVG's coordinates. `routes` are Bézier control points, by the position of the edge."""

    size: Point
    centres: dict[str, Point]
    clusters: dict[str, tuple[Point, Point]]
    routes: dict[int, list[Point]]


def to_svg(drawing: Json) -> str:
    nodes, edges = drawing["nodes"], drawing["edges"]
    length = _length_of(edges)
    if len(nodes) + len(edges) > MOST_PARTS or length > MOST_LENGTH:
        raise InvalidValue(
            f"This graph is too large for one picture: it has {len(nodes) + len(edges):,} nodes and edges "
            f"(at most {MOST_PARTS:,}), and its edges span {length:,} columns (at most {MOST_LENGTH:,}). "
            "Use to_dot() or export_html()."
        )
    nesting = Nesting(drawing)
    placed = _place(_blank_dot(nesting, routed=length <= _ROUTED_LENGTH))
    width, height = placed.size
    svg = _add(None, "svg", xmlns="http://www.w3.org/2000/svg", width=width, height=height, role="img")
    svg.attrib |= {
        "viewBox": f"0 0 {width:g} {height:g}",
        "font-family": "system-ui, Helvetica, Arial, sans-serif",
        "font-size": "13",
    }
    _add(svg, "title").text = "Dependency graph"
    arrow = _add(
        svg, "marker", id="rfx-arrow", refX=5, refY=2.5, markerWidth=5, markerHeight=5, orient="auto"
    )
    _add(arrow, "path", d="M0,0L5,2.5 0,5Z", fill=_EDGE)
    _add(svg, "rect", width=width, height=height, rx=12, fill="#f8f9fc")
    for at, group in enumerate(drawing["groups"]):
        if corners := placed.clusters.get(f"cluster_{at}"):
            _draw_group(svg, group, *corners)
    lines = _add(svg, "g", fill="none", stroke=_EDGE, stroke_width=1.4, marker_end="url(#rfx-arrow)")
    for at, route in placed.routes.items():
        _draw_edge(svg, lines, edges[at], route)
    for node in nodes:
        _draw_node(svg, node, placed.centres[nesting.ids[node["id"]]])
    return tostring(svg, encoding="unicode")


def _length_of(edges: list[Json]) -> int:
    """About how many columns the edges span in all, which is what Graphviz's time depends on."""
    readers: defaultdict[str, list[str]] = defaultdict(list)
    for edge in edges:
        if edge["kind"] == "reads":
            readers[edge["from"]].append(edge["to"])
    order = TopologicalSorter(readers)
    with suppress(CycleError):  # what is outside the cycle still gets its column
        order.prepare()
    columns: Counter[str] = Counter()
    while ready := order.get_ready():
        columns.update({id: 1 + max((columns[each] for each in readers[id]), default=0) for id in ready})
        order.done(*ready)
    return sum(abs(columns[edge["from"]] - columns[edge["to"]]) for edge in edges)


def _width_of(node: Json) -> int:
    def wide(text: str, size: int) -> float:
        ems = (
            1 if east_asian_width(c) in "WF" or c in "MWmw@%" else 0.75 if c.isupper() else 0.6 for c in text
        )
        return size * sum(ems)

    heading = wide(f"{_short(node['label'])}  {version_of(node)}", 13)
    return int(max(heading, wide(_short(value_of(node)), 15), 70) // 10 + 1) * 10 + 2 * _PADDING


def _short(text: str) -> str:
    return clip(one_line(text), _LONGEST)


def _blank_dot(nesting: Nesting, routed: bool) -> str:
    def contents(inside: str | None) -> Iterator[str]:
        for node in nesting.nodes[inside]:
            yield f'"{nesting.ids[node["id"]]}" [width={_width_of(node) / 72:.3f}]'
        for at, group in nesting.groups[inside]:
            yield from [f"subgraph cluster_{at} {{ margin=26", *contents(group["id"]), "}"]

    lines = [
        "digraph { rankdir=LR nodesep=0.25 ranksep=0.6",
        "nslimit=4 mclimit=0.5" if routed else "splines=line nslimit=1 mclimit=0.3",
        f'node [shape=box fixedsize=true label="" height={_HEIGHT / 72:.3f}] edge [arrowhead=none]',
        *contents(None),
    ]
    for at, (tail, head, edge) in enumerate(nesting.edges):
        # Links and back edges point upstream. Reversed, they keep the flow in order.
        ends = (tail, head) if edge["kind"] == "reads" else (head, tail)
        lines.append('"{}" -> "{}" [id={} minlen={}]'.format(*ends, at, 2 if edge.get("label") else 1))
    return "\n".join([*lines, "}"])


@lru_cache(maxsize=8)
def _place(dot: str) -> Placed:
    from pygraphviz import AGraph

    def points(text: str) -> list[Point]:
        numbers = [float(number) for number in text.replace(",", " ").split()]
        return [(x + _MARGIN, top - y + _MARGIN) for x, y in zip(numbers[::2], numbers[1::2], strict=True)]

    with _graphviz_lock:
        graph = AGraph(string=dot)
        graph.layout("dot")
        right, top = map(float, graph.graph_attr["bb"].split(",")[2:])
        clusters = graph.subgraphs()
        for cluster in clusters:
            clusters += cluster.subgraphs()
        boxes = {each.name: points(each.graph_attr["bb"]) for each in clusters if len(each)}
        return Placed(
            (round(right) + 2 * _MARGIN, round(top) + 2 * _MARGIN),
            {str(node): points(node.attr["pos"])[0] for node in graph.nodes()},
            {name: (corners[0], corners[1]) for name, corners in boxes.items()},
            {int(edge.attr["id"]): points(edge.attr["pos"]) for edge in graph.edges() if edge.attr["pos"]},
        )


def _add(parent: Element | None, tag: str, **attributes: Any) -> Element:
    texts = {
        name.replace("_", "-"): f"{round(value, 1):g}" if isinstance(value, float) else str(value)
        for name, value in attributes.items()
    }
    return Element(tag, texts) if parent is None else SubElement(parent, tag, texts)


def _draw_node(svg: Element, node: Json, centre: Point) -> None:
    look, width = look_of(node), _width_of(node)
    fill, stroke = COLOURS[look]
    corner = f"translate({centre[0] - width / 2:.1f} {centre[1] - _HEIGHT / 2:.1f})"
    card = _add(svg, "g", transform=corner, fill=MUTED if look == "plain" else stroke)
    box = _add(card, "rect", width=width, height=_HEIGHT, rx=18 if look == "input" else 8)
    box.attrib |= {"fill": fill, "stroke": stroke}
    if node["status"] not in ("fresh", "failed"):
        box.set("stroke-dasharray", "4 3")
    _add(card, "text", x=_PADDING, y=20).text = _short(node["label"])
    _add(card, "text", x=width - _PADDING, y=20, text_anchor="end").text = version_of(node)
    value = _add(card, "text", x=_PADDING, y=41, font_size=15)
    value.text = _short(value_of(node))
    if node["status"] == "fresh":
        value.attrib |= {"fill": TEXT, "font-weight": "600"}


def _draw_edge(svg: Element, lines: Element, edge: Json, route: list[Point]) -> None:
    start, *rest = (f"{x:.0f},{y:.0f}" for x, y in (route if edge["kind"] == "reads" else route[::-1]))
    path = _add(lines, "path", d=f"M{start}C{' '.join(rest)}")
    if edge["kind"] != "reads":
        path.set("stroke-dasharray", "5 4")
    if edge.get("label"):
        (x1, y1), (x2, y2) = route[(len(route) - 1) // 2], route[len(route) // 2]
        label = _add(svg, "text", x=(x1 + x2) / 2, y=(y1 + y2) / 2 - 5, fill=MUTED, text_anchor="middle")
        label.text = _short(edge["label"])


def _draw_group(svg: Element, group: Json, bottom_left: Point, top_right: Point) -> None:
    (x, bottom), (right, y) = bottom_left, top_right
    _add(svg, "rect", x=x, y=y, width=right - x, height=bottom - y, rx=14, fill="#eff1f6", stroke="#dde1ea")
    _add(svg, "text", x=x + _PADDING, y=y + 18, fill=TEXT).text = _short(group["label"])
