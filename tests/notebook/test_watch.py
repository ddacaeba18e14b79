import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reactifact_nb import DefinitionError, Workbench
from tests.notebook.ledger import LEDGER


@pytest.fixture
def watching(ledger):
    ledger.run('wb.watch("hours", "rate", "tax_rate")')
    return ledger


def test_assigning_a_watched_variable_runs_only_its_dependents(watching):
    watching.run("tax_rate = 0.12")
    assert watching.value("wb.last_run.invoked, wb['tax'], wb['total']") == (["tax", "total"], 60, 535)
    versions = "[wb.artifact(name).version for name in ('labor_cost', 'tax', 'discount', 'total')]"
    assert watching.value(versions) == [0, 1, 0, 1]
    watching.run("hours = 11")
    assert watching.value(versions) == [1, 2, 1, 2]


def test_an_equal_value_or_an_unrelated_cell_commits_nothing(watching):
    head = watching.value("wb.head")
    watching.run("tax_rate = 0.04 * 2; other = 1")
    assert watching.value("wb.head") == head


def test_a_read_sees_the_assignments_before_it_and_the_cell_is_one_undo_step(watching):
    reply = watching.run("hours = 20\nprint(wb['labor_cost'])\nrate = 10.0\nwb['discount_rate'] = 0")
    assert reply.stdout == "1000.0\n"
    assert watching.run("wb.undo(); print(hours, rate, wb['total'])").stdout == "10 50.0 515.0\n"
    watching.run("wb.redo()")
    assert watching.value("hours, rate, wb['total']") == (20, 10, 216)


@pytest.mark.parametrize("start", ["import asyncio; await asyncio.sleep(0)", "%%capture"])
def test_a_cell_that_awaits_or_runs_under_a_magic_is_one_step_too(watching, start):
    watching.run(f"{start}\nhours = 20\nwb['total']\nrate = 10.0")
    assert watching.value("wb['labor_cost']") == 200
    watching.run("wb.undo()")
    assert watching.value("hours, rate") == (10, 50)


def test_variables_assigned_together_recompute_once(watching):
    watching.run("hours, rate, tax_rate = 1, 2.0, 0.5")
    assert watching.value("wb.artifact('total').version") == 1


def test_edits_from_elsewhere_reach_the_variable(watching):
    assert watching.run("wb['hours'] = 12; print(hours)").stdout == "12\n"
    watching.run("slider = wb.bind('hours', ipywidgets.IntSlider())")
    assert watching.run("slider.value = 20; print(hours)").stdout == "20\n"
    watching.move("slider", 30)
    assert watching.value("hours") == 30


def test_a_refused_value_is_explained_and_the_cell_changes_nothing(watching):
    reply = watching.run("rate = 60.0; hours = -1")
    assert "'hours' cannot be -1" in reply.stderr
    assert watching.value("hours, rate, wb['total']") == (10, 50, 515)
    assert "'hours' cannot be 'many'" in watching.run("hours = 'many'; wb['total']", raises=True).error


def test_what_a_failing_cell_assigned_still_counts(watching):
    watching.run("hours = 20; 1 / 0", raises=True)
    assert watching.value("wb['hours']") == 20


FRAME = "pd.DataFrame({'n': [1.0, 2.0], 's': ['a', 'b'], 'k': pd.array([1, 2]), 'c': pd.Categorical([1, 2])})"


@pytest.mark.parametrize(
    ("value", "mutation"),
    [
        ("[1, [2]]", "x[1].append(3)"),
        ("{'a': 1}", "x['a'] = 2"),
        ("np.zeros(3)", "x[0] = 1"),
        ("Plan(seats=1)", "x.seats = 2"),
        ("pd.Series([1, 2])", "x[0] = 5"),
        (FRAME, "x.loc[0, 'n'] = 5"),
        (FRAME, "x.iat[0, 1] = 'z'"),
        (FRAME, "x.at[0, 'k'] = 5"),
        (FRAME, "x.loc[0, 'c'] = 2"),
        (FRAME, "x['n'] *= 2"),
        (FRAME, "x['new'] = 0"),
        (FRAME, "x.rename(columns={'n': 'm'}, inplace=True)"),
        (FRAME, "x.index.name = 'row'"),
    ],
)
def test_mutating_a_watched_value_is_an_edit_that_undo_takes_back(ledger, value, mutation):
    ledger.run(f"""
        import numpy as np, pandas as pd, pydantic
        class Plan(pydantic.BaseModel):
            seats: int
        x = {value}
        wb.watch("x")
        wb.formula("text", lambda x: repr(x))
    """)
    before = ledger.value("repr(x)")
    for _ in range(2):  # the second time, the variable holds a value that the model gave it
        ledger.run(mutation)
        assert ledger.value("wb['text']") == ledger.value("repr(x)") != before
        ledger.run("wb.undo()")
        assert ledger.value("wb['text']") == ledger.value("repr(x)") == before


def test_a_second_name_for_a_watched_list_goes_on_working(ledger):
    ledger.run("items = alias = [1]; wb.watch('items')")
    ledger.run("alias.append(2)")
    ledger.run("alias.append(3)")
    assert ledger.value("wb['items']") == [1, 2, 3]


def test_the_first_watch_takes_a_new_value_but_keeps_an_edit_over_an_old_one(ledger):
    ledger.run("wb['hours'] = 15")
    ledger.run("hours, rate = 10, 70.0; wb.watch('hours', 'rate')")
    assert ledger.value("hours, wb['hours'], wb['rate']") == (15, 15, 70)


def test_watching_again_doubles_nothing(watching):
    observers = watching.value("len(wb.engine.project.observers), wb.head")
    watching.run('wb.watch("hours", "rate", "tax_rate")')
    assert watching.value("len(wb.engine.project.observers), wb.head") == observers


def test_a_new_workbench_takes_over_the_variables(watching):
    watching.run("old = [wb]")
    watching.run(LEDGER, cell="ledger")
    watching.run("wb.watch('hours')")
    watching.run("hours, rate = 20, 1.0")
    assert watching.value("wb['total'], old[0]['total']") == (1030, 515)
    assert watching.run("old[0]['hours'] = 1; print(hours)").stdout == "20\n"


def test_a_second_workbench_beside_the_first_takes_only_what_it_watches(watching):
    watching.run("other = Workbench(); other.watch('rate')")
    watching.run("hours, rate = 20, 1.0")
    assert watching.value("wb['labor_cost'], other['rate']") == (1000, 1)


def test_a_scenario_can_watch_a_variable(ledger):
    ledger.run("rush = wb.scenario('rush'); rush.watch('hours', 'rate')")
    ledger.run("hours = 20")
    ledger.run("wb['rate'] = 10.0")
    assert ledger.value("rate, rush['labor_cost'], wb['labor_cost']") == (10, 200, 100)
    assert not ledger.run("wb.delete_branch(rush); hours = 1").stderr


def test_an_unwatched_variable_is_plain_again(watching):
    watching.run("wb.unwatch('hours'); hours = 20")
    assert watching.value("wb['hours']") == 10


def test_deleting_the_variable_or_the_input_harms_nothing(watching):
    assert not watching.run("del hours; del wb['rate']; rate = 3").stderr
    watching.run("wb.undo(); hours = 20")
    assert watching.value("rate, wb['labor_cost']") == (50, 1000)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("price = 1; wb.watch('prise')", "Did you mean 'price'?"),
        ("wb.watch(0.08)", "takes the names of variables"),
        ("wb.watch('total')", "'total' is computed"),
        ("fee = 1; wb.watch('fee'); wb.formula('f', lambda: fee)", "Add a parameter 'fee'"),
        ("fee = 1; wb.formula('f', lambda: fee); wb.watch('fee')", "Add a parameter 'fee'"),
    ],
)
def test_what_cannot_be_watched_is_refused_with_the_cure(ledger, code, message):
    assert message in ledger.run(code, raises=True).error


def test_watching_needs_a_notebook():
    with pytest.raises(DefinitionError, match="notebook"):
        Workbench().watch("hours")


def test_restart_and_run_all_brings_back_edits_scenarios_and_history(kernel):
    def run_all():
        kernel.run(LEDGER.replace("Workbench()", "Workbench('plan.rfx')"), cell="ledger")
        kernel.run("fee = 5; wb.watch('fee', 'tax_rate')", cell="watch")
        kernel.run("rush = wb.scenario('rush', rate=80.0); slider = wb.widget('hours')", cell="views")

    state = "fee, tax_rate, slider.value, wb['total'], rush['labor_cost']"
    run_all()
    kernel.run("fee, tax_rate = 7, 0.12")
    kernel.move("slider", 20)
    for start_over in (lambda: None, kernel.restart):
        start_over()
        run_all()
        assert kernel.value(state) == (7, 0.12, 20, 1070, 1600)
    kernel.run("wb.undo(); wb.undo()")
    assert kernel.value(state) == (5, 0.08, 10, 515, 800)


def test_opening_the_file_again_keeps_the_variables_watched(kernel):
    opening = "from reactifact_nb import Workbench; wb = Workbench('plan.rfx')"
    kernel.run(opening, cell="open")
    kernel.run("fee = 5; wb.watch('fee')")
    kernel.run(opening, cell="open")
    kernel.run("fee = 6")
    assert kernel.value("wb['fee']") == 6


STEPS = st.tuples(st.sampled_from(["hours = {}", "wb['hours'] = {}", "move", "undo"]), st.integers(0, 3))


@settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(STEPS, max_size=8))
def test_variable_widget_and_model_agree_after_any_steps(kernel, steps):
    kernel.run("%reset -f")
    kernel.run(LEDGER + "wb.watch('hours'); box = wb.bind('hours', ipywidgets.IntText())", cell="ledger")
    values = [10]
    for step, value in steps:
        if step == "undo":
            kernel.run("wb.undo()")
            values = values[:-1] or [10]
        else:
            kernel.move("box", value) if step == "move" else kernel.run(step.format(value))
            values += [value] * (value != values[-1])
        assert kernel.value("hours, box.value, wb['labor_cost'] / 50") == (values[-1],) * 3
