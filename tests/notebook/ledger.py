"""The ledger, as the text of a cell."""

LEDGER = """
import ipywidgets
from reactifact_nb import Workbench
wb = Workbench()
wb.input("hours", 10, ge=0)
wb.inputs(rate=50.0, tax_rate=0.08, discount_rate=0.05)
wb.formula("labor_cost", lambda hours, rate: hours * rate)
wb.formula("tax", lambda labor_cost, tax_rate: labor_cost * tax_rate)
wb.formula("discount", lambda labor_cost, discount_rate: labor_cost * discount_rate)
wb.formula("total", lambda labor_cost, tax, discount: labor_cost + tax - discount);
"""
