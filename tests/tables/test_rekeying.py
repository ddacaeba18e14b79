"""An edited key is an edited cell: its row is still the same one in a merge, and in a scenario."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reactifact_nb import MergeConflict, Workbench

BASE = pd.DataFrame({"sku": list("abc"), "year": 2024, "qty": [1, 2, 3]})


def forked(frame=BASE, key="sku", path=None):
    wb = Workbench(path)
    ours = wb.table("t", frame, key=key)
    return wb, ours, wb.branch("other").table("t")


def rows(wb):
    return wb["t"][["sku", "qty"]].to_numpy().tolist()


edits = st.none() | st.fixed_dictionaries(
    {}, optional={"sku": st.sampled_from("12"), "qty": st.integers(7, 8)}
)
sides = st.fixed_dictionaries(dict.fromkeys("abc", edits))


@settings(derandomize=True, deadline=None, max_examples=80)
@given(sides, sides, st.sampled_from(["ours", "theirs"]), st.sampled_from([["sku"], ["sku", "year"]]))
def test_a_merge_goes_by_row_whatever_happens_to_its_key(our_edits, their_edits, prefer, key):
    wb, *tables = forked(key=key)
    for table, side in zip(tables, (our_edits, their_edits), strict=True):
        for sku, edit in side.items():
            row = sku if len(key) == 1 else (sku, 2024)
            if edit is None:
                table.delete(row)
            else:
                table.update({row: edit | ({"sku": sku + edit["sku"]} if "sku" in edit else {})})

    expected = []
    for sku, qty in zip("abc", [1, 2, 3], strict=True):
        loser, winner = (our_edits[sku], their_edits[sku])[:: 1 if prefer == "theirs" else -1]
        if winner is not None and (winner or loser is not None):
            edit = (loser or {}) | winner
            expected.append([sku + edit.get("sku", ""), edit.get("qty", qty)])
    wb.merge("other", prefer=prefer)
    assert sorted(rows(wb)) == expected


def test_a_new_key_merges_with_an_edit_of_its_row_and_keeps_the_labels():
    wb, ours, theirs = forked(BASE.set_axis(pd.Index(list("xyz"), name="label")))
    ours["a", "sku"], theirs["a", "qty"] = "new", 9
    theirs.add({"label": "w", "sku": "d", "year": 2024, "qty": 4})
    wb.merge("other")
    assert rows(wb) == [["new", 9], ["b", 2], ["c", 3], ["d", 4]]
    assert wb["t"].index.tolist() == list("xyzw")


@pytest.mark.parametrize(("sku", "id"), [("y", "t[a].sku"), (None, "t[a]")])
def test_a_new_key_conflicts_with_another_and_with_a_deletion(sku, id):
    wb, ours, theirs = forked()
    ours["a", "sku"] = "x"
    theirs.update({"a": {"sku": sku}}) if sku else theirs.delete("a")
    with pytest.raises(MergeConflict) as raised:
        wb.merge("other")
    assert [conflict.id for conflict in raised.value.conflicts] == [id]


def test_two_rows_that_took_one_key_conflict():
    wb, ours, theirs = forked()
    ours["a", "sku"] = theirs["b", "sku"] = "x"
    with pytest.raises(MergeConflict, match="both have 'x'"):
        wb.merge("other")
    assert rows(wb) == [["x", 1], ["b", 2], ["c", 3]]


def test_a_key_is_followed_after_the_file_is_opened_again(tmp_path):
    wb, ours, theirs = forked(path=tmp_path / "w.rfx")
    ours["a", "sku"], theirs["a", "qty"] = "new", 9
    wb.close()
    wb = Workbench(tmp_path / "w.rfx")
    wb.table("t", BASE, key="sku")
    wb.merge("other")
    assert rows(wb) == [["new", 9], ["b", 2], ["c", 3]]
    wb.close()


@pytest.mark.parametrize("renamer", ["scenario", "parent"])
def test_a_scenario_keeps_following_a_row_with_a_new_key(renamer):
    wb = Workbench()
    parent, scenario = wb.table("t", BASE, key="sku"), wb.scenario("s")
    scenario.table("t")["a", "year"] = 2030
    (parent if renamer == "parent" else scenario.table("t"))["a", "sku"] = "new"
    for qty in (7, 8, 9):
        parent["new" if renamer == "parent" else "a", "qty"] = qty
        assert scenario["t"].to_numpy().tolist() == [["new", 2030, qty], ["b", 2024, 2], ["c", 2024, 3]]


@pytest.mark.parametrize("our_first_key", ["a", "ours"])
def test_a_second_merge_still_knows_the_row(our_first_key):
    wb, ours, theirs = forked()
    theirs["a", "sku"] = "x"
    ours.update({"a": {"sku": our_first_key}, "c": {"qty": 9}})
    wb.merge("other", prefer="ours")
    ours[rows(wb)[0][0], "sku"], theirs["x", "qty"] = "y", 7
    wb.merge("other")
    assert rows(wb) == [["y", 7], ["b", 2], ["c", 9]]


@pytest.mark.parametrize("our_row", ["a", "b"])
def test_a_key_that_went_to_another_row_takes_no_edit_of_the_first(our_row):
    wb, ours, theirs = forked()
    theirs["a", "sku"] = "old"
    theirs.add({"sku": "a", "year": 2025, "qty": 7})
    ours[our_row, "qty"] = 50
    if our_row == "a":
        with pytest.raises(MergeConflict, match=r"the key 'a' went to another row.*ours a table of 3 × 3"):
            wb.merge("other")
    else:
        wb.merge("other")
        assert sorted(rows(wb)) == [["a", 7], ["b", 50], ["c", 3], ["old", 1]]


def test_a_row_that_a_merge_put_in_anothers_place_is_not_taken_for_it():
    wb, ours, theirs = forked(pd.DataFrame({"sku": range(500), "qty": 1}))
    late = wb.branch("late")
    theirs.delete(499)
    theirs.add({"sku": 777, "qty": 1})
    ours[0, "qty"] = 2
    wb.merge("other")
    late.table("t")[499, "qty"] = 9
    with pytest.raises(MergeConflict, match=r"t\[499\]: one side deleted"):
        wb.merge(late)


def test_a_scenario_keeps_only_each_step_of_its_parent():
    wb = Workbench()
    parent, scenario = (
        wb.table("t", pd.DataFrame({"sku": range(5_000), "qty": 1}), key="sku"),
        wb.scenario("s"),
    )
    scenario.table("t").update({0: {"sku": -1, "qty": 9}})
    for sku in range(1, 6):
        parent[sku, "qty"] = 2
        assert scenario["t"]["qty"].sum() == 5_008 + sku
        assert scenario.engine.fact("t").patch.cells == ((sku, 1, 2),)
    scenario.reset("t[-1].qty")
    parent[0, "qty"] = 7
    assert scenario["t"].iloc[0].tolist() == [-1, 7]
