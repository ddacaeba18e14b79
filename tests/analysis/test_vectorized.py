from typing import Annotated

import numpy as np
import pytest
from pydantic import Field

from reactifact_nb import Workbench

XS = np.linspace(-50, 50, 101)


def swept(function):
    wb = Workbench()
    wb.input("x", 1.0)
    wb.formula("y", function, vectorized=True)
    wb.formula("same", lambda x: x)
    return wb.sweep({"x": XS}, ["y", "same"])


def test_only_declared_formulas_get_arrays():
    seen = {"fast": set(), "slow": set()}
    wb = Workbench()
    wb.input("x", 1.0)
    wb.formula("fast", lambda x: seen["fast"].add(type(x)) or np.where(x > 0, x, 0.0), vectorized=True)
    wb.formula("slow", lambda fast: seen["slow"].add(np.ndim(fast)) or (1 if fast else 0))
    assert wb.sweep({"x": XS}).table["slow"].sum() == 50
    assert seen == {"fast": {float, np.ndarray}, "slow": {0}}


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x - np.mean(x),
        lambda x: np.max(x),
        lambda x: x if x > 0 else 0.0,
        lambda x: np.sum(x) + 0 * x,
    ],
)
def test_a_false_claim_is_reported_and_the_results_are_right(function):
    with pytest.warns(UserWarning, match="'y' is declared vectorized, but"):
        result = swept(function)
    assert result.table["y"].tolist() == [function(x) for x in XS.tolist()]


def test_dividing_by_zero_fails_as_it_does_in_an_edit():
    errors = swept(lambda x: 1 / x).errors.str.replace("float ", "")  # which Python 3.14 no longer says
    assert errors.to_dict() == {50: "'y' failed: ZeroDivisionError: division by zero"}


def test_annotations_hold_for_every_point():
    def y(x: float) -> Annotated[float, Field(le=47)]:
        return x

    assert swept(y).errors.index.tolist() == [98, 99, 100]


def test_changing_an_argument_in_place_changes_no_column():
    def y(x):
        x *= 2
        return x

    assert swept(y).table.to_dict("list") == {"x": list(XS), "y": list(2 * XS), "same": list(XS)}
