"""Opens randomly damaged copies of the sample file. Each must be refused, or be read exactly as it was.

A program of its own, so that its memory and time can be capped: `python -m tests.storage.damage FOLDER`.
"""

import json
import random
import resource
import signal
import sys
from collections import Counter
from pathlib import Path

from reactifact_nb import StorageError, Workbench
from reactifact_nb.history.commits import CHANGES
from reactifact_nb.history.records import KEY, VALUE, VERSION
from reactifact_nb.values.digests import digest
from reactifact_nb.values.sealed import peeked
from tests.storage import sample  # noqa: F401  (the classes of its values)

FILES = 1000
PAGE = 4096
CPU_SECONDS_A_FILE = 5


def damaged(data, chance):
    data = bytearray(data)
    # The start of a page holds its structure, where damage is likeliest to mislead.
    at = chance.choice(
        [chance.randrange(len(data)), chance.randrange(0, len(data), PAGE) + chance.randrange(120)]
    )
    length = chance.choice([1, 2, 8, 100, PAGE])
    match chance.randrange(7):
        case 0 | 1:
            data[at] ^= 1 << chance.randrange(8)
        case 2:
            data[at : at + length] = chance.randbytes(length)
        case 3:
            data[at : at + length] = chance.choice([b"\0", b"\xff"]) * length
        case 4:
            del data[chance.choice([at + 1, at // PAGE * PAGE or 1]) :]
        case 5:
            data[at : at + chance.choice([0, length])] = chance.randbytes(chance.randrange(3))
        case 6:
            source, target = chance.sample(range(0, len(data), PAGE), 2)
            data[target : target + PAGE] = data[source : source + PAGE]
    return bytes(data)


def content(path):
    wb = Workbench(path)
    try:
        history = wb.engine.history
        return repr(history.lanes) + digest(
            [
                (
                    record[KEY],
                    record[VERSION],
                    peeked(record[VALUE]) if isinstance(record[KEY], str) else None,
                )
                for commit in history.commits
                for record in commit[CHANGES]
            ]
        )
    finally:
        wb.close()


def main(path):
    original = Path(__file__).with_name("format_1.rfx").read_bytes()
    path.write_bytes(original)
    expected, chance, outcomes = content(path), random.Random(0), Counter()
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for number in range(FILES):
        path.write_bytes(data := damaged(original, chance))
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_A_FILE)  # ends the process, even inside SQLite
        try:
            assert content(path) == expected, f"file {number} was misread"
            outcomes["unaffected"] += 1
        except StorageError as error:
            message = str(error).removeprefix(str(path))
            assert "damaged" in message or "newer" in message, f"file {number}: {message}"
            assert path.read_bytes() == data, f"file {number} was changed"
            outcomes["refused"] += 1
        assert list(path.parent.iterdir()) == [path]
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - memory
    print(json.dumps({**outcomes, "kilobytes grown": grown}))


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "damaged.rfx")
