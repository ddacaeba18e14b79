"""What a cell changes is in the model by the time that anything reads it."""

import time

import pytest

FIT = "model.fit([[0], [1]], [0, {}])"


@pytest.fixture
def model(kernel):
    kernel.run("from reactifact_nb import *; import pandas as pd; wb = Workbench(); wb.input('x', 2)")
    return kernel


def test_a_watched_variable_in_a_query_is_refused(model):
    model.run("FLOOR = 1; wb.watch('FLOOR'); cost = 1; wb.watch('cost'); frame = pd.DataFrame({'cost': [1]})")
    refused = model.run("wb.formula('y', lambda: len(frame.query('cost >= @FLOOR')))", raises=True)
    assert "Add a parameter 'FLOOR'" in refused.error
    model.run("wb.formula('y', lambda FLOOR: len(frame.query('cost >= @FLOOR')) + frame.eval('cost').sum())")
    assert model.value("wb.sweep({'FLOOR': [1, 2]}, ['y']).table['y'].tolist()") == [2, 1]


def test_an_object_is_looked_at_when_a_statement_can_reach_it(model):
    model.run("from sklearn.linear_model import LinearRegression; model = LinearRegression()")
    model.run(FIT.format(1) + f"; by_name = {{'m': model}}\ndef train(k): {FIT.format('k')}")
    model.run("wb.formula('y', lambda x: round(model.predict([[x]])[0]))")
    for cell, expected in ((FIT.format(2), 4), ("train(3)", 6), ("by_name['m'].coef_[0] = 4", 8)):
        model.run(cell)
        assert model.value("wb.artifact('y').data") == expected
    assert model.run("for k in (5, 6): train(k); print(wb['y'])").stdout == "10\n12\n"
    head = model.value("wb.head")
    model.run("model.coef_")
    assert model.value("wb.head") == head


def test_using_a_connection_runs_its_readers_again_unless_they_are_costly(model, tmp_path):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/remote.py").write_text(
        "import threading\nclass Client:\n def __init__(self): self.lock, self.rate = threading.Lock(), 1"
    )
    model.run("import sys; sys.path.append('site-packages'); import remote; client = remote.Client()")
    declare = """
        def y(x): return print('ran') or x * client.rate
        wb.formula(y, cache=True)
        wb.formula('paid', lambda x: x * client.rate, costly=True)
    """
    assert model.run(declare).stdout == "ran\n"
    model.run("wb['x'] = 3")
    model.run("client.rate = 5")
    assert model.value("wb['y'], wb['paid']") == (15, 3)
    model.run("wb.undo()")
    assert model.value("wb['y']") == 10


def test_a_cell_reads_a_file_as_it_is_now(model, tmp_path):
    (tmp_path / "a.csv").write_text("item,n\na,1\n")
    model.run("wb.table('t', 'a.csv'); wb.formula('y', lambda t: t.n.sum())")
    model.run("wb.formula('z', lambda: pd.read_csv('a.csv').n.sum())")
    (tmp_path / "a.csv").write_text("item,n\na,2\n")
    assert model.run("print(wb['y'], wb['z'])").stdout == "2 2\n"
    rewrite = """
        for n in (3, 4):
            pd.DataFrame({"item": ["a"], "n": [n]}).to_csv("a.csv", index=False)
            print(wb["y"], wb["z"])
    """
    assert model.run(rewrite).stdout == "3 3\n4 4\n"


def test_what_shows_the_model_follows_a_saved_file_with_no_cell(model, tmp_path):
    (tmp_path / "a.csv").write_text("item,n\na,1\n")
    model.run("""
        wb.table('t', 'a.csv'); wb.formula('y', lambda t: t.n.sum())
        from pathlib import Path
        wb.subscribe(lambda ids: Path('seen').write_text(str(wb['y'])))
    """)
    (tmp_path / "a.csv").write_text("item,n\na,21\n")
    seen, deadline = tmp_path / "seen", time.monotonic() + 30
    while not (seen.exists() and seen.read_text()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert seen.read_text() == "21"


def test_a_live_output_takes_an_input_that_is_declared_later_and_follows_its_file(model, tmp_path):
    (tmp_path / "k.txt").write_text("1")
    model.run("import ipywidgets; box = ipywidgets.Output()")
    model.run("wb.live(lambda x, vat=1: x * vat * int(open('k.txt').read()), into=box)")
    shown = "box.outputs[0]['data']['text/plain']"
    model.run("wb.input('vat', 3)")
    assert model.value(shown) == "6"
    model.run("with open('k.txt', 'w') as file: file.write('5')")
    assert model.value(shown) == "30"
    model.run("del wb['vat']")
    assert model.value(shown) == "10"


def test_a_helper_that_is_a_default_follows_its_cell(model):
    model.run("def price(x): return x * 2", cell="helper")
    model.run("wb.formula('y', lambda x, price=price: price(x))")
    for rate in (3, 4):
        model.run(f"def price(x): return x * {rate}", cell="helper")
        assert model.value("wb['y']") == 2 * rate


@pytest.mark.parametrize(
    ("code", "use"),
    [
        ("@produce()\ndef f(effects): effects.upsert(RATE, id='a.y')", "wb.add(create_agent('a', [], [f]))"),
        ("@submodel({}, {'y': int})\ndef f(group): group.formula('y', lambda: RATE)", "wb.place('a', f)"),
        ("class f:\n def rate(self): return RATE", "it = f(); wb.formula('a.y', lambda: it.rate())"),
    ],
)
def test_what_was_built_from_rewritten_code_is_stale_until_its_cell_runs(model, code, use):
    model.run(code.replace("RATE", "1"), cell="code")
    model.run(use, cell="use")
    model.run("# A comment is no change.\n" + code.replace("RATE", "1"), cell="code")
    assert model.value("wb['a.y']") == 1
    model.run(code.replace("RATE", "2"), cell="code")
    assert "Run the cells that use 'f' again" in model.run("wb['a.y']", raises=True).error
    model.run(use, cell="use")
    assert model.value("wb['a.y']") == 2
