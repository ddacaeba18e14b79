"""A result that is shown as fresh is what running its code now would give."""

import decimal
import importlib
import logging
import os
import sqlite3
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal, localcontext
from textwrap import dedent

import numpy as np
import pandas as pd
import polars as pl
import pytest

from reactifact_nb import ArtifactError, Consume, Workbench, create_agent, produce


@pytest.fixture
def run(monkeypatch, tmp_path, wb):
    """Runs code as a script's own, with `wb` and a working folder that can be imported from."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    script, known = types.ModuleType("script"), set(sys.modules)
    monkeypatch.setitem(sys.modules, "script", script)
    vars(script).update(wb=wb, pd=pd, pl=pl, np=np, os=os, Workbench=Workbench)
    wb.input("x", 2)

    def run(source):
        exec(compile(dedent(source), "<script>", "exec"), vars(script))
        return script

    yield run
    for name in set(sys.modules) - known:
        if str(tmp_path) in repr(getattr(sys.modules[name], "__spec__", None)):
            del sys.modules[name]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text))
    importlib.invalidate_caches()


COSTS = "frame = pd.DataFrame({'cost': [1, 5, 9]})\n"
LINE = """
    from sklearn.linear_model import LinearRegression
    model = LinearRegression().fit([[0], [1]], [0, 1])
"""
DISPATCH = """
    from functools import singledispatch
    K = 1
    @singledispatch
    def price(x): return 0
    @price.register
    def _(x: int): return x * K
"""
FOLDER = """
import pathlib; D = pathlib.Path('d'); os.makedirs(D / 'eu'); (D / 'eu/a.csv').write_text('a\\n2')
"""
SAVE = "(D / 'eu/a.csv').write_text('a\\n10')"
CHANGES = {
    "query": (COSTS + "FLOOR = 0", "len(frame.query('cost >= @FLOOR'))", "FLOOR = 6", 3, 1),
    "query in a global": (COSTS + "FLOOR = 0; Q = 'cost > @FLOOR'", "len(frame.query(Q))", "FLOOR = 6", 3, 1),
    "eval": ("K = 1", "eval('K * 2')", "K = 5", 2, 10),
    "globals": ("K_2 = 1", "globals()[f'K_{x}']", "K_2 = 5", 1, 5),
    "environment": (
        "os.environ['RFX_RATE'] = '1'",
        "os.getenv('RFX_RATE')",
        "os.environ['RFX_RATE'] = '5'",
        "1",
        "5",
    ),
    "dispatched helper's global": (DISPATCH, "price(x)", "K = 5", 2, 10),
    "dispatched helper": (DISPATCH, "price(x)", "price.register(int, lambda x: 7)", 2, 7),
    "remembering helper": (
        "import functools; K = 1; f = functools.cache(lambda x: x * K)",
        "f(x)",
        "K = 5",
        2,
        10,
    ),
    "helper's default": ("R = {'k': 1}\ndef f(x, r=R): return x * r['k']", "f(x)", "R['k'] = 5", 2, 10),
    "named tuple's method": (
        "import typing\nclass P(typing.NamedTuple):\n a: int\n def f(s): return s.a * K\np, K = P(2), 1",
        "p.f()",
        "K = 5",
        2,
        10,
    ),
    "fitted model": (LINE, "round(model.predict([[x]])[0])", "model.fit([[0], [1]], [0, 5])", 2, 10),
    "polars frame": ("f = pl.DataFrame({'a': [1, 1]})", "f['a'].sum()", "f[0, 'a'] = 9", 2, 10),
    "object in a dict": ("d = {'f': pl.Series([2])}", "d['f'].sum()", "d['f'].append(pl.Series([8]))", 2, 10),
    "database in memory": (
        "import sqlite3; db = sqlite3.connect(':memory:'); db.execute('create table t(a)')",
        "db.execute('select count(*) from t').fetchone()[0]",
        "db.execute('insert into t values (1)')",
        0,
        1,
    ),
    "database on disk": (
        "import sqlite3; db = sqlite3.connect('t.db'); db.execute('create table t(a)')",
        "db.execute('select count(*) from t').fetchone()[0]",
        "other = sqlite3.connect('t.db'); other.execute('insert into t values (1)'); other.commit()",
        0,
        1,
    ),
    "function's attribute": ("def f(): pass\nf.k = 1", "f.k * x", "f.k = 5", 2, 10),
    "own module": ("import sys; K = 1", "sys.modules['script'].K * x", "K = 5", 2, 10),
    "method given to pandas": (
        "K = 1; pd.Series.scaled_in_a_test = lambda _, x: x * K",
        "pd.Series().scaled_in_a_test(x)",
        "K = 5",
        2,
        10,
    ),
    "file in a folder": (FOLDER, "pl.read_csv(D / 'eu' / 'a.csv')['a'][0]", SAVE, 2, 10),
    "file in a plan": (FOLDER + "plan = pl.scan_csv('d/eu/a.csv')", "plan.collect()['a'][0]", SAVE, 2, 10),
    "file of another program": (FOLDER, "int(os.popen('tail -n 1 d/eu/a.csv').read())", SAVE, 2, 10),
    "unbound widget": ("import ipywidgets; w = ipywidgets.IntSlider(2)", "w.value", "w.value = 10", 2, 10),
}


@pytest.mark.parametrize("cache", [False, True])
@pytest.mark.parametrize(("setup", "expression", "change", "before", "after"), CHANGES.values(), ids=CHANGES)
def test_a_change_to_what_a_formula_reads_runs_it_again(
    run, wb, setup, expression, change, before, after, cache
):
    run(setup)
    run(f"wb.formula('y', lambda x: {expression}, cache={cache})")
    head = wb.head
    wb.refresh()
    assert (wb["y"], wb.head) == (before, head)
    run(change)
    wb.refresh()
    assert wb["y"] == after


def test_a_formulas_own_default_is_followed(run, wb):
    run("K, R = 1, {'k': 1}\ndef f(x): return x * K\nwb.formula('y', lambda x, f=f, r=R: f(x) * r['k'])")
    for change, expected in (("K = 3", 6), ("R['k'] = 5", 30)):
        run(change)
        wb.refresh()
        assert wb["y"] == expected


def test_a_text_input_may_name_a_global(run, wb):
    run(COSTS + "LOW, HIGH = 0, 6; wb.input('rule', 'cost > @LOW')")
    run("wb.formula('y', lambda rule: len(frame.query(rule)))")
    wb["rule"] = "cost > @HIGH"
    run("HIGH = 2")
    wb.refresh()
    assert wb["y"] == 2


@pytest.mark.parametrize(
    "formula",
    [
        "import src.pricing\ndef y(x): return src.pricing.price(x)",
        "def y(x):\n import src.pricing\n return src.pricing.price(x)",
        "def y(x):\n from src import pricing\n return pricing.price(x)",
        "def y(x):\n from src.pricing import price\n return price(x)",
        "import importlib\ndef y(x): return importlib.import_module('src.pricing').price(x)",
        "import src.pricing as p\ndef y(x): return getattr(p, 'pri' + 'ce')(x)",
    ],
)
def test_an_edited_module_counts_once_it_is_loaded(run, tmp_path, formula):
    opening = f"{formula}\nwb = Workbench('plan.rfx'); wb.input('x', 2); wb.formula(y, cache=True)"
    write(tmp_path / "src/pricing.py", "def price(x): return x * 2")
    wb = run(opening).wb
    write(tmp_path / "src/pricing.py", "def price(x): return x * 30")
    importlib.reload(sys.modules["src.pricing"])
    wb.refresh()
    assert wb["y"] == 60
    wb.close()
    write(tmp_path / "src/pricing.py", "def price(x): return x * 400")
    del sys.modules["src.pricing"], sys.modules["src"]
    assert run(opening).wb["y"] == 800


@pytest.mark.parametrize("formula", ["vendor.price", "lambda x: vendor.price(x)"])
def test_installed_code_counts_by_its_content(run, wb, tmp_path, monkeypatch, formula):
    package = tmp_path / "site-packages/vendor"
    monkeypatch.syspath_prepend(package.parent)
    write(package / "__init__.py", "from . import core\ndef price(x): return core.times(x)")
    write(package / "core.py", "def times(x): return x * 2")
    declare = f"import vendor; wb.formula('y', {formula}, cache=True)"
    run(declare)
    write(package / "core.py", "def times(x): return x * 300")
    wb.refresh()
    assert wb["y"] == 4, "the old code is still the one that is loaded"
    importlib.reload(sys.modules["vendor.core"])
    run(declare)
    assert wb["y"] == 600


VAN = """
    import dataclasses, pydantic
    K = 1
    {head}
        size: int
        def cost(self): return self.size * K
"""


@pytest.mark.parametrize("head", ["class Van(pydantic.BaseModel):", "@dataclasses.dataclass\n    class Van:"])
@pytest.mark.parametrize(
    "source", ["wb.input('vans', [Van(size=2)])", "wb.formula('vans', lambda: [Van(size=2)])"]
)
def test_a_method_of_a_value_is_followed(run, wb, head, source):
    run(VAN.format(head=head))
    run(source + "; wb.formula('y', lambda vans: vans[0].cost(), cache=True)")
    run("K = 5")
    wb.refresh()
    assert wb["y"] == 10
    run(VAN.format(head=head).replace("* K", "* 7"))
    wb.refresh()
    assert wb["y"] == 14


def test_a_class_that_an_edit_brings_is_followed(run, wb):
    run(VAN.format(head="class Van(pydantic.BaseModel):"))
    run("wb.input('vans', []); wb.formula('y', lambda vans: sum(van.cost() for van in vans))")
    run("wb['vans'] = [Van(size=2)]; K = 5")
    wb.refresh()
    assert wb["y"] == 10


@pytest.mark.parametrize(
    "reading",
    [
        "int(open('data/' + 'n.c' + 'sv').read().split()[1])",
        "pd.read_csv(f'data/{name}.csv')['n'].sum()",
        "pl.read_csv('data/n.csv')['n'].sum()",
        "pl.read_csv(f'data/{name}.csv')['n'].sum()",
        "pl.scan_csv('data/*.csv').collect()['n'].sum()",
        "pl.read_csv(path)['n'].sum()",
    ],
)
def test_a_file_is_followed_on_every_branch_and_through_undo_and_the_cache(run, wb, tmp_path, reading):
    write(tmp_path / "data/n.csv", "n\n1\n")
    wb.inputs(name="n", path="data/n.csv")
    run(f"wb.formula('y', lambda x, name, {'path' if '(path' in reading else ''}: x * {reading}, cache=True)")
    draft, more = wb.branch("draft"), wb.scenario("more", x=5)
    wb["x"] = 3
    assert (wb["y"], draft["y"], more["y"]) == (3, 2, 5)
    write(tmp_path / "data/n.csv", "n\n7\n")
    wb.refresh()
    assert (wb["y"], draft["y"], more["y"]) == (21, 14, 35)
    assert wb.last_run["y"].reason == "data/n.csv changed"
    wb.undo()
    assert wb["y"] == 14


def test_only_the_content_of_a_file_that_was_read_counts(run, wb, tmp_path):
    for name in "ab":
        write(tmp_path / f"{name}.csv", "n\n1\n")
    wb.input("name", "a")
    run(
        "wb.formula('y', lambda name: print(1, file=open('log.txt', 'a')) or len(pd.read_csv(f'{name}.csv')))"
    )
    wb["name"] = "b"
    head = wb.head
    write(tmp_path / "a.csv", "n\n1\n2\n")
    write(tmp_path / "b.csv", "n\n1\n")
    write(tmp_path / "log.txt", "")
    wb.refresh()
    assert wb.head == head


def test_a_file_that_appears_heals_a_failure_and_a_folder_is_followed(run, wb, tmp_path):
    run("wb.formula('y', lambda: sorted(os.listdir('in')))")
    assert wb.artifact("y").status == "failed"
    for names in (["a"], ["a", "b"]):
        write(tmp_path / "in" / names[-1], "")
        wb.refresh()
        assert wb["y"] == names


@pytest.mark.parametrize("kind", ["map", "loop", "agent", "async", "kept goal"])
def test_every_kind_of_task_follows_its_files(wb, tmp_path, kind):
    path = tmp_path / "k"
    path.write_text("1")

    def k():
        with path.open() as file:
            return int(file.readline())

    async def slowly(x):
        return x * k()

    wb.inputs(x=2, xs=[2])
    if kind == "map":
        wb.formula("each", lambda xs: xs * k() if xs else 0, map="xs")
        wb.formula("y", lambda each: sum(each))
        wb["xs"] = [2, 0]
    elif kind == "loop":
        wb.loop({"y": 0}, "again")(lambda loop: loop.formula("y", lambda x: x * k()))
    elif kind == "agent":
        work = produce()(lambda inputs, effects: effects.upsert(inputs[0].data * k(), id="y"))
        wb.add(create_agent("a", [Consume(id="x")], [work]))
    elif kind == "async":
        wb.formula("y", slowly)
    else:
        wb.formula("gap", lambda x: x - 2 * k())
        wb.goal_seek("gap", 0, by="x", within=(0, 100)).keep("y")
    assert wb["y"] == pytest.approx(2)
    path.write_text("5")
    wb.refresh()
    assert wb["y"] == pytest.approx(10)


def test_a_stored_result_does_not_outlive_its_file_and_the_past_is_not_rewritten(run, tmp_path):
    write(tmp_path / "k.txt", "1")
    opening = """
        wb = Workbench("plan.rfx")
        wb.input("x", 2)
        wb.formula("large", lambda x: np.full(10_000, x * int(open("k.txt").read())))
        wb.formula("y", lambda x: x * int(open("k.txt").read()), cache=True)
    """
    wb = run(opening).wb
    old, wb["x"] = wb.head, 3
    wb.close()
    wb = run(opening).wb
    assert (wb.last_run.invoked, wb.at(old)["large"][0]) == ([], 2)
    wb.close()
    write(tmp_path / "k.txt", "5")
    wb = run(opening).wb
    assert (wb["y"], wb.at(old)["y"]) == (15, 2)
    with pytest.raises(ArtifactError, match=r"unavailable.*k\.txt has changed"):
        wb.at(old)["large"]
    wb["x"] = 2
    assert wb["y"] == 10


@pytest.mark.parametrize("kind", ["formula", "agent", "output"])
def test_a_rerun_reaches_branches_undo_the_cache_and_the_next_kernel(tmp_path, kind):
    def opened():
        wb = Workbench(tmp_path / "plan.rfx")
        wb.inputs(x=1, other=1)
        if kind == "formula":
            wb.formula("y", lambda x: x * logging.root.level, cache=True)
        else:
            work = produce()(lambda inputs, effects: effects.upsert(inputs[0].data * logging.root.level, "y"))
            wb.add(create_agent("a", [Consume(id="x")], [work], cache=True))
        return wb

    wb, level = opened(), logging.root.level
    wb["x"] = 4
    wb["x"] = 2
    wb["x"] = 3
    branches = [wb, wb.branch("draft"), wb.scenario("same", other=2), wb.scenario("more", x=5)]
    assert [branch["y"] / level for branch in branches] == [3, 3, 3, 5]
    try:
        logging.root.level = 1  # which the workbench cannot see
        branches[2].rerun("a" if kind == "agent" else "y")
        assert [branch["y"] for branch in branches] == [3, 3, 3, 5]
        wb.undo()
        assert wb["y"] == 2
        wb.close()
        wb = opened()
        wb["x"] = 4
        assert wb["y"] == 4
    finally:
        logging.root.level = level


@pytest.mark.parametrize("change", ["K = 5", "R['k'] = 5", "open('k.txt', 'w').write('5')"])
def test_a_change_during_a_background_run_is_not_the_runs_own(run, wb, tmp_path, change):
    write(tmp_path / "k.txt", "1")
    script = run("""
        import threading
        K, R, out, begun, go = 1, {"k": 1}, {}, threading.Event(), threading.Event()
        @wb.formula(thread=True, cache=True)
        def y(x):
            out["cost"] = x * K * R["k"] * int(open("k.txt").read())
            begun.set()
            go.wait(10)
            return out["cost"]
    """)
    assert script.begun.wait(10)
    run(change)
    script.go.set()
    wb.wait()
    wb.refresh()
    assert wb["y"] == 10


def test_the_cache_tells_closures_apart(wb):
    wb.input("k", 2)
    wb.formula("times", lambda k: lambda x: x * k)
    wb.formula("y", lambda times: times(10), cache=True)
    wb.formula("both", lambda k: list(map(lambda n: lambda x: x + n, (1, k))))
    wb.formula("each", lambda both: both(10), map="both")
    wb["k"] = 3
    assert (wb["y"], wb["each"]) == (30, [11, 13])


@pytest.mark.parametrize(
    "setting", ["decimal.setcontext(decimal.Context(3))", "setattr(decimal.getcontext(), 'prec', 3)"]
)
def test_a_formulas_decimal_context_ends_with_its_run(run, wb, setting):
    with decimal.localcontext():
        run(f"import decimal; wb.formula('first', lambda x: {setting} or x)")
        wb.formula("y", lambda first: Decimal(first) / 7)
        wb.formula("digits", lambda y: len(str(y)))
        wb["x"] = 3
        assert wb["y"] == Decimal("0.4285714285714285714285714286")
        assert wb.sweep({"x": [1, 2]}, ["digits"]).table["digits"].tolist() == [30, 30]


@pytest.mark.parametrize("thread", [False, True])
def test_the_programs_decimal_precision_holds_on_every_thread(wb, thread):
    wb.input("amount", Decimal(1))
    wb.formula("share", lambda amount: amount / 7, thread=thread, debounce=0.05 * thread)
    with localcontext(prec=3):
        wb.refresh()
        assert wb["share"] == Decimal("0.143")
        with ThreadPoolExecutor() as widget:
            widget.submit(wb.set, amount=Decimal(2)).result()
        assert wb["share"] == Decimal("0.286")
    wb.refresh()
    assert wb["share"] == Decimal(2) / 7


def test_a_hidden_file_in_the_home_folder_counts_when_the_formula_opens_it(run, wb, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".rate").write_text("1")
    run("import pathlib; wb.formula('y', lambda x: x * int((pathlib.Path.home() / '.rate').read_text()))")
    (tmp_path / ".rate").write_text("5")
    wb.refresh()
    assert wb["y"] == 10


def test_a_file_that_a_helper_remembers_is_read_again_once_that_is_reset(run, wb, tmp_path):
    (tmp_path / "rate").write_text("1")
    run("""
        LOADED = {}
        def rate():
            if not LOADED:
                LOADED["rate"] = int(open("rate").read())
            return LOADED["rate"]
        wb.formula("y", lambda x: x * rate())
    """)
    (tmp_path / "rate").write_text("5")
    wb.refresh()
    wb["x"] = 3
    run("LOADED = {}")
    wb.refresh()
    assert wb["y"] == 15
    head = wb.head
    run("LOADED = {}")
    wb.refresh()
    assert wb.head == head


def test_a_formula_may_count_its_calls_on_a_function(run, wb):
    script = run("def f(x):\n f.calls += 1\n return x\nf.calls = 0\nwb.formula('y', lambda x: f(x))")
    wb["x"] = 3
    wb.refresh()
    assert script.f.calls == 2


def test_two_formulas_draw_independently_from_one_distribution(wb):
    from scipy.stats import norm

    wb.input("mean", 0)
    wb.formula("demand", lambda mean: norm(mean))
    wb.formula("a", lambda demand: demand.rvs(1000))
    wb.formula("b", lambda demand: demand.rvs(1000))
    wb["mean"] = 1
    assert abs(np.corrcoef(wb["a"], wb["b"])[0, 1]) < 0.2


def test_drawing_from_a_global_generator_is_no_edit_but_a_new_seed_is(run, wb):
    run("rng = np.random.default_rng(1); wb.formula('y', lambda x: rng.random())")
    wb["x"] = 3
    head = wb.head
    wb.refresh()
    assert wb.head == head
    run("rng = np.random.default_rng(2)")
    wb.refresh()
    assert wb["y"] == np.random.default_rng(2).random()


def test_a_logger_a_lock_and_a_connection_repeat_no_costly_run(tmp_path):
    def opened():
        log, lock = logging.getLogger("pricing"), threading.Lock()
        db = sqlite3.connect(tmp_path / "calls.db")
        db.execute("create table if not exists calls(x)")

        @produce()
        def quote(inputs, effects):
            with lock, db:
                log.info("asking")
                db.execute("insert into calls values (1)")
            effects.remember("seen", inputs[0].data)

        wb = Workbench(tmp_path / "plan.rfx")
        wb.input("x", 2)
        wb.memory("seen")
        wb.add(create_agent("a", [Consume(id="x")], [quote], remembers=["seen"], costly=True))
        wb.refresh()
        found = wb["seen"], db.execute("select count(*) from calls").fetchone()[0]
        wb.close()
        return found

    assert opened() == opened() == ([2], 1)


@pytest.mark.parametrize("option", ["lazy", "thread"])
def test_reading_an_agents_first_output_waits_for_what_it_consumes(wb, option):
    pause = threading.Event()
    wb.formula("base", lambda: pause.wait(0.05) or 100, **{option: True})
    work = produce()(lambda inputs, effects: effects.upsert(inputs[0].data / 10, id="fee"))
    wb.add(create_agent("a", [Consume(id="base")], [work]))
    assert wb["fee"] == 10


@pytest.mark.parametrize(
    "make",
    [
        "pl.DataFrame({'a': np.full(125_000, x)})",
        "__import__('scipy.sparse').sparse.eye(125_000) * x",
        "pd.DataFrame({'a': [bytes([x]) * 10_000 for _ in range(100)]})",
    ],
)
def test_the_budget_sizes_objects_of_other_libraries(run, make):
    wb = run(
        f"wb = Workbench(memory_budget=5_000_000); wb.input('x', 0); wb.formula('y', lambda x: {make})"
    ).wb
    first = wb.head
    for x in range(1, 20):
        wb["x"] = x
    kept = [wb.at(commit).artifact("y").data is not None for commit in range(first, wb.head)]
    assert 1 <= sum(kept) <= 5
