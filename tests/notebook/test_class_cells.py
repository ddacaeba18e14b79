"""A class is edited and all cells run again, in a real kernel."""

OPEN = "from reactifact_nb import Workbench\nwb = Workbench('fleet.rfx')"
CLASSES = """
from dataclasses import dataclass, field
from pydantic import BaseModel

@dataclass
class Depot:
    bays: int = 1
    fees: list = field(default_factory=lambda: [{fee}])
    def cost(self): return self.bays * self.fees[0] * {factor}

class Van(BaseModel):
    load: int = 1
    def cost(self): return self.load * {factor}
"""
MODEL = """
depot = Depot()
wb.watch("depot")
wb.input("vans", [Van()], type=list[Van])
wb.formula("total", lambda depot, vans: depot.cost() + sum(van.cost() for van in vans))
big = wb.scenario("big", vans=[Van(load=7)])
"""


def test_edits_and_overrides_stay_with_and_without_a_restart(kernel):
    def run_all(*cells):
        for id, cell in enumerate(cells):
            kernel.run(cell, cell=str(id))
        return kernel.value("wb['total'], big['total']")

    run_all(OPEN, CLASSES.format(fee=100, factor=1), MODEL)
    kernel.run("wb['depot'] = Depot(bays=2); wb['vans'] = [Van(load=2), Van()]; big['vans'] = [Van(load=8)]")
    assert run_all(OPEN, CLASSES.format(fee=100, factor=2), MODEL) == (406, 416)
    assert run_all(OPEN, CLASSES.format(fee=200, factor=2), MODEL) == (806, 816)
    kernel.restart()
    assert run_all(OPEN, CLASSES.format(fee=300, factor=3), MODEL) == (1809, 1824)
    kernel.run(CLASSES.format(fee=300, factor=1), cell="1")
    assert kernel.value("wb['total'], big['total'], type(depot) is Depot") == (603, 608, True)
    kernel.run("wb.close()")
