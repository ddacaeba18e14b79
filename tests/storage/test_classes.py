"""Stored values of the user's own classes, which may be missing or changed after a restart."""

import sys
from types import ModuleType

import pytest

from reactifact_nb import ArtifactError, InvalidValue
from tests.storage.reopening import reopened

PLAN = """
from pydantic import BaseModel, Field
class Plan(BaseModel):
    seats: int = Field(1, le=100)
    price: float = 10.0
    def total(self):
        return self.seats * self.price
"""


class Cells:
    """A notebook's namespace, which a restart empties."""

    def __init__(self, monkeypatch):
        self.module = ModuleType("cells")
        self.module.__file__ = "cells.py"
        monkeypatch.setitem(sys.modules, "cells", self.module)

    def define(self, source=PLAN):
        exec(compile(source, "cells.py", "exec"), vars(self.module))
        return self.module.Plan

    def restart(self, wb):
        del self.module.Plan
        return reopened(wb)


@pytest.fixture
def cells(monkeypatch):
    # In a new process the old class would be gone. Here it lingers among the subclasses of its base.
    monkeypatch.setattr("reactifact_nb.storage.classes.newest_first", lambda base: ())
    return Cells(monkeypatch)


def notebook(wb, plan_class):
    wb.formula("total", lambda plan: plan.total(), cache=True)
    wb.input("plan", plan_class())
    return wb


@pytest.fixture
def restarted(wb, cells):
    notebook(wb, cells.define())["plan.seats"] = 50
    wb.scenario("dear", **{"plan.price": 20.0})
    wb.branch("small")["plan.seats"] = 2
    return cells.restart(wb)


def test_a_value_waits_for_its_class_on_every_branch(restarted, cells):
    wb = restarted
    with pytest.raises(ArtifactError, match="needs the class Plan, which is not defined yet"):
        wb["plan"]
    assert wb.compare().loc["plan", "small"] == "<stale>"
    assert wb.artifact("plan").data is None
    version = wb.artifact("plan").version
    notebook(wb, cells.define())
    assert wb.compare().loc["total"].tolist() == [500, 1000, 20]
    assert (wb.artifact("plan").version, type(wb["plan"])) == (version, cells.module.Plan)
    assert (wb.undo(), wb["total"]) == (True, 10)


def test_defining_the_class_is_enough(restarted, cells):
    wb = restarted
    wb.formula("seats", lambda plan: plan.seats)
    wb.compare()
    cells.define()
    wb.refresh()
    assert wb.compare().loc["seats"].tolist() == [50, 50, 2]
    assert wb.branches["dear"]["plan.price"] == 20
    with pytest.raises(InvalidValue, match="less than or equal to 100"):
        wb["plan.seats"] = 101


@pytest.mark.parametrize("looked", [True, False])
def test_a_changed_method_outdates_cached_results_and_keeps_the_edits(restarted, cells, looked):
    wb = restarted
    if looked:
        wb.compare()
    notebook(wb, cells.define(PLAN.replace("self.price", "self.price * 2")))
    assert wb.compare().loc["total"].tolist() == [1000, 2000, 40]
    assert (wb.undo(), wb["total"]) == (True, 20)


def test_a_new_field_takes_its_default(restarted, cells):
    wb = notebook(restarted, cells.define(PLAN + "    owner: str = 'me'\n"))
    assert (wb["plan.seats"], wb["plan.owner"]) == (50, "me")


def test_a_value_that_no_longer_fits_is_explained_and_kept(restarted, cells):
    strict = cells.define(PLAN.replace("le=100", "le=10"))
    with pytest.raises(
        InvalidValue, match="no longer fits the class Plan: seats should be less than or equal to 10"
    ):
        notebook(restarted, strict)
    wb = notebook(cells.restart(restarted), cells.define())
    assert wb.compare().loc["total"].tolist() == [500, 1000, 20]


def test_setting_a_value_that_fits_is_the_other_cure(restarted, cells):
    strict = cells.define(PLAN.replace("le=100", "le=10"))
    restarted["plan"] = strict(seats=5)
    assert notebook(restarted, strict).compare().loc["total"].tolist() == [50, "<blocked>", 20]
    dear = restarted.branches["dear"]  # it holds the 50 seats that it had followed
    assert "no longer fits the class Plan" in str(dear.artifact("plan").error)
    dear.reset("plan")
    assert dear["total"] == 50


def test_a_pin_waits_for_its_class(wb, cells):
    wb.formula("plan", lambda: None)
    wb.pin("plan", cells.define()(seats=7))
    wb = cells.restart(wb)
    wb.formula("seats", lambda plan: plan.seats)
    assert wb.artifact("seats").status == "stale"
    cells.define()
    wb.formula("plan", lambda: None)
    assert wb["seats"] == 7


def test_an_override_that_no_longer_fits_can_be_declared_anew(wb, cells):
    notebook(wb, cells.define()).scenario("large", plan=cells.module.Plan(seats=50))
    wb = cells.restart(wb)
    strict = cells.define(PLAN.replace("le=100", "le=10"))
    assert notebook(wb, strict).scenario("large", plan=strict(seats=9))["total"] == 90


def test_opening_imports_nothing_that_the_file_names(wb, cells, tmp_path, monkeypatch):
    wb.input("plan", cells.define()())
    (tmp_path / "cells.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    del sys.modules["cells"]
    with pytest.raises(ArtifactError, match="Import cells"):
        reopened(wb)["plan"]
    assert "cells" not in sys.modules


def test_a_merge_waits_for_the_class_too(restarted, cells):
    with pytest.raises(InvalidValue, match="needs the class Plan"):
        restarted.merge("small")
    notebook(restarted, cells.define()).merge("small")
    assert restarted["total"] == 20


@pytest.mark.parametrize("change", [("le=100", "le=10"), ("    price: float = 10.0\n", "")])
def test_a_deleted_class_of_the_same_name_leaves_the_file_alone(wb, path, cells, monkeypatch, change):
    notebook(wb, cells.define())["plan.price"] = 30.0
    wb.scenario("large", **{"plan.seats": 50})
    wb["plan.price"] = 40.0
    wb.close()
    content, deleted = path.read_bytes(), cells.define(PLAN.replace(*change))
    monkeypatch.setattr("reactifact_nb.storage.classes.newest_first", lambda base: [deleted])
    wb = cells.restart(wb)
    wb.refresh()
    with pytest.raises(ArtifactError, match=r"Run its cell|run the cell"):
        wb["plan"]
    assert wb.branches["large"].artifact("plan").status == "stale"
    assert notebook(wb, cells.define()).compare().loc["total"].tolist() == [40, 2000]
    wb.close()
    assert path.read_bytes() == content
