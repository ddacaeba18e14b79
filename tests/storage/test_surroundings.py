"""What other programs do to a workbench's file, and leave beside it."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from reactifact_nb import StorageError, Workbench
from tests.storage.reopening import reopened


def touch(path):
    os.utime(path, (1e9, 1e9))


def rewrite(path):
    path.write_bytes(path.read_bytes())


def replace_by_copy(path):
    shutil.copy(path, path.with_name("synced")).replace(path)


def log_of(path):
    return path.with_name(path.name + "-wal")


def as_a_kill_leaves_it(path, folder):
    folder.mkdir()
    shutil.copy(log_of(path), folder)
    return shutil.copy(path, folder / path.name)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(autouse=True)
def commits_stay_in_the_log(monkeypatch):
    monkeypatch.setattr("reactifact_nb.storage.log_file.SETTLE_SECONDS", 60)


@pytest.mark.parametrize("disturb", [touch, rewrite, replace_by_copy, lambda path: path.chmod(0o600)])
def test_a_file_with_the_same_content_is_the_same_file(wb, path, disturb):
    wb.input("hours", 0)
    for hours, then in enumerate((wb.refresh, lambda: None, lambda: Workbench(path), wb.close)):
        wb["hours"] = 10 * hours + 1
        wb["hours"] = 10 * hours + 2
        disturb(path)
        then()
    wb = Workbench(path)
    assert [wb.at(commit)["hours"] for commit in range(1, wb.head + 1)] == [0, 1, 2, 11, 12, 21, 22, 31, 32]
    disturb(path)
    wb["hours"] = 40
    assert reopened(wb)["hours"] == 40


def test_other_content_is_noticed_although_its_size_and_time_are_the_same(wb, path):
    wb.input("hours", 10)
    wb.refresh()
    older = path.read_bytes()
    wb["hours"] = 11
    wb["hours"] = 12
    about = path.stat()
    path.write_bytes(older)
    os.utime(path, ns=(about.st_atime_ns, about.st_mtime_ns))
    assert len(older) == about.st_size
    with pytest.raises(StorageError, match="changed by another program"):
        wb["hours"] = 13
    assert (Workbench(path)["hours"], path.read_bytes()) == (10, older)


def with_an_old_log(path, clone, pages):
    """A clone of the finished file, beside the log that lay there while it was being worked on."""
    wb = Workbench(path)
    wb.inputs(hours=0, text="")
    wb["hours"] = 1
    old = as_a_kill_leaves_it(path, clone)
    wb.set(hours=2, text="x" * 4096 * pages)
    wb.close()
    shutil.copy(path, old)
    return old


@pytest.mark.parametrize("pages", [0, 10])
def test_an_old_log_is_never_applied(path, tmp_path, pages):
    clone = with_an_old_log(path, tmp_path / "clone", pages)
    before = contents(clone.parent)
    wb = Workbench(clone)
    assert wb["hours"] == 2
    wb.close()
    assert contents(clone.parent) == before
    wb = Workbench(clone)
    wb["hours"] = 3
    wb = reopened(wb)
    assert (wb["hours"], wb.undo(), wb["hours"]) == (3, True, 2)


def test_the_log_of_another_workbench_is_never_applied(wb, path, tmp_path):
    wb.input("hours", 0)
    for hours in range(20):
        wb["hours"] = hours
    clone = as_a_kill_leaves_it(path, tmp_path / "clone")
    other = Workbench(tmp_path / "other.rfx")
    other.input("rate", 5)
    other.close()
    shutil.copy(tmp_path / "other.rfx", clone)
    opened = Workbench(clone)
    assert list(opened) == ["rate"]
    opened.close()
    clone.unlink()
    assert list(Workbench(clone)) == []


def test_a_damaged_file_beside_an_old_log_is_refused_and_left_as_it_is(path, tmp_path):
    clone = with_an_old_log(path, tmp_path / "clone", 0)
    clone.write_bytes(clone.read_bytes().replace(b'["hours",2,', b'["hours",7,'))
    before = contents(clone.parent)
    with pytest.raises(StorageError, match="It was left as it is"):
        Workbench(clone)
    assert contents(clone.parent) == before


def test_the_log_that_a_kill_left_is_moved_into_the_file(wb, path, tmp_path):
    wb.input("hours", 0)
    wb["hours"] = 1
    left = as_a_kill_leaves_it(path, tmp_path / "left")
    touch(left)
    Workbench(left).close()
    assert list(contents(left.parent)) == [left.name]
    assert Workbench(left)["hours"] == 1


def test_a_file_that_was_compacted_while_open_is_not_written_to(wb, path, tmp_path):
    wb.input("hours", 0)
    wb.refresh()
    with closing(sqlite3.connect(compacted := shutil.copy(path, tmp_path / "compacted"))) as db:
        db.execute("VACUUM")
    shutil.copyfile(compacted, path)
    with pytest.raises(StorageError, match="changed by another program"):
        wb["hours"] = 1
    assert Workbench(path)["hours"] == 0
