"""What the exported file holds. What it shows is tested in tests/browser/."""

import asyncio
import gzip
import re
import subprocess
import sys
from base64 import b64decode

import pytest
from pydantic import SecretStr

from reactifact_nb import InvalidValue, Workbench
from tests.sharing.samples import LEDGER, SCENARIOS, built


def everything_in(path):
    page = path.read_text("utf-8")
    return page + gzip.decompress(b64decode(re.search('id="recording">(.*?)<', page)[1])).decode()


def test_code_and_its_output_are_left_out_unless_asked_for(tmp_path):
    wb = Workbench()
    wb.input("password", SecretStr("hunter2"))

    @wb.formula
    def price():
        key = "sk-in-the-source"
        print("sk-" + "printed")
        return len(key)

    assert not re.search("sk-in-the|sk-printed|hunter2", everything_in(wb.export_html(tmp_path / "a.html")))
    whole = everything_in(wb.export_html(tmp_path / "a.html", code=True))
    assert "sk-in-the-source" in whole
    assert "sk-printed" in whole
    assert "hunter2" not in whole


def test_exporting_leaves_the_model_as_it_was(tmp_path):
    wb = built(LEDGER, SCENARIOS)
    head, observers = wb.head, wb.engine.project.observers
    wb.export_html(tmp_path / "a.html")
    assert (wb.head, wb.engine.project.observers) == (head, observers)
    assert [path.name for path in tmp_path.iterdir()] == ["a.html"]


def test_runs_under_way_are_waited_for(tmp_path):
    wb = Workbench()
    wb.input("n", 1)

    @wb.formula
    async def slow(n):
        await asyncio.sleep(0.05)
        return f"result {n}"

    wb.scenario("other", n=2)
    contents = everything_in(wb.export_html(tmp_path / "a.html"))
    assert "result 1" in contents
    assert "result 2" in contents


def test_a_long_history_of_a_wide_model_stays_small(tmp_path):
    wb = Workbench()
    wb.inputs(**{f"n{at}": at for at in range(200)})
    for value in range(150):
        wb["n0"] = value
    assert wb.export_html(tmp_path / "a.html").stat().st_size < 1_500_000


def test_a_wrong_path_is_refused_and_nothing_is_replaced(tmp_path):
    notebook = tmp_path / "plan.ipynb"
    notebook.write_text("{}")
    with pytest.raises(InvalidValue, match=r"must end in \.html"):
        Workbench().export_html(notebook)
    assert notebook.read_text() == "{}"
    with pytest.raises(InvalidValue, match="no folder"):
        Workbench().export_html(tmp_path / "missing" / "plan.html")


def test_a_script_exports_without_jupyter_and_keeps_its_streams(tmp_path):
    script = """
import sys
from reactifact_nb import Workbench

streams = sys.stdout, sys.stderr
wb = Workbench()
wb.input("hours", 10)
wb.formula("days", lambda hours: print("ran") or hours / 8)
wb["hours"] = 12
wb.export_html("plan.html"), wb.to_dot(), wb.to_mermaid(), wb.to_svg()
print([name for name in ("IPython", "ipywidgets", "anywidget", "traitlets") if name in sys.modules])
print((sys.stdout, sys.stderr) == streams, repr(wb.last_run["days"].printed))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout.splitlines(), done.stderr) == (["ran", "ran", "[]", "True 'ran\\n'"], "")
    assert "1.5" in everything_in(tmp_path / "plan.html")
