"""Small models with published answers."""

import numpy as np

from reactifact_nb import Workbench


def bookstore(**options):
    """Albright and Winston's order problem. `options` go to each formula."""
    wb = Workbench()
    wb.inputs(cost=7.5, price=10.0, refund=2.5, order=200, demand=193)
    wb.formula("sold", lambda order, demand: np.minimum(order, demand), **options)

    @wb.formula(unit="$", **options)
    def profit(sold, order, cost, price, refund):
        return sold * price + (order - sold) * refund - order * cost

    return wb


def of_x(function, x=1.0, **field):
    wb = Workbench()
    wb.input("x", x, **field)
    wb.formula("y", function, consumes=["x"])
    return wb


def fingerprint(wb):
    """All that an analysis must leave alone."""
    history = wb.engine.history
    versions = {key: len(records) for key, records in history.versions.items() if records}
    return wb.head, len(history.commits), versions, dict(wb.engine.state), list(wb.branches)
