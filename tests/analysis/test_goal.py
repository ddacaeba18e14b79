import math
from decimal import Decimal

import pytest
from pydantic import BaseModel, Field

from reactifact_nb import ArtifactError, Consume, InvalidValue, Workbench, create_agent, produce
from tests.analysis.models import bookstore, of_x


@pytest.mark.parametrize(
    ("function", "within", "roots"),
    [
        (lambda x: x * x - 4, (-10, 10), [-2, 2]),
        (math.sin, (-1, 30), [k * math.pi for k in range(10)]),
        (lambda x: (x - 3.3) * (x - 3.3001), (0, 100), [3.3, 3.3001]),
        (lambda x: (x - 3.3) ** 2, (0, 100), [3.3]),
        (lambda x: abs(x - 3.3), (0, 100), [3.3]),
        (lambda x: math.cbrt(x * x - 2), (0, 100), [2**0.5]),
        (lambda x: (x - 2) * (x - 5), (0, 1e12), [2, 5]),
        (lambda x: math.sqrt(x - 7.1) - 0.01, (0, 100), [7.1001]),
        (lambda x: 1e-12 * (x - 4.2), (0, 100), [4.2]),
        (lambda x: x, (0, 10), [0]),
        (lambda x: x - 123_456.5, None, [123_456.5]),
        (lambda x: max(x - 6.5, 0) + min(x - 2.5, 0), (0, 10), [2.5, 6.5]),
        (lambda x: (x - 3.3) ** 2 + 1e-6, (0, 100), []),
        (lambda x: math.exp(-x), (0, 100), []),
    ],
)
def test_all_roots_are_found(function, within, roots):
    assert of_x(function).goal_seek("y", 0, by="x", within=within).roots == pytest.approx(roots, rel=1e-7)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: -1 if x < 3.3 else 1,
        lambda x: 1 / (x - 3.3),
        lambda x: 1000 * (x - 3.3) + (-0.001 if x < 3.3 else 0.001),
        lambda x: math.sqrt(abs(x - 3.3) - 1e-4) * 0 + x - 3.3,
    ],
)
def test_a_jump_is_no_root(function):
    found = of_x(function).goal_seek("y", 0, by="x", within=(0, 10))
    assert (found.roots, found.value) == ([], None)
    assert found.jumps == [pytest.approx((3.3, 3.3), rel=1e-3)]
    assert "jumps over the target" in found.summary


def test_a_target_out_of_reach_says_what_comes_nearest():
    wb = of_x(lambda x: 2 * x, ge=0, le=10)
    found = wb.goal_seek("y", 50, by="x", within=(-100, 100))
    with pytest.raises(
        InvalidValue, match=r"y cannot reach 50 with x from 0 to 10\. The nearest is 20, at 10"
    ):
        found.apply()
    assert (wb["x"], len(found.table)) == (1, 0)


def test_an_open_bound_is_no_root():
    assert of_x(lambda x: x, gt=0, le=1).goal_seek("y", 0, by="x").roots == []


@pytest.mark.parametrize("high", [500, 10**12])
def test_whole_numbers_are_respected(high):
    wb = of_x(lambda x: (x - 7) * (2 * x - 601) * (x - 402) ** 2, 1, type=int, ge=0, le=high)
    found = wb.goal_seek("y", 0, by="x")
    assert (repr(found.roots), found.jumps) == ("[7, 402]", [(300, 301)])


def test_steps_decimals_and_fields_are_respected():
    class Plan(BaseModel):
        seats: int = Field(ge=1, le=50)

    assert of_x(lambda x: x * x, multiple_of=0.25).goal_seek("y", 1.5625, by="x").roots == [-1.25, 1.25]
    found = of_x(lambda x: x * Decimal(4), Decimal(1)).goal_seek("y", 10, by="x", within=(0, 9))
    assert repr(found.value) == "Decimal('2.5')"
    wb = of_x(lambda x: x.seats**2, Plan(seats=3))
    wb.goal_seek("y", 49, by="x.seats").apply()
    assert wb["x"] == Plan(seats=7)
    assert wb.undo()


@pytest.mark.parametrize(
    ("function", "arguments", "error", "message"),
    [
        (abs, {"target": math.nan}, InvalidValue, "finite number"),
        (abs, {"within": (1,)}, InvalidValue, "two finite numbers"),
        (abs, {"within": (-9, -5)}, InvalidValue, "accepts no value"),
        (str, {}, InvalidValue, "takes a number"),
        (lambda x: x / 0, {}, ArtifactError, "ZeroDivisionError"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(function, arguments, error, message):
    with pytest.raises(error, match=message):
        of_x(function, ge=0).goal_seek("y", **{"target": 1, "by": "x", **arguments})


def with_break_even(**options):
    wb = bookstore(**options)
    wb.goal_seek("profit", 0, by="demand", within=(0, 1000)).keep("break_even")
    return wb


@pytest.mark.parametrize("options", [{}, {"thread": True}, {"lazy": True}], ids=str)
def test_a_kept_goal_follows_edits_scenarios_and_undo(options):
    wb = with_break_even(**options)
    wb.formula("margin", lambda demand, break_even: demand - break_even)
    assert wb["break_even"] == pytest.approx(400 / 3)
    wb["cost"] = 7
    assert (wb["break_even"], wb["margin"]) == (120, 73)
    assert wb.scenario("small", order=100)["break_even"] == 60
    assert wb.sweep({"order": [50, 100]}, "break_even").table["break_even"].tolist() == [30, 60]
    wb.undo()
    assert wb.last_run.invoked == []
    assert wb["break_even"] == pytest.approx(400 / 3)


def test_a_kept_goal_follows_changes_that_leave_the_output_as_it_is():
    wb = with_break_even()
    wb["demand"] = 250
    wb["refund"] = 0
    assert (wb["profit"], wb["break_even"]) == (500, 150)
    wb.input("waste", 0)
    wb.formula("sold", lambda order, demand, waste: min(order, demand - 10 - waste))
    assert (wb["profit"], wb["break_even"]) == (500, 160)
    wb["waste"] = 5
    assert wb["break_even"] == 165
    wb.pin("sold", 200)
    with pytest.raises(ArtifactError, match="cannot reach"):
        wb["break_even"]
    wb.unpin("sold")
    assert wb["break_even"] == 165


def test_a_kept_goal_runs_only_when_it_could_move():
    wb = with_break_even()
    wb.input("unrelated", 1)
    wb["unrelated"] = 2
    assert wb.last_run.invoked == []
    head = wb.head
    wb.goal_seek("profit", 0, by="demand", within=(0, 1000)).keep("break_even")
    assert wb.head == head
    assert {"cost", "refund"} <= {entry.id for entry in wb.why("break_even").walk()}


def test_a_kept_goal_works_through_an_agent():
    class Fee(BaseModel):
        amount: float

    @produce(Fee)
    def fee(inputs, effects):
        effects.upsert(Fee(amount=inputs[0].data * inputs[1].data), id="fee")

    wb = Workbench()
    wb.inputs(x=1, rate=2)
    wb.add(create_agent("charge", [Consume(id="x"), Consume(id="rate")], [fee]))
    wb.goal_seek("fee.amount", 12, by="x", within=(0, 20)).keep("needed")
    assert wb["needed"] == 6
    wb["rate"] = 3
    assert wb["needed"] == 4


def test_a_kept_goal_survives_reopening_and_merging(tmp_path):
    def opened():
        wb = Workbench(tmp_path / "plan.rfx")
        wb.inputs(price=10, costs=400)
        wb.formula("profit", lambda price, costs: 50 * price - costs)
        wb.goal_seek("profit", 0, by="price").keep("break_even")
        return wb

    wb = opened()
    draft = wb.branch("draft")
    draft["costs"], wb["price"] = 450, 11
    wb.merge(draft)
    assert wb["break_even"] == 9
    wb.close()
    wb = opened()
    assert wb["break_even"] == 9
    wb["costs"] = 500
    assert wb["break_even"] == 10
    wb.close()


def test_a_kept_goal_never_repeats_a_costly_run():
    wb = bookstore(costly=True)
    wb.goal_seek("profit", 0, by="demand", allow_costly=True).keep("break_even")
    with pytest.raises(ArtifactError, match="does not run through a costly task"):
        wb["break_even"]


@pytest.mark.parametrize(
    ("unit", "said"),
    [
        (None, "from 9.999998 at 1,976,332 to 10.000003 at 1,976,333"),
        ("$", "from $9.999998 at 1,976,332 to $10.000003 at 1,976,333"),
        ("%", "from 999.9998 % at 1,976,332 to 1,000.0003 % at 1,976,333"),
    ],
)
def test_a_small_jump_has_the_digits_that_show_it(unit, said):
    wb = Workbench()
    wb.input("calls", 1_000_000, type=int, ge=0)
    wb.formula("cost", lambda calls: calls / 197_633.24, unit=unit)
    assert said in wb.goal_seek("cost", 10, by="calls").summary


def test_a_near_miss_does_not_read_as_the_target():
    found = of_x(lambda x: x * x + 10.0002).goal_seek("y", 10, by="x", within=(-1, 1))
    assert "The nearest is 10.0002" in found.summary
