"""Writes the panel's graph as DOT and as Mermaid."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ...engine.core import Engine
from ...query.public import public
from ...values.formatting import clip
from ..boxes import Boxes
from ..outline import Outline
from ..requests import Json

COLOURS = {  # fill, outline
    "input": ("#e6f6f6", "#0b6e75"),
    "agent": ("#fbeffb", "#9d249f"),
    "failed": ("#fef0f1", "#b91c2c"),
    "plain": ("#ffffff", "#8791a8"),
}
TEXT, MUTED = "#1a2033", "#5a6379"

_LOOKS = {"input": "input", "memory": "input", "agent": "agent", "tool": "agent"}
_PLAIN_NAME = re.compile(r"[A-Za-z]\w{0,99}", re.ASCII)
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ufffe\uffff]")
# Mermaid reads Markdown in labels, and finds `direction LR` even between quotes.
_MERMAID_SYNTAX = re.compile(r"[^\w .,]|(?<!\d)[.,]|[.,](?!\d)|(?<![^\W_])_|_(?![^\W_])|(?<=direction) |^ ")


def graph_of(engine: Engine, outline: Outline) -> Json:
    """A branch's whole graph, as the panel is sent it but for secrets. The caller holds the lock."""
    boxes = Boxes(engine, engine.state.get, outline, engine.state.get)
    graph = {
        "nodes": [boxes.describe(id) for id in outline.places],
        "edges": outline.edges_within(outline.places),
        "groups": outline.groups_of(outline.places.values()),
    }
    return public(graph, [engine], outline.places)


def one_line(text: str) -> str:
    """Text that fits a label: short, and free of the characters that XML cannot hold."""
    return _UNPRINTABLE.sub("\ufffd", re.sub(r"\s", " ", clip(text)))


def look_of(node: Json) -> str:
    return "failed" if node["status"] == "failed" else _LOOKS.get(node["kind"], "plain")


def value_of(node: Json) -> str:
    """A node's value. Any status but fresh comes first, so that an old value never passes for new."""
    status = None if node["status"] == "fresh" else node["status"]
    return one_line(": ".join(filter(None, [status, node.get("flag"), node["text"]])))


def version_of(node: Json) -> str:
    return "" if node["version"] is None else f"v{node['version']}"


class Nesting:
    """A graph's nodes and groups, nested, under ids that every diagram language accepts."""

    def __init__(self, drawing: Json) -> None:
        self.ids = {
            node["id"]: node["id"] if _PLAIN_NAME.fullmatch(node["id"]) else f"_{at}"
            for at, node in enumerate(drawing["nodes"])
        }
        self.nodes: defaultdict[str | None, list[Json]] = defaultdict(list)
        self.groups: defaultdict[str | None, list[tuple[int, Json]]] = defaultdict(list)
        for node in drawing["nodes"]:
            self.nodes[node.get("group")].append(node)
        for at, group in enumerate(drawing["groups"]):
            self.groups[group.get("group")].append((at, group))
        self.edges = [(self.ids[edge["from"]], self.ids[edge["to"]], edge) for edge in drawing["edges"]]


def _lines_of(node: Json, values: bool) -> list[str]:
    detail = f"{value_of(node)}  {version_of(node)}".strip() if values else ""
    return [one_line(node["label"]), *filter(None, [detail])]


def to_dot(drawing: Json, values: bool) -> str:
    import graphviz

    def label(*lines: str) -> Any:
        return graphviz.nohtml(r"\n".join(graphviz.escape(line).replace("&", "&amp;") for line in lines))

    def fill(graph: graphviz.Digraph, inside: str | None) -> None:
        for node in nesting.nodes[inside]:
            background, border = COLOURS[look_of(node)]
            style = "filled" + ",rounded" * (look_of(node) == "input")
            text = label(*_lines_of(node, values))
            graph.node(nesting.ids[node["id"]], text, style=style, fillcolor=background, color=border)
        for at, group in nesting.groups[inside]:
            with graph.subgraph(name=f"cluster_{at}") as cluster:
                cluster.attr(label=label(one_line(group["label"])), style="rounded", color=MUTED)
                fill(cluster, group["id"])

    nesting = Nesting(drawing)
    font = {"fontname": "Helvetica", "fontsize": "12"}
    graph = graphviz.Digraph(
        graph_attr={"rankdir": "LR", **font},
        node_attr={"shape": "box", **font},
        edge_attr={"color": MUTED, **font},
    )
    fill(graph, None)
    for tail, head, edge in nesting.edges:
        text = label(one_line(edge["label"])) if edge.get("label") else None
        upstream = {} if edge["kind"] == "reads" else {"style": "dashed", "constraint": "false"}
        graph.edge(tail, head, text, **upstream)
    return str(graph.source)


def to_mermaid(drawing: Json, values: bool) -> str:
    def label(*lines: str) -> str:
        coded = (_MERMAID_SYNTAX.sub(lambda found: f"#{ord(found[0])};", line) for line in lines)
        return '"' + ("<br>".join(coded) or " ") + '"'

    # Ids get a prefix, because a name such as `end` or `style` is a keyword.
    def contents(inside: str | None, indent: str) -> Iterator[str]:
        for node in nesting.nodes[inside]:
            shape = "([{}])" if look_of(node) == "input" else "[{}]"
            box = shape.format(label(*_lines_of(node, values)))
            yield f"{indent}n_{nesting.ids[node['id']]}{box}:::{look_of(node)}"
        for at, group in nesting.groups[inside]:
            yield f"{indent}subgraph group{at}[{label(one_line(group['label']))}]"
            yield from contents(group["id"], indent + "  ")
            yield f"{indent}end"

    nesting = Nesting(drawing)
    lines = ["flowchart LR", *contents(None, "  ")]
    for tail, head, edge in nesting.edges:
        arrow = "-->" if edge["kind"] == "reads" else "-.->"
        text = f"|{label(one_line(edge['label']))}|" if edge.get("label") else ""
        lines.append(f"  n_{tail} {arrow}{text} n_{head}")
    for look in dict.fromkeys(map(look_of, drawing["nodes"])):
        lines.append(f"  classDef {look} fill:{COLOURS[look][0]},stroke:{COLOURS[look][1]},color:{TEXT}")
    return "\n".join(lines) + "\n"
