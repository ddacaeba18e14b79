import pytest

from reactifact_nb import Workbench


@pytest.fixture
def wb():
    return Workbench()


@pytest.fixture
def ledger(wb):
    wb.inputs(hours=10, rate=50.0, tax_rate=0.08, discount_rate=0.05)
    wb.formula("labor_cost", lambda hours, rate: hours * rate)
    wb.formula("tax", lambda labor_cost, tax_rate: labor_cost * tax_rate)
    wb.formula("discount", lambda a, b: a * b, consumes=["labor_cost", "discount_rate"])
    wb.formula("total", lambda labor_cost, tax, discount: labor_cost + tax - discount)
    return wb
