"""A scenario records its overrides. Whatever its parent does, they stay, and all else follows."""

import shutil
from copy import deepcopy
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reactifact_nb import MergeConflict, ReactifactError, Workbench
from tests.storage.reopening import reopened

FRAME = pd.DataFrame({"sku": list("abc"), "n": [1, 2, 3], "m": [10, 20, 30]})


def rows(wb):
    return wb["t"].to_numpy().tolist()


def forked(key="sku", path=None):
    wb = Workbench(path)
    table, scenario = wb.table("t", FRAME, key=key), wb.scenario("s")
    return wb, table, scenario, scenario.table("t")


class Model:
    """A branch as plain dicts. Main is a scenario of the declared table."""

    def __init__(self, parent):
        self.parent, self.done, self.undone = parent, [], []
        self.own = {"cells": {}, "added": {}, "deleted": set(), "kept": {}}

    def rows(self):
        own = self.own
        rows = self.parent() | {sku: row for sku, row in own["kept"].items() if sku not in self.parent()}
        rows = {
            sku: row | own["cells"].get(sku, {}) for sku, row in rows.items() if sku not in own["deleted"]
        }
        return rows | own["added"]

    def edit(self, move, sku, value):
        own, before = deepcopy(self.own), self.own
        self.own = own
        if move == "add":
            own["added"][sku] = {"n": value, "m": value}
        elif move == "delete":
            if own["added"].pop(sku, None) is None or sku in self.parent():
                own["deleted"].add(sku)
            own["cells"].pop(sku, None)
        else:
            (own["added"][sku] if sku in own["added"] else own["cells"].setdefault(sku, {}))[move] = value
        if own != before:
            own["kept"] = {sku: row for sku, row in self.rows().items() if sku in own["cells"]}
            self.done.append(before)
            self.undone.clear()

    def travel(self, source, target):
        if source:
            target.append(self.own)
            self.own = source.pop()


moves = st.tuples(
    st.sampled_from(["main", "main", "outer", "outer", "inner"]),
    st.sampled_from(["n", "n", "m", "row", "row", "undo", "undo", "redo", "read", "reopen"]),
    st.sampled_from("abd"),
    st.integers(1, 2),
)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(moves, min_size=8, max_size=20), st.sampled_from([False, False, False, True]))
def test_scenarios_equal_plain_dicts(tmp_path_factory, moves, stored):
    wb = Workbench(tmp_path_factory.mktemp("model") / "m.rfx" if stored else None)
    wb.table("t", FRAME, key="sku")
    wb.scenario("outer").scenario("inner")
    main = Model(lambda: FRAME.set_index("sku").to_dict("index"))
    outer = Model(main.rows)
    models = {"main": main, "outer": outer, "inner": Model(outer.rows)}

    def check(name):
        assert wb.branches[name]["t"].set_index("sku").to_dict("index") == models[name].rows()

    for name, move, sku, value in moves:
        branch, model = wb.branches[name], models[name]
        row = model.rows().get(sku)
        if move == "read":
            check(name)
        elif move == "reopen" and stored:
            wb = reopened(wb)
            wb.table("t", FRAME, key="sku")
        elif move in ("undo", "redo"):
            getattr(branch, move)()
            model.travel(*[model.done, model.undone][:: 1 if move == "undo" else -1])
        elif move == "row":
            table = branch.table("t")
            table.delete(sku) if row else table.add({"sku": sku, "n": value, "m": value})
            model.edit("delete" if row else "add", sku, value)
        elif move in ("n", "m") and row and (name != "main" or row[move] != value):
            branch.table("t")[sku, move] = value
            model.edit(move, sku, value)
    for name in models:
        check(name)
    wb.close()


def test_an_override_stays_while_the_parent_has_the_same_value():
    wb, main, scenario, own = forked()
    own["a", "n"] = 9
    main["a", "n"] = 9
    own["b", "n"] = 5
    wb.undo()
    assert scenario["t"]["n"].tolist() == [9, 5, 3]


def test_setting_the_parents_value_is_an_override_and_setting_it_again_is_nothing():
    _, main, scenario, own = forked()
    own["a", "n"] = 1
    main["a", "n"] = 7
    head = scenario.head
    own["a", "n"] = 1
    assert (own["a", "n"], scenario.head) == (1, head)
    assert (scenario.undo(), own["a", "n"]) == (True, 7)


def test_an_edit_while_the_parent_lacks_a_row_neither_freezes_it_nor_forgets_its_deletion():
    wb, main, scenario, own = forked()
    own["a", "n"] = 9
    own.delete("b")
    main.delete("a", "b")
    own["c", "n"] = 5
    wb.undo()
    main["a", "m"] = 11
    assert rows(scenario) == [["a", 9, 11], ["c", 5, 30]]


def test_an_override_goes_with_its_row_when_the_parent_changes_the_key_and_changes_it_back():
    wb, main, scenario, own = forked()
    own["a", "n"] = 9
    main["a", "sku"] = "x"
    main.add({"sku": "a", "n": 4, "m": 40})
    own["b", "n"] = 5
    assert rows(scenario) == [["x", 9, 10], ["b", 5, 20], ["c", 3, 30], ["a", 4, 40]]
    wb.undo(), wb.undo()
    assert rows(scenario) == [["a", 9, 10], ["b", 5, 20], ["c", 3, 30]]


def test_without_a_key_a_scenario_that_deleted_a_row_goes_on_following():
    wb, main, scenario, own = forked(key=None)
    own.delete(0)
    own[1, "n"] = 9
    main[1, "m"], main[2, "m"], main[0, "m"] = 21, 31, 11
    main.add({"sku": "d", "n": 4, "m": 40})
    own[2, "n"] = 8
    assert rows(scenario) == [["b", 2, 21], ["c", 9, 31], ["d", 8, 40]]
    wb.merge(scenario)
    main.update({0: {"m": 22}, 1: {"n": 0}})
    assert rows(scenario) == [["b", 2, 22], ["c", 9, 31], ["d", 8, 40]]


def test_without_a_key_an_override_does_not_land_on_a_row_that_took_the_last_place():
    _, main, scenario, own = forked(key=None)
    own[2, "n"] = 9
    main.delete(2)
    main.add({"sku": "d", "n": 4, "m": 40})
    with pytest.raises(ReactifactError, match="without key="):
        scenario["t"]


@pytest.mark.parametrize("key", ["sku", None])
def test_an_assigned_frame_overrides_the_cells_rows_and_columns_that_it_changes(key):
    _, main, scenario, own = forked(key)
    own["a" if key else 0, "m"] = 10
    frame = scenario["t"].assign(n=[1, 2, 9], note=list("xyz"))
    scenario["t"] = frame.drop(1).iloc[::-1]
    main.update({row: {"n": 0, "m": 0} for row in ("abc" if key else range(3))})
    assert rows(scenario) == [["c", 9, 0, "z"], ["a", 0, 10, "x"]]
    scenario["t"] = scenario["t"].drop(columns="m")
    main["a" if key else 0, "n"] = 4
    assert rows(scenario) == [["c", 9, "z"], ["a", 4, "x"]]


def test_a_scenario_of_a_scenario_fails_while_that_one_does():
    wb, main, scenario, own = forked(key=None)
    inner = scenario.scenario("inner")
    own[1, "n"] = 9
    main.delete(0)
    with pytest.raises(ReactifactError, match="It follows 's', where it has failed"):
        inner["t"]
    wb.undo()
    assert inner["t"]["n"].tolist() == [1, 9, 3]


def test_merging_a_scenario_again_brings_only_what_is_new():
    wb, main, scenario, own = forked()
    wb.inputs(rate=50, hours=10)
    scenario["rate"], own["a", "n"] = 80, 9
    wb.merge(scenario)
    wb["rate"], main["a", "n"] = 60, 7
    scenario["hours"], own["b", "n"] = 20, 5
    wb.merge(scenario)
    assert (wb["rate"], wb["hours"], wb["t"]["n"].tolist()) == (60, 20, [7, 5, 3])
    assert (scenario["rate"], own["a", "n"]) == (80, 9)
    scenario["rate"], own["a", "n"] = 90, 8
    with pytest.raises(MergeConflict) as raised:
        wb.merge(scenario)
    assert {conflict.id for conflict in raised.value.conflicts} == {"rate", "t[a].n"}


def test_a_merge_into_a_scenario_overrides_only_the_cells_that_it_brings():
    wb, main, scenario, own = forked()
    own["a", "n"] = 1
    wb.branch("draft").table("t")["b", "n"] = 5
    scenario.merge("draft")
    main.update({sku: {"n": 0, "m": 0} for sku in "abc"})
    assert rows(scenario) == [["a", 1, 0], ["b", 5, 0], ["c", 0, 0]]


def test_a_rollback_gives_a_scenario_the_table_that_it_had_and_the_rest_goes_on_following():
    _, main, scenario, own = forked()
    own["a", "n"] = 9
    then = scenario.head
    main["b", "n"] = 7
    main.delete("c")
    own["a", "n"] = 8
    scenario.rollback(then)
    assert rows(scenario) == rows(scenario.at(then))
    main["b", "m"] = 21
    assert rows(scenario) == [["a", 9, 10], ["b", 2, 21], ["c", 3, 30]]


def test_the_file_grows_with_each_edit_and_not_with_all_overrides(tmp_path):
    wb = Workbench(tmp_path / "m.rfx")
    wb.table("t", pd.DataFrame({"sku": range(2_000), "n": 0}), key="sku")
    own = wb.scenario("s").table("t")
    own.update({sku: {"n": 1} for sku in range(1_000)})
    wb.refresh()
    size = (tmp_path / "m.rfx").stat().st_size
    for sku in range(1_000, 1_020):
        own[sku, "n"] = 1
    wb.close()
    assert (tmp_path / "m.rfx").stat().st_size - size < 60_000


def test_a_cell_or_a_row_is_reset_by_its_name():
    wb, _, scenario, own = forked()
    own.update({"a": {"n": 9, "m": 9}, "c": {"n": 9}})
    own.delete("b")
    own.add({"sku": "d", "n": 4, "m": 40})
    for id in ("t[a].n", "t[b]", "t[d]"):
        scenario.reset(id)
    assert rows(scenario) == [["a", 1, 9], ["b", 2, 20], ["c", 9, 30]]
    with pytest.raises(ReactifactError, match=r"t\[c\]\.m"):
        scenario.reset("t[c].m")
    scenario.reset("t[a]"), scenario.reset("t[c].n")
    assert rows(scenario) == rows(wb)
    assert (scenario.undo(), own["c", "n"]) == (True, 9)


def test_a_file_of_format_1_keeps_its_overrides_and_their_undo(tmp_path):
    """Its scenario deleted b, added d, renamed c and set a cell. Main then deleted b and set it too."""
    wb = Workbench(shutil.copy(Path(__file__).with_name("overrides_format_1.rfx"), tmp_path))
    for m in (31, 32):
        main, scenario = wb.table("t", FRAME, key="sku"), wb.branches["s"]
        wb["t"] = FRAME
        main.update({"a": {"m": 11}, "c": {"m": m}})
        assert rows(scenario) == [["a", 9, 11], ["x", 3, m], ["d", 4, 40]]
        scenario.table("t")["d", "n"] = 5
        wb = reopened(wb)
        wb.branches["s"].undo()
    scenario = wb.branches["s"]
    scenario.undo()
    assert rows(scenario) == [["a", 1, 11], ["x", 3, 32], ["d", 4, 40]]
    wb.close()
