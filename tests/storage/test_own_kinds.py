"""New kinds of input, rule, value and fact, defined outside the package, are stored and come back."""

import sys
from dataclasses import dataclass
from typing import NamedTuple

import pytest

from reactifact_nb import InvalidValue, StorageError, Workbench
from reactifact_nb.engine.core import RULE, Rule
from reactifact_nb.history.commits import DEFINE, EDIT
from reactifact_nb.model.edits import declare
from reactifact_nb.model.inputs import Input
from reactifact_nb.values.sealed import Sealed, seal
from tests.storage.reopening import reopened
from tests.storage.test_safety import elsewhere


class Multiple(Input):
    stored_as = "test multiple"

    def __init__(self, name, value, step):
        self.step = step
        super().__init__(name, value)

    def check(self, value, replacing=None):
        if value % self.step:
            raise InvalidValue(f"{value} is no multiple of {self.step}")
        return value

    def meaning(self):
        return self.step

    def parts(self):
        return {"name": self.name, "value": self.default, "step": self.step}

    @classmethod
    def from_parts(cls, **parts):
        return cls(**parts)


class Scaled(Rule):
    role = "scaling"
    stored_as = "test scaled"

    def __init__(self, of, factor):
        self.needs, self.factor, self.fingerprint = (of,), factor, str(factor)

    def update(self, engine, node):
        engine.publish(node, engine.fact(self.needs[0]) * self.factor)

    def parts(self):
        return {"of": self.needs[0], "factor": self.factor}

    @classmethod
    def from_parts(cls, of, factor):
        return cls(of, factor)


class UndeclaredMultiple(Multiple):
    """It inherits no `stored_as`."""


class UndeclaredScaled(Scaled):
    pass


class Span(Sealed):
    stored_as = "test span"

    def parts(self):
        return {"stop": self.peek().stop}

    @classmethod
    def from_parts(cls, stop):
        return cls(range(stop))


class Note(NamedTuple):
    text: str
    about: object
    stored_as = "test note"

    def parts(self):
        return self._asdict()

    @classmethod
    def from_parts(cls, **parts):
        return cls(**parts)


@dataclass
class Author:
    name: str


def declared(wb, input_kind=Multiple, rule_kind=Scaled):
    wb.engine.write(DEFINE, declare, {(RULE, "eggs"): input_kind("eggs", 12, 6)})
    wb.engine.write(DEFINE, declare, {(RULE, "grams"): rule_kind("eggs", 50)})
    return wb


def noted(wb, note):
    wb.engine.write(EDIT, lambda engine: engine.set_fact(("note", "eggs"), note))


def test_an_input_and_a_rule_that_store_themselves_work_before_their_cells_run(wb):
    declared(wb)["eggs"] = 18
    wb = reopened(wb)
    assert (wb["eggs"], wb["grams"]) == (18, 900)
    with pytest.raises(InvalidValue, match="7 is no multiple of 6"):
        wb["eggs"] = 7
    wb["eggs"] = 24
    head = wb.head
    assert (declared(wb)["grams"], wb.head) == (1200, head)


def test_kinds_that_declare_nothing_wait_for_their_cells(wb):
    declared(wb, UndeclaredMultiple, UndeclaredScaled)["eggs"] = 18
    head, wb = wb.head, reopened(wb)
    assert (wb["eggs"], wb.artifact("grams").status) == (18, "stale")
    with pytest.raises(InvalidValue, match="Run the cell that declares it"):
        wb["eggs"] = 24
    assert (declared(wb, UndeclaredMultiple, UndeclaredScaled)["grams"], wb.head) == (900, head)


def test_rules_whose_module_is_not_imported_yet_wait_for_their_cells(wb, path):
    declared(wb)["eggs"] = 18
    wb.close()
    code = f"""
import sys
print(wb["eggs"], wb.artifact("grams").status, {__name__!r} in sys.modules)
from {__name__} import declared
print(declared(wb)["grams"], wb.head)
"""
    assert elsewhere(path, code).stdout.splitlines() == ["18 stale False", f"900 {wb.head}"]


def test_a_rule_whose_class_no_longer_takes_its_parts_waits_for_its_cell(wb, monkeypatch):
    declared(wb)
    monkeypatch.setattr(Scaled, "from_parts", classmethod(lambda cls, of, times: cls(of, times)))
    wb = reopened(wb)
    assert wb.artifact("grams").status == "stale"
    assert declared(wb)["grams"] == 600


def test_a_fact_and_a_value_that_store_themselves_come_back(wb):
    wb.input("days", Span(range(7)))
    noted(wb, Note("free range", seal(Author("Ann"))))
    wb = reopened(wb)
    note = wb.engine.fact(("note", "eggs"))
    assert (type(note), note.text, note.about.peek()) == (Note, "free range", Author("Ann"))
    assert (type(wb.engine.fact("days")), wb["days"]) == (Span, range(7))


def test_a_part_that_could_not_be_read_back_is_refused(wb):
    with pytest.raises(StorageError, match="type Author that is not sealed"):
        noted(wb, Note("free range", Author("Ann")))
    assert reopened(wb).head == 0


def test_a_fact_of_an_unknown_kind_says_what_to_do_and_leaves_the_file_alone(wb, path):
    noted(wb, Note("free range", None))
    wb.close()
    before = path.read_bytes()
    assert "kind 'test note', whose class is not defined. Import its module" in elsewhere(path, "").stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize("kind", ["wave", "wave.Wave_read", "Rule", "reactifact_nb.engine.core.Rule"])
def test_a_kind_is_never_taken_for_the_name_of_a_module_or_a_class(wb, path, monkeypatch, kind):
    with monkeypatch.context() as renamed:
        renamed.setattr(Note, "stored_as", kind)
        noted(wb, Note("free range", None))
        wb.close()
    with pytest.raises(StorageError, match="whose class is not defined"):
        Workbench(path)
    assert "wave" not in sys.modules
