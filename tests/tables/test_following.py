"""Edits, overrides and conflicts stay true while a table's file goes on changing."""

import hashlib

import pytest

from reactifact_nb import InvalidValue, ReactifactError, Workbench

pytestmark = pytest.mark.filterwarnings("ignore:The source of")

HEADER = "sku,price,qty"
ABC = "A,10,1 B,20,2 C,30,3"


class Bench:
    def __init__(self, file, lines, key):
        self.file, self.wb = file, Workbench()
        self.save(lines)
        self.table = self.wb.table("p", file, key=key)

    def save(self, lines, header=HEADER):
        self.file.write_text("\n".join([header, *lines.split()]) + "\n")
        self.wb.refresh()
        return hashlib.sha256(self.file.read_bytes()).hexdigest()

    def overriding(self, row):
        scenario = self.wb.scenario("s")
        scenario.table("p")[row, "price"] = 99
        return scenario

    def conflicts(self):
        return [(one.id, one.edit, one.source) for one in self.table.conflicts]


@pytest.fixture
def bench(tmp_path):
    return lambda lines=ABC, key="sku": Bench(tmp_path / "p.csv", lines, key)


def rows(wb):
    return wb["p"].to_numpy().tolist()


def test_an_override_follows_a_column_that_is_spelled_another_way(bench):
    b = bench()
    s = b.overriding("A")
    for qty in (300, 500):
        sha256 = b.save(f"A,10,1 C,30,{qty}", "sku,Price,qty")
        assert s["p"].to_dict("list") == {"sku": ["A", "C"], "Price": [99, 30], "qty": [1, qty]}
        assert s.table("p").sha256 == sha256


def test_a_scenario_fails_for_as_long_as_its_override_has_no_column(bench):
    b = bench()
    s = b.overriding("A")
    for lines in ("A,10,1 C,30,300", "A,10,1 C,30,500", "A,10,1 C,30,500 ,,"):
        b.save(lines, "sku,unit,qty")
        with pytest.raises(ReactifactError, match="'price' is gone"):
            s["p"]
    with pytest.raises(ReactifactError, match="'price' is gone"):
        s.table("p")["A", "qty"] = 5
    b.save("A,10,1 C,31,700")
    assert rows(s) == [["A", 99, 1], ["C", 31, 700]]


def test_a_scenario_fails_when_rows_without_a_key_move_and_a_reset_cures_it(bench):
    b = bench(key=None)
    s = b.overriding(1)
    b.table.delete(0)
    with pytest.raises(ReactifactError, match="without key="):
        s["p"]
    s.reset("p")
    assert rows(s) == rows(b.wb)


def test_an_override_without_a_key_does_not_land_on_a_row_that_moved_and_changed(bench):
    b = bench(key=None)
    s = b.overriding(0)
    b.save("C,31,3 A,11,1 B,21,2")
    with pytest.raises(ReactifactError, match="without key="):
        s["p"]


def test_a_merge_may_still_prefer_our_whole_table(bench):
    b = bench(key=None)
    other = b.wb.branch("other")
    other.table("p").delete(0)
    b.table[0, "qty"] = 7
    b.wb.merge(other, prefer="ours")
    b.table[1, "qty"] = 8
    assert b.wb["p"]["qty"].tolist() == [7, 8, 3]


def test_edits_follow_keys_that_turn_into_text_and_back(bench):
    b = bench("1,10,1 2,20,2 4,40,4")
    s = b.overriding(1)
    b.table.delete(2)
    b.table[4, "qty"] = 9
    b.save("1,10,1 2,20,2 4,40,4 03,5,1")
    assert rows(b.wb) == [["1", 10, 1], ["4", 40, 9], ["03", 5, 1]]
    assert rows(s) == [["1", 99, 1], ["4", 40, 9], ["03", 5, 1]]
    b.save("1,10,1 2,20,2 4,41,4")
    assert (rows(b.wb), rows(s), b.conflicts()) == ([[1, 10, 1], [4, 41, 9]], [[1, 99, 1], [4, 41, 9]], [])
    assert s["p"]["sku"].dtype == b.wb["p"]["sku"].dtype == "int64"


def test_a_scenario_follows_its_parents_order_of_rows(bench):
    b = bench()
    s = b.overriding("B")
    b.table.delete("A")
    assert len(s["p"]) == 2
    b.wb.undo()
    assert rows(s) == [["A", 10, 1], ["B", 99, 2], ["C", 30, 3]]
    b.wb["p"] = b.wb["p"].sort_values("price", ascending=False)
    assert rows(s) == [["C", 30, 3], ["B", 99, 2], ["A", 10, 1]]


def test_a_conflict_keeps_up_with_the_file(bench):
    b = bench("1,10,1")
    b.table[1, "price"] = 11
    b.save("1,12,1")
    b.save("1,13,1")
    assert b.conflicts() == [("p[1].price", 11, 13)]
    b.save("03,1,1")
    assert b.conflicts() == [("p[1]", {"sku": "1", "price": 11, "qty": 1}, None)]
    b.save("1,14,1 03,1,1", "sku,Price,qty")
    assert b.conflicts() == [("p[1].Price", 11, 14)]
    b.save("1,11,1")
    assert b.conflicts() == []


def test_a_row_that_comes_back_takes_only_its_edited_cells(bench):
    b = bench()
    b.table["A", "price"] = 11
    b.save("B,20,2")
    b.save("A,10,7 B,20,2")
    assert b.conflicts() == [("p[A].price", 11, 10)]
    assert "no longer" not in b.table.conflicts[0].reason
    b.table.resolve("edit")
    assert rows(b.wb) == [["A", 11, 7], ["B", 20, 2]]


@pytest.mark.parametrize("price", [10, 11], ids=["as read", "edited"])
def test_the_hash_is_that_of_the_rows_through_undo_and_redo(bench, price):
    b = bench()
    b.table["A", "price"] = price
    old, new = b.save(ABC), b.save("A,10,1 B,25,2")
    b.wb.undo()
    assert (b.table.sha256, len(b.table.frame)) == (old, 3)
    assert b.wb.why("p").made_by.endswith(f"# SHA-256 {old}")
    b.wb.redo()
    assert b.table.sha256 == new
    assert b.wb.why("p").made_by.endswith(f"# SHA-256 {new}")


def test_adding_and_deleting_again_changes_nothing(bench):
    b = bench()
    b.table.add({"sku": "E", "price": 1, "qty": 1})
    heads = []
    for _ in range(2):
        b.table.add({"sku": "D", "price": 1.5})
        b.table.delete("B", "E")
        heads.append(b.wb.head)
    assert (heads[0], b.wb["p"]["sku"].tolist()) == (heads[1], ["A", "C", "D"])
    with pytest.raises(InvalidValue, match="already has a row"):
        b.table.add({"sku": "D", "price": 2})
    with pytest.raises(InvalidValue, match="no row 'Z'"):
        b.table.delete("B", "Z")


def test_a_failed_scenario_does_not_turn_fresh_after_reopening(tmp_path):
    file, stored = tmp_path / "p.csv", tmp_path / "plan.rfx"
    file.write_text("sku,price,qty\nA,10,1\nC,30,3\n")
    wb = Workbench(stored)
    wb.table("p", file, key="sku")
    wb.scenario("s").table("p")["A", "price"] = 99
    file.write_text("sku,unit,qty\nA,10,1\nC,30,300\n")
    wb.refresh()
    assert wb.scenario("s").artifact("p").status == "failed"
    wb.close()
    file.write_text("sku,unit,qty\nA,10,1\nC,30,500\n")
    wb = Workbench(stored)
    wb.table("p", file, key="sku")
    assert wb.scenario("s").artifact("p").status == "failed"
    wb.close()


@pytest.mark.parametrize("assigned", [False, True])
def test_an_edited_key_is_set_aside_whole_when_the_file_changes_its_row(bench, assigned):
    b = bench()
    if assigned:
        b.wb["p"] = b.wb["p"].replace({"sku": {"A": "Z"}})
    else:
        b.table["A", "sku"] = "Z"
    with pytest.warns(UserWarning, match="1 edit was set aside") as caught:
        b.save("A,11,1 B,20,2")
    assert caught[0].filename == "<table 'p'>"
    assert rows(b.wb) == [["A", 11, 1], ["B", 20, 2]]
    assert b.conflicts() == [("p[A].sku", "Z", "A")]
    b.table.resolve("edit")
    assert rows(b.wb) == [["Z", 11, 1], ["B", 20, 2]]


def test_a_renamed_and_edited_row_is_still_known_after_other_changes_of_the_file(bench):
    b = bench()
    b.table.update({"A": {"sku": "Z", "qty": 7}})
    b.save("A,10,1 B,21,2")
    assert (sorted(rows(b.wb)), b.conflicts()) == ([["B", 21, 2], ["Z", 10, 7]], [])
    b.save("A,11,1 B,21,2")
    assert rows(b.wb) == [["A", 11, 1], ["B", 21, 2]]
    b.table.resolve("edit", "p[A].sku")
    assert (rows(b.wb), b.conflicts()) == ([["Z", 11, 7], ["B", 21, 2]], [])


@pytest.mark.parametrize(("key", "conflicts"), [("Z", []), ("Y", ["p[A]"])])
def test_a_row_that_the_file_renames_too_counts_once(bench, key, conflicts):
    b = bench()
    b.table["A", "sku"] = "Z"
    b.save(f"{key},10,1 B,20,2")
    assert rows(b.wb) == [[key, 10, 1], ["B", 20, 2]]
    assert [one.id for one in b.table.conflicts] == conflicts


def test_a_new_row_is_not_taken_for_the_deleted_one_whose_place_it_has(bench):
    b = bench()
    b.table.delete("C")
    b.table.add({"sku": "N", "price": 5, "qty": 3})
    b.save("A,10,1 C,31,3")
    assert rows(b.wb) == [["A", 10, 1], ["C", 31, 3], ["N", 5, 3]]


@pytest.mark.parametrize("is_read", [True, False])
@pytest.mark.parametrize("meanwhile", ["B,20,2", "A,99,1 B,20,2"], ids=["row gone", "the same value"])
def test_a_scenario_is_the_same_whenever_it_was_read(bench, meanwhile, is_read):
    b = bench()
    s = b.overriding("A")
    s.table("p").delete("C")
    s.table("p")["B", "qty"] = 5
    b.save(meanwhile)
    if is_read:
        s["p"]
    b.save("A,11,8 B,21,2 C,30,3")
    assert rows(s) == [["A", 99, 8], ["B", 21, 5]]
    s.undo()
    b.save(meanwhile)
    s["p"]
    b.save("A,12,9 B,22,2 C,30,3")
    assert rows(s) == [["A", 99, 9], ["B", 22, 2]]
    s.redo()
    assert rows(s) == [["A", 99, 9], ["B", 22, 5]]


def test_a_deletion_is_reported_if_the_file_drops_the_row_and_has_it_again(bench):
    b = bench()
    b.table.delete("B")
    b.save("A,10,1")
    assert b.conflicts() == []
    with pytest.warns(UserWarning, match="has it again"):
        b.save(ABC)
    b.table.resolve("edit")
    assert (rows(b.wb), b.conflicts()) == ([["A", 10, 1], ["C", 30, 3]], [])


def test_a_row_with_a_new_key_keeps_its_place_in_a_changed_file(bench):
    b = bench()
    b.table["A", "sku"] = "X"
    b.save("A,10,1 B,20,2 C,31,3")
    assert rows(b.wb) == [["X", 10, 1], ["B", 20, 2], ["C", 31, 3]]


def test_skip_does_not_move_on_to_another_row(bench):
    b = bench()
    b.wb.table("p", b.file, key="sku", skip=[3])
    b.save("A,11,1 B,21,2 C,31,3")
    with pytest.raises(InvalidValue, match="row 3: skip= would now leave out 'N'"):
        b.save("A,12,1 N,5,5 B,22,2 C,32,3")
    assert rows(b.wb) == [["A", 11, 1], ["C", 31, 3]]
    b.wb.table("p", b.file, key="sku", skip=[4])
    assert b.wb["p"]["sku"].tolist() == ["A", "N", "C"]


def test_a_scenario_whose_table_has_failed_is_not_merged(bench):
    b = bench()
    s = b.overriding("A")
    b.save("A,5,1 D,4,4", "sku,cost,qty")
    with pytest.raises(InvalidValue, match=r"Nothing was merged: 'p' has failed in 's'.*'price' is gone"):
        b.wb.merge(s, prefer="theirs")
    assert rows(b.wb) == [["A", 5, 1], ["D", 4, 4]]


def test_without_a_key_a_scenarios_new_row_hides_none_of_its_parents(bench):
    b = bench(key=None)
    s = b.wb.scenario("s")
    s.table("p").add({"sku": "E", "price": 5, "qty": 5})
    b.table.add({"sku": "F", "price": 6, "qty": 6})
    with pytest.raises(ReactifactError, match="both sides added rows"):
        s["p"]
    b.wb.undo()
    b.wb.merge(s)
    b.table.add({"sku": "F", "price": 6, "qty": 6})
    assert rows(s) == rows(b.wb)


def test_a_merged_override_is_an_edit_of_the_file_as_it_is_now(bench):
    b = bench()
    b.wb.formula("total", lambda p: p["price"].sum())
    s = b.overriding("B")
    version = s.artifact("total").version
    b.save("A,10,1 B,21,2 C,30,3")
    assert (s.artifact("total").version, s.last_run.invoked) == (version, [])
    b.wb.merge(s)
    b.save("A,11,1 B,21,2 C,30,3")
    assert (b.wb["total"], b.conflicts()) == (140, [])
