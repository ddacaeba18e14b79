"""Patches, differences and merges, against a table that is a plain dict of rows."""

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from reactifact_nb.tables.editing.editor import Editor
from reactifact_nb.tables.frames.frame_diff import cell_changes
from reactifact_nb.tables.frames.frame_merge import merge_cells, rows_moved
from reactifact_nb.tables.frames.patch import composed, patched
from reactifact_nb.tables.frames.row_keys import row_values

KEY = ("sku",)
BASE = pd.DataFrame({"sku": list("abcd"), "qty": [1, 2, 3, 4], "note": ["w", "x", None, "z"]})
quantities = st.sampled_from([1, 2, 2.5, None])
notes = st.sampled_from(["x", "y", None])
skus = st.sampled_from("abcdef")
steps = st.lists(
    st.tuples(skus, st.none() | st.fixed_dictionaries({}, optional={"qty": quantities, "note": notes})),
    max_size=8,
)
seeded = settings(derandomize=True, deadline=None, max_examples=120)


def as_dict(frame):
    return {frame["sku"].iloc[at]: row_values(frame, at) for at in range(len(frame))}


def edited(steps):
    """Set, add or (for None) delete each row. Return the frame, its patches and the expected rows."""
    frame, patches, rows = BASE, [], as_dict(BASE)
    for sku, values in steps:
        editor = Editor("t", frame, KEY)
        if values is None:
            patch = editor.patch(dropped=editor.positions([sku] if rows.pop(sku, None) else []))
        elif sku in rows:
            patch = editor.patch({editor.positions([sku])[0]: values})
            rows[sku] |= values
        else:
            patch = editor.patch(added=[{"sku": sku} | values])
            rows[sku] = {"sku": sku, "qty": None, "note": None} | values
        frame = patched(frame, patch)
        patches.append(patch)
    return frame, patches, rows


@seeded
@given(steps)
def test_patches_give_the_same_table_one_by_one_and_composed(steps):
    untouched = BASE.copy()
    frame, patches, rows = edited(steps)
    assert list(as_dict(frame).items()) == list(rows.items())
    assert_frame_equal(patched(BASE, composed(patches)), frame)
    assert_frame_equal(BASE, untouched)


@seeded
@given(steps)
def test_the_differences_lead_from_one_table_to_the_other(steps):
    frame, _, expected = edited(steps)
    rows = as_dict(BASE)
    for row, column, before, after in cell_changes(BASE, frame.iloc[::-1], KEY):
        holder, name = (rows, row) if column is None else (rows[row], column)
        assert holder.get(name) == before != after
        holder[name] = after
    assert {sku: row for sku, row in rows.items() if row} == expected


@seeded
@given(steps, steps)
def test_a_merge_takes_each_change_and_reports_each_clash(our_steps, their_steps):
    (ours, _, mine), (theirs, _, other), base = edited(our_steps), edited(their_steps), as_dict(BASE)
    expected, clashes = {}, set()

    def three_way(was, our, their, place):
        if was != our != their != was:
            clashes.add(place)
        return their if our == was else our

    for sku in "abcdef":
        was, our, their = base.get(sku), mine.get(sku), other.get(sku)
        if our and their:
            was = was or dict.fromkeys(our, "absent")
            expected[sku] = {name: three_way(was[name], our[name], their[name], (sku, name)) for name in our}
        elif row := three_way(was, our, their, (sku, None)):
            expected[sku] = row

    merged = merge_cells(BASE, ours, theirs, KEY)
    assert as_dict(merged.frame) == expected
    assert sorted(map(str, clashes)) == sorted(str(conflict[:2]) for conflict in merged.conflicts)


def test_columns_that_one_side_added_or_removed_merge_too():
    ours = BASE.assign(price=[1.5, 2.5, 3.5, 4.5])
    theirs = BASE.drop(columns="note").assign(qty=[9, 2, 3, 4], unit="kg")
    frame, conflicts = merge_cells(BASE, ours, theirs, KEY)
    assert not conflicts
    assert_frame_equal(frame, theirs.assign(price=ours["price"])[["sku", "qty", "price", "unit"]])


def test_an_edit_in_a_removed_column_is_a_conflict():
    theirs = BASE.assign(qty=[9, 2, 3, 4])
    assert merge_cells(BASE, BASE.drop(columns="qty"), theirs, KEY).conflicts == [("a", "qty", 1, None, 9)]


def test_rows_without_a_key_are_known_to_have_moved():
    assert rows_moved(BASE, BASE.iloc[::-1].reset_index(drop=True))
    assert rows_moved(BASE, BASE.drop(1).reset_index(drop=True))
    assert not rows_moved(BASE, BASE.assign(qty=BASE["qty"] * 2))
    assert not rows_moved(BASE, pd.concat([BASE, BASE], ignore_index=True))
