import asyncio
import time
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pydantic import BaseModel, Field, model_validator

from reactifact_nb import (
    Consume,
    DefinitionError,
    InvalidValue,
    UnknownArtifact,
    Workbench,
    create_agent,
    produce,
)
from reactifact_nb.analysis import pipeline
from tests.analysis.models import bookstore, fingerprint, of_x


@pytest.fixture(params=["plain", "retries", "sandboxed"])
def options(request, monkeypatch):
    if request.param == "sandboxed":
        monkeypatch.setattr(pipeline, "runs_directly", lambda engine, node: False)
    return {"retries": 1, "backoff": 0} if request.param == "retries" else {}


class Plan(BaseModel):
    seats: int = Field(ge=1)
    cap: int = 10

    @model_validator(mode="after")
    def fits(self):
        assert self.seats <= self.cap, "too many seats"
        return self


class Bill(BaseModel):
    amount: float


@produce(Bill)
async def bill(inputs, effects):
    await asyncio.sleep(0)
    effects.upsert(Bill(amount=inputs[0].data.seats * 5), id="bill")


def with_agent(**options):
    wb = Workbench()
    wb.input("plan", Plan(seats=2))
    wb.input("tax", 0.5)
    wb.add(create_agent("biller", [Consume(Plan)], [bill], **options))
    wb.formula("total", lambda bill, tax: bill.amount * (1 + tax))
    wb.wait()
    return wb


def test_a_grid_has_every_combination_and_by_default_the_last_results():
    table = bookstore().sweep({"order": [100, 200], "price": [9, 10.5], "cost": np.array([7.0])}).table
    assert table.to_dict("list") == {
        "order": [100, 100, 200, 200],
        "price": [9, 10.5, 9, 10.5],
        "cost": [7] * 4,
        "profit": [200, 350, 354.5, 644],
    }


def test_given_points_keep_their_order_and_their_integers():
    wb = Workbench()
    wb.inputs(n=1, x=1.0)
    wb.formula("kinds", lambda n, x: f"{n!r} {x!r}")
    points = pd.DataFrame({"n": [3, 1], "x": [0.5, 2.0]}, index=["p", "q"])
    assert wb.sweep(points).table["kinds"].tolist() == ["3 0.5", "1 2.0"]


def test_a_scenario_is_swept_with_its_overrides():
    cheap = bookstore().scenario("cheap", cost=5)
    assert cheap.sweep({"order": [100]}).table["profit"].tolist() == [500]


def test_a_failing_point_is_recorded_and_the_rest_go_on(options):
    wb = Workbench()
    wb.input("x", 1, le=5)
    wb.formula("inverse", lambda x: 1 / x, **options)
    wb.formula("double", lambda inverse: 2 * inverse)
    wb.formula("next", lambda x: x + 1)
    table = wb.sweep({"x": [0, 9, 2]}, ["double", "next"]).table.fillna({"double": -1, "next": -1})
    assert table[["double", "next"]].to_numpy().tolist() == [[-1, 1], [-1, -1], [1, 3]]
    assert table["error"].dropna().tolist() == [
        "'inverse' failed: ZeroDivisionError: division by zero",
        "'x' cannot be 9: it should be less than or equal to 5",
    ]


@pytest.mark.parametrize("bad", range(5))
def test_stop_iteration_fails_only_its_own_point(bad):
    result = of_x(lambda x: next(iter([x] * (x != bad)))).sweep({"x": range(5)})
    assert result.errors.index.tolist() == [bad]
    assert result.table["y"].dropna().tolist() == [x for x in range(5) if x != bad]


@pytest.mark.parametrize("vectorized", [False, True])
def test_integers_stay_exact(vectorized):
    wb = Workbench()
    wb.input("n", 1)
    wb.formula("cube", lambda n: n * n * n + 1, vectorized=vectorized)
    values = np.array([2, 3_000_000, 5, 10**7] * 20)
    assert wb.sweep({"n": values}).table["cube"].tolist() == [int(n) ** 3 + 1 for n in values]


def test_values_are_converted_as_an_edit_converts_them():
    table = of_x(repr, 1, type=int).sweep({"x": np.array([2.0, 2.5, 3.0])}).table
    assert table["y"].dropna().tolist() == ["2", "3"]
    assert of_x(lambda x: x * Decimal(3), Decimal(1)).sweep({"x": [Decimal("0.1")]}).table["y"][0] == Decimal(
        "0.3"
    )


def test_a_formula_that_mutates_its_arguments_changes_no_other_point(options):
    wb = Workbench()
    wb.inputs(x=0, items=[1])
    wb.formula("longer", lambda x, items: items.append(x) or items, **options)
    wb.formula("size", lambda longer: longer.pop() + len(longer))
    table = wb.sweep({"x": [5, 6]}, ["longer", "size"]).table
    assert (table["longer"].tolist(), table["size"].tolist(), wb["items"]) == ([[1, 5], [1, 6]], [6, 7], [1])


def test_fields_of_one_model_are_validated_together(options):
    wb = Workbench()
    wb.input("plan", Plan(seats=2))
    wb.formula("free", lambda plan: plan.cap - plan.seats, **options)
    result = wb.sweep({"plan.seats": [20], "plan.cap": [30, 15]})
    assert result.table["free"][0] == 10
    assert "too many seats" in result.errors[1]


def test_a_formula_cannot_reach_the_live_model(options):
    wb = Workbench()
    wb.inputs(x=1, other=0)
    wb.formula("y", lambda x: x if x < 2 else wb.set(other=x), **options)
    assert "BackDoorError" in wb.sweep({"x": [2]}).errors[0]
    assert wb["other"] == 0


def test_a_log_that_a_formula_keeps_is_no_edit():
    calls = []
    wb = of_x(lambda x: calls.append(x) or x)
    wb.sweep({"x": [2, 3]})
    wb.refresh()
    assert calls == [1, 2, 3]


def test_only_what_varies_runs_at_each_point():
    calls = []
    wb = Workbench()
    wb.inputs(x=1, k=2)
    wb.formula("slow", lambda k: calls.append("slow") or k, lazy=True)
    wb.formula("aside", lambda x: calls.append("aside"), lazy=True)
    wb.formula("y", lambda x, slow, offset=100: x * slow + offset)
    wb["k"] = 3
    assert wb.sweep({"x": [1, 2, 3]}, "y").table["y"].tolist() == [103, 106, 109]
    assert (calls, wb.artifact("slow").status) == (["slow"], "stale")


def test_agents_are_swept_and_leave_no_trace():
    wb = with_agent()
    before = fingerprint(wb)
    table = wb.sweep({"plan.seats": [1, 4], "tax": [0, 1]}, ["bill.amount", "total"]).table
    assert (table["bill.amount"].tolist(), table["total"].tolist()) == ([5, 5, 20, 20], [5, 10, 20, 40])
    assert fingerprint(wb) == before


def test_an_id_that_an_agent_writes_only_at_some_points_is_seen():
    wb = Workbench()
    wb.input("x", 0)
    extra = produce()(
        lambda inputs, effects: inputs[0].data and effects.upsert(Bill(amount=7), id="fee") and None
    )
    wb.add(create_agent("fees", [Consume(id="x")], [extra]))
    wb.formula("total", lambda fee=None: fee.amount if fee else 0)
    assert wb.sweep({"x": [1, 0, 2]}, "total").table["total"].tolist() == [7, 0, 7]


def test_each_point_starts_from_the_same_memory():
    wb = Workbench()
    wb.input("price", 9)
    wb.memory("seen")
    note = produce()(lambda inputs, effects: effects.remember("seen", inputs[0].data))
    wb.add(create_agent("scribe", [Consume(id="price")], [note], remembers=["seen"]))
    assert wb.sweep({"price": [1, 2, 9, 3]}, "seen").table["seen"].tolist() == [[9, 1], [9, 2], [9], [9, 3]]
    assert wb["seen"] == [9]


def test_maps_and_conditions_are_the_engines_own():
    wb = Workbench()
    wb.inputs(items=[1, 2], factor=1)
    wb.formula("scaled", lambda items, factor: items * factor, map="items")
    wb.formula("total", lambda scaled: sum(scaled), when=lambda factor: factor > 0)
    result = wb.sweep({"factor": [2, 0, 3]}, "total")
    assert result.table["total"].dropna().tolist() == [6, 9]
    assert "skipped" in result.errors[1]


def test_a_costly_run_is_not_multiplied_unless_asked_for():
    wb = with_agent(costly=True)
    with pytest.raises(DefinitionError, match=r"'biller' is costly.*allow_costly=True"):
        wb.sweep({"plan.seats": [1, 4]}, "total")
    assert wb.sweep({"tax": [0, 1]}, "total").table["total"].tolist() == [10, 20]
    assert wb.sweep({"plan.seats": [4]}, "total", allow_costly=True).table["total"].tolist() == [30]
    wb.pin("bill", Bill(amount=2))
    assert wb.sweep({"plan.seats": [4]}, "total").table["total"].tolist() == [3]


def test_a_question_is_not_run_through_unless_asked_for():
    wb = Workbench()
    wb.input("x", 1)
    ask = produce()(
        lambda inputs, effects: effects.ask(f"Big: {inputs[0].data > 5}?", type=bool, id="ok") and None
    )
    wb.add(create_agent("gate", [Consume(id="x")], [ask]))
    wb.formula("y", lambda x, ok: x * ok)
    wb.answer("ok", True)
    with pytest.raises(DefinitionError, match="human's answer"):
        wb.sweep({"x": [2, 9]}, "y")
    result = wb.sweep({"x": [2, 9, 3]}, "y", allow_costly=True)
    assert result.table["y"].dropna().tolist() == [2, 3]
    assert "waits for an answer" in result.errors[1]
    assert wb.questions == []


@pytest.mark.parametrize("last", [0, 1, 40])
def test_an_interrupt_keeps_the_points_done(options, last):
    def stubborn(x):
        if x == last:
            raise KeyboardInterrupt
        return x

    wb = Workbench()
    wb.input("x", -1)
    wb.formula("y", stubborn, **options)
    wb.formula("z", lambda y: y + 1)
    with pytest.warns(UserWarning, match=f"Interrupted after {last} of 100 points"):
        result = wb.sweep({"x": range(100)})
    assert result.table["z"].tolist() == list(range(1, last + 1))
    assert result.plot()


def test_in_a_kernel_long_work_shows_a_bar_and_interrupt_keeps_the_points(kernel):
    kernel.run("""
        import pathlib, time
        from reactifact_nb import Workbench
        wb = Workbench()
        wb.input("x", 0)
        @wb.formula
        def y(x):
            time.sleep(0.02)
            if x == 90:
                pathlib.Path("midway").touch()
            return 2 * x
    """)
    midway = Path(kernel.value("str(pathlib.Path('midway').absolute())"))
    request = kernel.start("result = wb.sweep({'x': range(10_000)})")
    while not midway.exists():
        time.sleep(0.05)
    kernel.interrupt()
    reply = kernel.wait(request)
    assert any("/10000" in shown.get("text/plain", "") for shown in reply.displays)
    values = kernel.value("result.table['y'].tolist()")
    assert 90 <= len(values) < 10_000
    assert values == list(range(0, 2 * len(values), 2))


@pytest.mark.parametrize(
    ("points", "outputs", "error", "message"),
    [
        ({"ordr": [1]}, None, UnknownArtifact, "Did you mean 'order'"),
        ({"order": [1]}, "profti", UnknownArtifact, "Did you mean 'profit'"),
        ({"order.size": [1]}, None, UnknownArtifact, "There is no 'order.size'"),
        ({"sold": [1]}, None, DefinitionError, r"computed by its formula.*\['order', 'demand'\]"),
        ({"order": 5}, None, InvalidValue, "needs a list"),
        ({"order": []}, None, InvalidValue, "no values"),
        ({}, None, InvalidValue, "takes a DataFrame"),
        ({"order": [1]}, [], InvalidValue, "nothing to compute"),
        ({"order": range(10**6), "price": range(10**6)}, None, InvalidValue, "1,000,000,000,000 points"),
        ({"order": range(10**30)}, None, InvalidValue, "the limit is 10,000,000"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(points, outputs, error, message):
    with pytest.raises(error, match=message):
        bookstore().sweep(points, outputs)


def test_a_loop_runs_to_its_end_at_each_point():
    wb = Workbench()
    wb.inputs(principal=1000, rate=0.2)

    @wb.loop(start={"debt": 0.0}, max_rounds=200)
    def financing(loop):
        loop.formula("debt", lambda principal, debt, rate: principal + debt * rate)

    result = wb.sweep({"rate": [0.5, 2, 0.2]}, "debt")
    assert result.table["debt"].dropna().tolist() == pytest.approx([2000, 1250])
    assert "without converging" in result.errors[1]
    dearer = wb.scenario("dearer", rate=0.5)
    assert wb.explain("debt", dearer).table["effect"].to_dict() == pytest.approx({"rate": 750})


@pytest.mark.parametrize("analysis", ["sweep", "explain"])
def test_an_analysis_takes_in_a_changed_variable_first(analysis):
    wb, rate = Workbench(), 2
    wb.input("hours", 10)
    wb.formula("fee", lambda: rate)
    wb.formula("cost", lambda hours, fee: hours * rate + fee)
    longer = wb.scenario("longer", hours=11)
    assert longer["cost"] == 24
    rate = 3
    if analysis == "sweep":
        assert longer.sweep({"hours": [11]}).table["cost"].tolist() == [36]
    else:
        assert wb.explain("cost", longer).table["effect"].to_dict() == {"hours": 3}
    assert (wb["cost"], longer["cost"]) == (33, 36)
