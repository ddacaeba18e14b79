"""Edits, pins and overrides outlive a new definition of their class, and formulas get the new class."""

import sys
from types import ModuleType

import pytest

from reactifact_nb import ArtifactError, InvalidValue, Workbench
from tests.storage.reopening import reopened

IMPORTS = """
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import NamedTuple
from pydantic import BaseModel, Field
"""
FIELDS = "    load: int = 1\n    rate: int = 10\n    #field\n"
METHOD = "    def cost(self):\n        return self.load * self.rate\n"
CLASSES = {
    "dataclass": f"@dataclass(frozen=True)\nclass Van:\n{FIELDS}{METHOD}",
    "model": f"class Van(BaseModel, frozen=True):\n{FIELDS}{METHOD}",
    "named tuple": f"class Van(NamedTuple):\n{FIELDS}{METHOD}",
    "plain": "class Van:\n    def __init__(self, load: int = 1, rate: int = 10):\n"
    f"        self.load, self.rate = load, rate\n        #attribute\n{METHOD}",
}
CHANGES = {
    "nothing": ("", "", 1),
    "method": ("* self.rate", "* self.rate * 2", 2),
    "default": ("rate: int = 10", "rate: int = 30", 3),
    "edited default": ("load: int = 1", "load: int = 4", 1),
    "field": ("* self.rate", "* self.rate * self.trips", 5),
}
CONTAINERS = {  # how a van is packed, the input's type, and how a formula finds it
    "alone": ("{}", None, "x"),
    "optional": ("{}", "Van | None", "x"),
    "typed list": ("[{}]", "list[Van]", "x[0]"),
    "nested": ("{{'a': ([{}], 1)}}", None, "x['a'][0][0]"),
    "set": ("{{{}}}", None, "[*x][0]"),
}


class Notebook:
    def __init__(self, monkeypatch, path):
        self.monkeypatch, self.wb = monkeypatch, Workbench(path)
        self.start()

    def start(self):
        self.module = ModuleType("cells")
        self.module.__file__, self.module.wb = "cells.py", self.wb
        self.monkeypatch.setitem(sys.modules, "cells", self.module)
        self.run(IMPORTS)

    def run(self, *cells):
        for cell in cells:
            exec(compile(cell, "cells.py", "exec", dont_inherit=True), vars(self.module))
            self.wb.refresh()

    def restart(self):
        self.wb = reopened(self.wb)
        self.start()

    def read(self, name):
        return {title: branch[name] for title, branch in self.wb.branches.items()}


@pytest.fixture
def notebook(monkeypatch, tmp_path):
    # In a new process the old class would be gone. Here it lingers among the subclasses of its base.
    monkeypatch.setattr("reactifact_nb.storage.classes.newest_first", lambda base: ())
    made = []

    def make(stored=False):
        made.append(Notebook(monkeypatch, tmp_path / "model.rfx" if stored else None))
        return made[0]

    yield make
    made[0].wb.close()


def changed(source, change):
    source = source.replace(*CHANGES[change][:2])
    if change == "field":
        source = source.replace("#field", "trips: int = 5").replace("#attribute", "self.trips = 5")
    return source


CASES = [  # each kind meets each change and each container
    (kind, change, list(CONTAINERS)[(row + column + restart) % len(CONTAINERS)], restart)
    for row, kind in enumerate(CLASSES)
    for column, change in enumerate(CHANGES)
    for restart in ([False] if kind == "plain" else [False, True])  # a file cannot hold a plain object
]


@pytest.mark.parametrize(("kind", "change", "container", "restart"), CASES)
def test_edits_pins_and_overrides_stay_and_use_the_new_class(notebook, kind, change, container, restart):
    packed, annotation, found = CONTAINERS[container]
    van = lambda load="": packed.format(f"Van({load and f'load={load}'})")  # noqa: E731
    model = (
        f"wb.input('x', {van()}, type={annotation})\n"
        f"wb.formula('cost', lambda x: {found}.cost(), cache=True)\n"
        f"wb.formula('is_new', lambda x: type({found}) is Van)\n"
        "wb.formula('spare', lambda: None)\n"
        f"wb.formula('spare_cost', lambda x: x and {found}.cost(), consumes=['spare'])\n"
    )
    scenarios = f"wb.scenario('declared', x={van(3)}); wb.scenario('edited', x={van(3)})"
    cells = notebook(stored=restart)
    cells.run(CLASSES[kind], model, scenarios)
    cells.run(f"wb['x'] = {van(2)}; wb.branches['edited']['x'] = {van(7)}; wb.pin('spare', {van(6)})")
    cells.run("wb.branch('fork'); wb.scenario('follower')")
    if restart:
        cells.restart()
    cells.run(changed(CLASSES[kind], change), model, scenarios)

    factor = CHANGES[change][2]
    as_given = 1 if change == "default" else factor  # a value that was set whole keeps its rate
    own = as_given if container == "set" else factor  # and so does one that has no place to be found by
    expected = {"main": 20 * own, "declared": 30 * factor, "edited": 70 * as_given}
    assert cells.read("cost") == expected | {"fork": 20 * own, "follower": 20 * own}
    assert set(cells.read("spare_cost").values()) - {None} == {60 * as_given}
    for branch in cells.wb.branches.values():
        branch.rerun("is_new")
    assert all(cells.read("is_new").values())


@pytest.mark.parametrize("kind", CLASSES)
def test_running_only_the_class_is_enough_and_undo_gives_the_new_class(notebook, kind):
    cells = notebook()
    cells.run(CLASSES[kind], "wb.input('x', [])\nwb.formula('cost', lambda x: sum(v.cost() for v in x))")
    cells.run("wb['x'] = [Van(load=2)]; wb['x'] = [Van(load=3)]; wb.scenario('s', x=[Van(load=4)])")
    head = cells.wb.head
    cells.run(CLASSES[kind])
    assert (cells.wb.head, type(cells.wb["x"][0])) == (head, cells.module.Van)
    cells.run(changed(CLASSES[kind], "method"))
    assert cells.read("cost") == {"main": 60, "s": 80}
    assert (cells.wb.undo(), cells.wb["cost"]) == (True, 40)


@pytest.mark.parametrize("restart", [False, True])
def test_enum_members_go_by_name(notebook, restart):
    tier = "class Tier(Enum):\n    LOW = 1\n    HIGH = 2\n    def fee(self): return self.value * 10"
    model = (
        "wb.input('one', Tier.LOW); wb.input('many', {Tier.LOW: 1}, type=dict[Tier, int])\n"
        "wb.formula('fee', lambda one, many: one.fee() + sum(tier.fee() for tier in many))"
    )
    cells = notebook(stored=restart)
    cells.run(tier, model, "wb.set(one=Tier.HIGH, many={Tier.HIGH: 1})")
    if restart:
        cells.restart()
    cells.run(tier.replace("= 2", "= 3").replace("10", "100"), model)
    assert cells.wb["fee"] == 600
    with pytest.raises(InvalidValue, match="no longer fits the class Tier: it has no member 'HIGH'"):
        cells.run(tier.replace("HIGH", "TOP"), model)
    cells.run(tier, model)
    assert cells.wb["fee"] == 40


@pytest.mark.parametrize("default", [1, 2])
@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("kind", ["dataclass", "model"])
def test_a_value_that_no_longer_fits_is_explained_and_kept(notebook, kind, restart, default):
    check = "    def __post_init__(self):\n        if self.load > 5: raise ValueError('at most 5')\n"
    strict = (CLASSES[kind] + check).replace("load: int = 1", f"load: int = {default}")
    strict = (
        strict.replace(f"int = {default}\n", f"int = Field({default}, le=5)\n") if kind == "model" else strict
    )
    model = "wb.input('x', [Van()]); wb.formula('cost', lambda x: x[0].cost())"
    cells = notebook(stored=restart)
    cells.run(CLASSES[kind], model, "wb['x'] = [Van(load=9)]")
    if restart:
        cells.restart()
    cells.run(strict)
    with pytest.raises(ArtifactError, match=r"no longer fits the class Van: .* 5"):
        cells.wb["x"]
    with pytest.raises(InvalidValue, match="no longer fits the class Van"):
        cells.run(model)
    cells.run(CLASSES[kind], model)
    assert cells.wb["cost"] == 90


def test_a_pin_that_no_longer_fits_fails_until_it_does(notebook):
    cells = notebook()
    cells.run(CLASSES["dataclass"], "wb.formula('x', lambda: None); wb.pin('x', Van(load=2))")
    cells.run(CLASSES["dataclass"].replace("    load", "    plate: str\n    load", 1))
    with pytest.raises(ArtifactError, match=r"'x' is pinned.*lacks the field 'plate'"):
        cells.wb["x"]
    cells.run(CLASSES["dataclass"])
    assert cells.wb["x"].load == 2


def test_a_new_declared_value_still_replaces_the_edit(notebook):
    cells = notebook()
    cells.run(CLASSES["dataclass"], "wb.input('x', [Van(load=2)]); wb['x'] = [Van(load=3), Van()]")
    cells.run(changed(CLASSES["dataclass"], "method"), "wb.input('x', [Van(load=4)])")
    assert [van.load for van in cells.wb["x"]] == [4]


@pytest.mark.parametrize("change", ["nothing", "method"])
def test_a_model_takes_the_new_class_of_its_field_before_its_own_cell_runs(notebook, change):
    cells = notebook()
    cells.run(
        CLASSES["model"], "class Fleet(BaseModel):\n    vans: list[Van]\n    days: int = Field(1, le=9)"
    )
    cells.run("wb.input('x', Fleet(vans=[Van()])); wb.formula('cost', lambda x: x.vans[0].cost() * x.days)")
    cells.run(changed(CLASSES["model"], change), "wb['x.days'] = 3; wb['x.vans'] = [Van(load=2)]")
    assert (cells.wb["cost"], type(cells.wb["x"])) == (60 * CHANGES[change][2], cells.module.Fleet)
    with pytest.raises(InvalidValue, match="less than or equal to 9"):
        cells.wb["x.days"] = 10


def test_what_a_class_derives_is_derived_again_and_what_it_converts_is_not_converted_twice(notebook):
    source = (
        "@dataclass\nclass Van:\n    load: int\n"
        "    def __post_init__(self): self.weight = self.load * 100\n"
        "    @cached_property\n    def toll(self): return self.load * 100\n"
        "@dataclass\nclass Price:\n    cents: int\n    def __post_init__(self): self.cents *= 100\n"
    )
    cells = notebook()
    cells.run(source, "wb.input('x', None); van = Van(2); van.toll; wb['x'] = van, Price(3)")
    cells.run(source.replace("load * 100", "load * 7") + "    def euros(self): return self.cents / 100")
    van, price = cells.wb["x"]
    assert (van.weight, van.toll, price.euros()) == (14, 14, 3)


def test_a_changed_class_is_no_conflict_in_a_merge(notebook):
    cells = notebook()
    cells.run(CLASSES["dataclass"], "wb.input('x', [Van()]); wb.branch('b')['x'] = [Van(load=2)]")
    cells.run(changed(CLASSES["dataclass"], "method"), "wb.input('x', [Van()]); wb.merge('b')")
    assert cells.wb["x"][0].cost() == 40


def test_a_class_that_a_function_makes_is_followed_too(wb):
    def declare(factor):
        class Van:
            def __init__(self, load):
                self.load = load

            cost = eval(f"lambda self: self.load * {factor}")

        wb.input("x", [Van(1)])
        return Van

    wb["x"] = [declare(10)(2)]
    assert (declare(30), 60) == (type(wb["x"][0]), wb["x"][0].cost())


def without_rate(source):
    return source.replace("    rate: int = 10\n", "").replace("self.rate", "10")


VANS = "wb.input('vans', [Van()]); wb.formula('cost', lambda vans: vans[0].cost())"


@pytest.fixture(params=["dataclass", "model", "named tuple"])
def lacking(request, notebook, restart):
    """A notebook with edits of a field that its class has just lost, and the class as it was."""
    cells, source = notebook(stored=restart), CLASSES[request.param]
    cells.run(source, VANS, "wb.scenario('own'); wb.scenario('follower'); wb.formula('spare', lambda: 0)")
    cells.run("wb['vans'] = [Van(load=2, rate=20)]; wb.branches['own']['vans'] = [Van(load=3, rate=30)]")
    cells.run("wb.pin('spare', Van(rate=40))")
    if restart:
        cells.restart()
    cells.run(without_rate(source), "wb.compare()")
    with pytest.raises(ArtifactError, match=r"holds a value for Van\.rate, and the class now has no such"):
        cells.wb["vans"]
    return cells, source


@pytest.mark.parametrize("restart", [False, True])
def test_an_edited_field_is_back_when_its_class_has_it_again(lacking):
    cells, source = lacking
    cells.run(source)
    assert (cells.wb["vans"][0].rate, cells.wb["spare"].rate) == (20, 40)
    cells.run(VANS)
    assert cells.read("cost") == {"main": 40, "own": 90, "follower": 40}


@pytest.mark.parametrize("restart", [False, True])
def test_an_inputs_cell_drops_a_removed_field_and_keeps_the_other_edits(lacking):
    cells, _ = lacking
    cells.run(VANS)
    assert cells.read("cost") == {"main": 20, "own": 30, "follower": 20}
