import pytest

HELPER = "def rounded(amount):\n    return round(amount, digits)"
FORMULA = "@wb.formula\ndef {name}(total):\n    {body}"


def test_changing_a_helper_or_a_global_recomputes_the_formula_and_its_dependents(ledger):
    ledger.run("digits = -1")
    ledger.run(HELPER, cell="helper")
    ledger.run(
        "wb.formula('quote', lambda total: rounded(total)); wb.formula('twice', lambda quote: 2 * quote)"
    )
    ledger.run("seen = []; wb.subscribe(seen.extend)")
    ledger.run("digits = -2")
    assert ledger.value("seen, wb['twice']") == (["quote", "twice"], 1000)
    ledger.run(HELPER + " + 1", cell="helper")
    assert ledger.value("wb.last_run.invoked, wb['twice']") == (["quote", "twice"], 1002)
    assert ledger.run("digits = 0; print(wb['quote'])").stdout == "516.0\n"


def test_a_comment_is_no_change(ledger):
    assert ledger.run(FORMULA.format(name="f", body="print('ran')"), cell="f").stdout == "ran\n"
    head = ledger.value("wb.head")
    assert ledger.run(FORMULA.format(name="f", body="# why\n    print('ran')"), cell="f").stdout == ""
    assert ledger.value("wb.head") == head


def test_a_log_that_a_formula_keeps_is_no_edit(ledger):
    ledger.run("log = []; wb.formula('f', lambda total: log.append(total))")
    ledger.run("wb['hours'] = 20")
    ledger.run("pass")
    assert ledger.value("log") == [515, 1030]


def test_a_class_that_is_defined_again_keeps_triggering_its_consumers(kernel):
    price = "from pydantic import BaseModel\nclass Price(BaseModel):\n    value: float"
    kernel.run(price, cell="class")
    kernel.run("""
        from reactifact_nb import *
        wb = Workbench()
        wb.input("price", Price(value=8))
        @produce(float)
        async def gross(context, effects):
            effects.upsert(context.latest(Price).data.value * 1.25, id="gross")
        wb.add(create_agent("vat", [Consume(Price)], [gross]))
    """)
    kernel.run(price, cell="class")
    kernel.run("wb['price'] = Price(value=16)")
    assert kernel.value("wb['gross']") == 20


def test_a_changed_table_file_is_taken_in_after_the_next_cell(ledger, tmp_path):
    (tmp_path / "prices.csv").write_text("item,price\na,1\n")
    ledger.run("wb.table('prices', 'prices.csv'); wb.formula('sum', lambda prices: prices.price.sum())")
    (tmp_path / "prices.csv").write_text("item,price\na,1\nb,20\n")
    ledger.run("pass")
    assert ledger.value("wb['sum']") == 21


def test_renaming_a_formula_in_its_cell_leaves_no_ghost(ledger):
    ledger.run("vat = wb.branch('vat')")
    ledger.run(FORMULA.format(name="gros", body="return total"), cell="f")
    reply = ledger.run(FORMULA.format(name="gross", body="return total"), cell="f")
    assert "Removed 'gros'" in reply.stdout
    assert ledger.value("['gros' in wb, 'gros' in vat, vat['gross']]") == [False, False, 515]


def test_a_rename_names_the_scenarios_whose_override_no_longer_applies(ledger):
    ledger.run("wb.formula('lab', lambda hours: hours)", cell="f")
    ledger.run("wb.scenario('free', lab=0); wb.branch('flat').pin('lab', 9); wb.scenario('other', tax=0)")
    reply = ledger.run("wb.formula('labor', lambda hours: hours)", cell="f")
    assert "The pin of 'lab' no longer applies in 'free', 'flat'." in reply.stderr
    assert "other" not in reply.stderr
    assert ledger.run("wb.formula('work', lambda hours: hours)", cell="f").stderr == ""


def test_deleting_an_agent_names_the_scenarios_that_override_its_output(ledger):
    ledger.run("from reactifact_nb import create_agent, produce")
    ledger.run(
        "wb.add(create_agent('a', [], [produce()(lambda effects: effects.upsert(1, id='one'))]))", cell="a"
    )
    ledger.run("wb.scenario('two', one=2)")
    assert "'one' no longer applies in 'two'" in ledger.run("pass", deleted=["a"]).stderr


def test_the_cell_that_made_the_first_workbench_leaves_no_ghost_either(kernel):
    kernel.restart()
    opening = "from reactifact_nb import Workbench\nif 'wb' not in dir(): wb = Workbench()\n"
    kernel.run(opening + "wb.formula('a', lambda: 1)", cell="first")
    kernel.run(opening + "wb.formula('b', lambda: 1)", cell="first")
    assert kernel.value("list(wb)") == ["b"]


def test_a_cell_that_fails_removes_nothing_until_it_runs_through(ledger):
    ledger.run("wb.formula('a', lambda: 1)", cell="f")
    ledger.run("wb.formula('b', lambda: 1); 1 / 0", cell="f", raises=True)
    assert ledger.value("'a' in wb, 'b' in wb") == (True, True)
    ledger.run("wb.formula('c', lambda: 1)", cell="f")
    assert ledger.value("'a' in wb, 'b' in wb") == (False, False)


def test_a_formula_that_moved_to_another_cell_stays(ledger):
    ledger.run("wb.formula('a', lambda: 1)", cell="here")
    ledger.run("wb.formula('a', lambda: 1)", cell="there")
    ledger.run("pass", cell="here")
    assert ledger.value("wb['a']") == 1


def test_an_input_outlives_its_code_only_if_it_is_edited_or_used(ledger):
    ledger.run("wb.inputs(idle=1, edited=1, used=1, elsewhere=1)", cell="inputs")
    ledger.run("wb['edited'] = 2; wb.formula('f', lambda used: used); wb.branch('b')['elsewhere'] = 2")
    ledger.run("pass", cell="inputs")
    assert ledger.value("[name in wb for name in ('idle', 'edited', 'used', 'elsewhere')]") == [0, 1, 1, 1]


@pytest.mark.parametrize("kind", ["branch", "scenario"])
def test_a_branch_whose_own_formula_goes_follows_main_again(ledger, kind):
    ledger.run(f"free = wb.{kind}('free')")
    ledger.run("free.formula('tax', lambda: 0)", cell="own")
    assert ledger.value("free['total']") == 475
    ledger.run("pass", cell="own")
    assert ledger.value("free['total']") == 515
    ledger.run("wb.formula('tax', lambda: 1)")
    assert ledger.value("free['total']") == 476


def test_deleting_a_cell_removes_its_formulas_and_undo_brings_them_back(ledger):
    ledger.run("wb.formula('a', lambda: 1); wb.formula('b', lambda a: a + 1)", cell="f")
    assert "Removed 'a', 'b'" in ledger.run("pass", deleted=["f"]).stdout
    assert ledger.value("'a' in wb, 'b' in wb") == (False, False)
    ledger.run("wb.undo()", deleted=["f"])
    assert ledger.value("wb['b']") == 2


def test_a_misspelt_parameter_is_named_by_its_cell_and_by_what_waits_for_it(ledger):
    ledger.run("wb.input('storage', 3); wb.formula('backup', lambda storage: 1)", cell="f")
    assert ledger.run("wb.formula('bill', lambda backup, optional=0: backup)").stdout == ""
    reply = ledger.run("wb.input('storage', 3); wb.formula('backup', lambda storge: 1)", cell="f")
    lack = "needs 'storge', which does not exist. Did you mean 'storage'?"
    assert reply.stdout == f"'backup' {lack}\n"
    assert ledger.value("wb.last_run['bill'].reason") == f"it {lack}"
    ledger.run("from reactifact_nb import Consume, create_agent, produce")
    reply = ledger.run("wb.add(create_agent('clerk', [Consume(id='storge')], [produce()(lambda: None)]))")
    assert reply.stdout == f"'clerk' {lack}\n"


def test_the_panel_of_a_replaced_workbench_says_so_and_takes_no_edits(ledger):
    ledger.run("""
        from reactifact_nb.views.session import Session
        sent, kept = [], [wb]
        panel = Session(wb.engine, sent.append)
        panel.receive({"id": 1, "op": "open"})
        edit = lambda: panel.receive({"id": 2, "op": "edit", "args": {"name": "hours", "text": "12"}})
    """)
    ledger.run("wb = Workbench()")
    ledger.run("edit()")
    assert "replaced" in ledger.value("sent[-1].get('error', '')")
    assert ledger.value("sent[-2]['head']['replaced'], kept[0]['hours']") == (True, 10)
    ledger.run("display(kept[0]); edit(); panel.close()")
    assert ledger.value("kept[0]['hours']") == 12


def test_a_replaced_workbench_no_longer_runs_after_cells_and_is_freed(ledger):
    ledger.run("import gc, weakref; fee = 1; wb.formula('f', lambda: print('ran', fee)); wb.watch('hours')")
    ledger.run("gc.disable(); old = weakref.ref(wb.engine); wb = Workbench()")
    assert ledger.run("fee = 2").stdout == ""
    assert ledger.run("gc.enable(); gc.collect(); print(old())").stdout == "None\n"


def test_a_widget_moved_while_a_cell_runs_commits_none_of_the_cell(ledger):
    ledger.run("""
        wb.watch("hours", "rate", "tax_rate")
        slider = wb.bind("hours", ipywidgets.IntSlider())
        seen = []
        wb.subscribe(lambda ids: seen.append((wb["hours"], wb["rate"], wb["tax_rate"])))
        from threading import Thread
        def move(value):
            thread = Thread(target=slider.set_state, args=[{"value": value}])
            thread.start(), thread.join()
    """)
    ledger.run("rate = 60.0; before = hours; move(20); after = hours; tax_rate = 0.5")
    assert ledger.value("seen, before, after, hours") == ([(20, 50, 0.08), (20, 60, 0.5)], 10, 10, 20)
    reply = ledger.run("move(30); hours += 1")
    assert "'hours' was edited while this cell ran" in reply.stderr
    assert ledger.value("hours, wb['hours'], slider.value") == (30, 30, 30)


def test_a_renamed_agent_takes_over_what_it_produced(ledger):
    cell = """
        from reactifact_nb import Consume, create_agent, produce
        twice = produce()(lambda inputs, effects: effects.upsert(2 * inputs[0].data, id="twice"))
        wb.add(create_agent("{}", [Consume(id="total")], [twice]))
    """
    ledger.run(cell.format("dubler"), cell="agent")
    ledger.run(cell.format("doubler"), cell="agent")
    ledger.run("wb['hours'] = 20")
    assert ledger.value("wb['twice'], wb.last_run.invoked[-1]") == (2060, "doubler")


@pytest.fixture
def hours(kernel):
    kernel.run("from functools import *; from reactifact_nb import *; wb = Workbench()", cell="setup")
    kernel.run("wb.input('hours', 10)", cell="inputs")


@pytest.mark.parametrize(
    ("code", "handed"),
    [
        ("def f(hours): return hours * RATE", "f"),
        ("f = lambda hours: hours * RATE", "f"),
        ("@cache\ndef f(hours): return hours * RATE", "f"),
        ("def f(fee, hours): return fee + hours * RATE", "partial(f, 0)"),
    ],
)
def test_editing_a_function_that_another_cell_hands_over_is_an_edit(kernel, hours, code, handed):
    kernel.run(code.replace("RATE", "50"), cell="code")
    kernel.run(f"wb.formula('cost', {handed})\nlong = wb.scenario('long', hours=20)", cell="declare")
    for rate in (60, 70):
        reply = kernel.run(code.replace("RATE", str(rate)) + "\nprint(wb['cost'], long['cost'])", cell="code")
        assert reply.stdout == f"{10 * rate} {20 * rate}\n"


def test_a_handed_function_moves_with_its_cell_but_not_with_its_name(kernel, hours):
    kernel.run("def f(hours): return hours * 50", cell="code")
    kernel.run("wb.formula('cost', f)", cell="declare")
    assert "Two cells define 'f'" in kernel.run("def f(hours): return -1", cell="other").stderr
    assert kernel.value("wb['cost']") == 500
    kernel.run("def f(hours): return hours * 60", cell="merged", deleted=["code"])
    assert kernel.value("wb['cost']") == 600


def test_cells_that_each_declare_a_function_of_one_name_keep_their_own(kernel, hours):
    for rate in (50, 60):
        reply = kernel.run(f"def f(hours): return hours * {rate}\nwb.formula('at{rate}', f)", cell=str(rate))
        assert not reply.stderr
    assert kernel.value("wb['at50'], wb['at60']") == (500, 600)
