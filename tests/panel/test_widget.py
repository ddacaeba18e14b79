import gc
import json

from ipywidgets.widgets.widget import _instances

from reactifact_nb import Workbench
from reactifact_nb.jupyter.panel_widget import mimebundle
from reactifact_nb.views.router import MOST_VIEWS, Views
from tests.panel.viewer import ledger

WIDGET = "application/vnd.jupyter.widget-view+json"


def request(view, op, **args):
    return {"view": view, "message": {"id": 1, "op": op, "args": args}}


def listeners(wb):
    project = wb.engine.project
    return len(project.observers + project.lane_observers + project.progress_observers)


def test_the_fallback_is_a_table_in_which_text_stays_text(wb):
    wb.input("<b>name</b>", "<img src=x onerror=alert(1)>")
    html = mimebundle(wb.engine)[0]["text/html"]
    assert "$515.00" in html
    assert "v0" in html
    assert "&lt;img" in html
    assert "<img" not in html
    assert "<b>" not in html


def test_twenty_panels_add_little_to_a_notebook(wb):
    panels = [wb.panel() for _ in range(20)]
    assert len(json.dumps([(panel.get_state(), panel._repr_mimebundle_()) for panel in panels])) < 200_000
    for panel in panels:
        panel.close()


def test_a_hundred_closed_panels_leave_no_widget_or_subscriber(wb):
    widgets, before = set(_instances), listeners(wb)
    for _ in range(100):
        panel = wb.panel()
        panel._handle_custom_msg(request("a", "open"), [])
        assert listeners(wb) > before
        panel.close()
    assert (set(_instances) - widgets, listeners(wb)) == (set(), before)


def test_displays_share_a_widget_that_goes_with_its_workbench():
    wb = ledger()
    (id,) = {mimebundle(wb.engine)[0][WIDGET]["model_id"] for _ in range(100)}
    _instances[id]._handle_custom_msg(request("a", "open"), [])
    _instances[id]._handle_custom_msg(request("a", "close"), [])
    del wb
    gc.collect()
    assert id not in _instances


def test_views_are_independent_and_abandoned_ones_make_room(wb):
    sent = []
    views = Views(wb.engine, lambda content, buffers: sent.append(content))
    for view in range(MOST_VIEWS + 1):
        views.receive(request(str(view), "open"))
    views.receive(request("1", "fork", name="rush", follows=True))
    assert [views.sessions[view].engine.lane.name for view in "12"] == ["rush", "main"]
    assert {"view": "0", "message": {"type": "closed"}} in sent
    views.close()


def test_only_the_bundles_are_served():
    sent, wb = [], Workbench()
    views = Views(wb.engine, lambda content, buffers: sent.append((content, buffers)))
    views.receive({"asset": "panel.js"})
    views.receive({"asset": "../errors.py"})
    assert b"rfx" in sent[0][1][0]
    assert "asset should be" in sent[1][0]["message"]["error"]
    assert sent[1][1] == []
