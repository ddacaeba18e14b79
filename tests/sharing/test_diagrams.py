"""DOT is read back by Graphviz itself. Mermaid needs a browser, so it is in tests/browser/."""

from itertools import pairwise
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pygraphviz import AGraph

from reactifact_nb import InvalidValue, Workbench
from reactifact_nb.views.export.diagrams import one_line
from tests.sharing.samples import HOSTILE_TEXTS, LEDGER, WORKFLOW, built, chain_of

SYNTAX = ["\\", '"', "<", ">", "&amp;", "\\N", "\\n", ":", "--", "{", "\n", "\x00", "node", "_0", "b"]
texts = st.text(min_size=1) | st.lists(st.sampled_from(SYNTAX), min_size=1, max_size=5).map("".join)


def drawn(dot):
    """The lines of text in each node that Graphviz draws, and its edges by position."""
    graph = AGraph(string=dot)
    picture = ElementTree.fromstring(graph.draw(format="svg", prog="dot"))
    boxes = {box.findtext("{*}title"): box for box in picture.findall(".//{*}g[@class='node']")}
    ids = graph.nodes()
    labels = [[line.text.replace("\xa0", " ") for line in boxes[id].findall("{*}text")] for id in ids]
    return labels, [(ids.index(tail), ids.index(head)) for tail, head in graph.edges()]


def texts_in(svg):
    return [element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(texts.filter(str.strip), min_size=2, max_size=4, unique=True))
@example(HOSTILE_TEXTS)
@example(["<b>", "graph", "a:b", "_0"])
def test_any_name_reaches_the_reader_as_it_is(names):
    wb = chain_of(names)
    labels, edges = drawn(wb.to_dot(values=False))
    assert labels == [[one_line(name)] for name in names]
    assert edges == list(pairwise(range(len(names))))
    shown = texts_in(wb.to_svg())
    assert all(any(text.startswith(one_line(name)[:39]) for text in filter(None, shown)) for name in names)


def test_diagrams_show_values_and_versions():
    wb = built(LEDGER)
    wb["tax_rate"] = 0.12
    assert ["total", "$535.00  v1"] in drawn(wb.to_dot())[0]
    assert texts_in(wb.to_svg())[-3:] == ["total", "v1", "$535.00"]
    assert "535" in wb.to_mermaid()
    assert "535" not in wb.to_dot(values=False) + wb.to_mermaid(values=False)


def test_an_old_value_never_passes_for_new():
    wb = Workbench()
    wb.input("n", 1)
    wb.formula("inverse", lambda n: 1 / n)
    wb.formula("twice", lambda inverse: inverse * 2)
    wb.formula("later", lambda n: n + 6, lazy=True)
    assert wb["later"] == 7
    wb["n"] = 0
    values = [lines[1] for lines in drawn(wb.to_dot())[0][1:]]
    assert [value.split(":")[0] for value in values] == ["failed", "blocked", "stale"]
    assert {"blocked: by inverse", "stale: 7"} <= set(texts_in(wb.to_svg()))


def test_groups_links_and_back_edges_are_drawn():
    wb = built(WORKFLOW)
    graph = AGraph(string=wb.to_dot())
    assert {group.graph_attr["label"] for group in graph.subgraphs()} == {"eu", "financing"}
    assert graph.get_edge("gross", "price").attr["label"] == "based_on"
    assert graph.get_edge("debt", "interest").attr["style"] == "dashed"
    assert {"eu", "financing", "based_on"} <= set(texts_in(wb.to_svg()))


def test_an_empty_workbench_has_an_empty_picture():
    assert texts_in(Workbench().to_svg()) == []


def test_a_model_too_large_to_picture_still_has_its_whole_source():
    wb = chain_of([f"n{at}" for at in range(3_000)])
    assert AGraph(string=wb.to_dot()).number_of_edges() == 2_999
    with pytest.raises(InvalidValue, match="too large for one picture"):
        wb.to_svg()


def test_a_tangle_that_would_keep_graphviz_busy_is_refused():
    wb = chain_of([f"n{at}" for at in range(400)])
    for at in range(2, 400):
        wb.formula(f"n{at}", lambda near, far: 0, consumes=[f"n{at - 1}", f"n{at // 2}"])
    with pytest.raises(InvalidValue, match=r"span [\d,]+ columns"):
        wb.to_svg()
