"""Whatever goes wrong, the error is clear, and the file and the model are unharmed."""

import gc
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
from pydantic import AnyUrl, BaseModel, SecretBytes, SecretStr

from reactifact_nb import StorageError, Workbench, create_agent, produce
from reactifact_nb.storage.log_file import LogFile
from tests.storage.reopening import reopened


def python(*arguments):
    root = Path(__file__).parents[2]
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, cwd=root)


def outcome_of(program, folder):
    finished = python("-m", f"tests.storage.{program}", folder)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def elsewhere(path, code):
    """Run `code` in another process, where `wb` is the workbench at `path`."""
    return python("-c", f"from reactifact_nb import *; wb = Workbench({str(path)!r})\n{code}")


def test_a_hundred_kills_lose_no_commit_that_had_returned(tmp_path):
    outcome = outcome_of("kills", tmp_path)
    assert outcome["commits"] > outcome["kills"] == 100


def test_a_thousand_damaged_files_are_refused_or_unaffected(tmp_path):
    outcome = outcome_of("damage", tmp_path)
    assert outcome["refused"] > 500
    assert outcome["refused"] + outcome["unaffected"] == 1000
    assert outcome["kilobytes grown"] < 100_000


@pytest.mark.parametrize(
    "entry", ["[", "{}", '{"commit":[5,0,0,"edit",0,null,null],"records":[]}', "[" * 10**5]
)
def test_nonsense_with_a_right_checksum_is_refused(wb, path, entry):
    wb.engine.history.journal.file.append(entry)
    with pytest.raises(StorageError, match="is damaged"):
        reopened(wb)


def run_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(statement)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 3", "format 3, which is newer"),
        ("PRAGMA application_id = 0", "not a workbench file"),
        ("DELETE FROM log WHERE number = 2", "last entries are missing"),
        ("UPDATE log SET entry = replace(entry, '1234', '1235')", "entry 2 fails its checksum"),
        ("CREATE TRIGGER t AFTER INSERT ON log BEGIN DELETE FROM log; END", "not those of a workbench"),
    ],
)
def test_a_file_that_is_not_as_it_was_written_is_refused_untouched(wb, path, statement, message):
    wb.input("hours", 1234)
    wb.close()
    run_sql(path, statement)
    before = path.read_bytes()
    with pytest.raises(StorageError, match=message):
        Workbench(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_path_that_cannot_be_a_workbench_is_refused(tmp_path):
    (tmp_path / "prices.csv").write_text("sku,price")
    for name, message in {
        "prices.csv": "not a workbench",
        "": "not a file",
        "a/b.rfx": "folder does not",
    }.items():
        with pytest.raises(StorageError, match=message):
            Workbench(tmp_path / name)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["sku,price"]


def test_a_second_process_is_refused_until_the_first_lets_go(wb, path):
    wb.input("hours", 10)
    shutil.copy(path, path.with_name("backup.rfx"))  # which takes away a lock on the file itself
    assert "is open in another kernel" in elsewhere(path, "wb['hours'] = 99").stderr
    wb["hours"] = 11
    wb.close()
    with pytest.raises(StorageError, match="has been closed"):
        wb["hours"] = 12
    assert elsewhere(path, "print(wb['hours']); wb['hours'] = 99").stdout == "11\n"
    assert (wb["hours"], Workbench(path)["hours"]) == (11, 99)


def test_a_workbench_that_is_no_longer_used_lets_go(path):
    Workbench(path).input("hours", 10)
    gc.collect()
    assert list(path.parent.iterdir()) == [path]


def test_a_copy_of_an_open_file_soon_has_the_last_edit(wb, path):
    wb.input("hours", 10)
    deadline = time.monotonic() + 20
    while b'"hours"' not in path.read_bytes() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert wb.engine.history.journal.file.is_current()  # this also waits until the checkpoint is over
    assert Workbench(shutil.copy(path, path.with_name("copy.rfx")))["hours"] == 10


def test_a_copy_after_a_cell_has_the_last_edit(wb, path):
    wb.input("hours", 10)
    wb.refresh()
    assert Workbench(shutil.copy(path, path.with_name("copy.rfx")))["hours"] == 10


def test_a_file_that_is_renamed_takes_the_last_edit_along(wb, path):
    wb.input("hours", 10)
    assert Workbench(path.rename(path.with_name("renamed.rfx")))["hours"] == 10


def test_edits_do_not_go_to_a_file_that_was_deleted_or_replaced(wb, path):
    wb.input("hours", 10)
    wb = reopened(wb)
    backup = shutil.copy(path, path.with_name("backup.rfx"))
    wb["hours"] = 11
    path.unlink()
    with pytest.raises(StorageError, match="moved, deleted or changed"):
        wb["hours"] = 12
    fresh = Workbench(path)
    assert (wb["hours"], list(fresh)) == (11, [])
    fresh.input("other", 1)
    shutil.move(backup, path)
    assert Workbench(path)["hours"] == 10


@pytest.mark.parametrize("restored", [shutil.copyfile, shutil.move])
def test_a_backup_that_is_put_back_at_once_is_what_opens(wb, path, restored):
    wb.input("hours", 10)
    wb = reopened(wb)
    backup = shutil.copy(path, path.with_name("backup.rfx"))
    for hours in range(100):
        wb["hours"] = hours
    restored(backup, path)
    assert Workbench(path)["hours"] == 10


FILL_THE_DISK = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
wb.input("text", "")
wb.formula("length", lambda text: len(text))
_, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, hard))
try:
    for size in range(10_000, 20_000):
        wb["text"] = "x" * size
except StorageError as error:
    print(error)
assert wb["length"] == len(wb["text"]) == size - 1
resource.setrlimit(resource.RLIMIT_FSIZE, (hard, hard))
wb["text"] = "room again"
"""


def test_a_full_disk_refuses_the_edit_and_work_goes_on_afterwards(path):
    finished = elsewhere(path, FILL_THE_DISK)
    assert "If the disk is full, free some space" in finished.stdout, finished.stderr
    wb = Workbench(path)
    assert wb["text"] == "room again"
    assert (wb.undo(), set(wb["text"])) == (True, {"x"})


def test_an_interrupt_just_after_writing_leaves_the_file_like_the_model(wb, monkeypatch):
    wb.input("tags", ["a"])
    append = LogFile.append

    def interrupted(*arguments):
        append(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(LogFile, "append", interrupted)
        with pytest.raises(KeyboardInterrupt):
            wb["tags"] = ["lost"]
    wb["tags"] = ["b"]
    head, wb = wb.head, reopened(wb)
    assert (wb.head, wb["tags"], wb.artifact("tags").version) == (head, ["b"], 1)


def test_an_unstorable_value_is_refused_wherever_it_would_have_to_be_kept(wb):
    wb.input("options", {})
    wb.formula("size", lambda options: len(options))
    head = wb.head
    for change in (
        lambda: wb.input("tool", object()),
        lambda: wb.set(options={"key": [len]}),
        lambda: wb.pin("size", len),
        lambda: wb.scenario("odd", options={"key": len}),
    ):
        with pytest.raises(StorageError, match="cannot be stored, because of an object of type"):
            change()
    assert (wb.head, list(wb), list(wb.branches), wb["size"]) == (head, ["options", "size"], ["main"], 0)
    wb["options"] = {"a": 1}
    assert reopened(wb)["options"] == {"a": 1}


class Login(BaseModel):
    password: SecretStr


@pytest.mark.parametrize(
    "secret",
    [
        SecretStr("hunter2"),
        [SecretBytes(b"hunter2")],
        Login(password="hunter2"),
        AnyUrl("db://me:hunter2@x/"),
    ],
)
def test_secrets_are_never_written(wb, path, secret):
    with pytest.raises(StorageError, match="Secrets are never written"):
        wb.input("key", secret)
    wb.formula("derived", lambda: secret, cache=True)
    wb.add(create_agent("vault", produces=[produce()(lambda effects: effects.create(secret, id="made"))]))
    assert wb["derived"] == wb["made"] == secret
    wb.close()
    assert b"hunter2" not in path.read_bytes()
    assert b"aHVudGVyMg" not in path.read_bytes()


def test_a_key_in_source_output_or_error_is_not_written(wb, path, monkeypatch):
    monkeypatch.setenv("RATES_TOKEN", "env-5512-token")

    @wb.formula
    def rate():
        api_key = "sk-live-83Hq2LmX9aB4"
        print("using", api_key, os.environ["RATES_TOKEN"])
        raise ValueError(f"{api_key} was refused")

    wb.close()
    content = path.read_bytes()
    assert b"using [hidden] [hidden]" in content
    assert b"83Hq2LmX9aB4" not in content
    assert b"env-5512" not in content


def test_threads_write_one_serial_history(wb):
    wb.inputs(**{f"n{thread}": 0 for thread in range(4)})

    def edit(name):
        for value in range(1, 200):
            wb[name] = value

    threads = [threading.Thread(target=edit, args=(name,)) for name in wb]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert list(wb.history()["message"]) == list(reopened(wb).history()["message"])
