"""Kills a process that writes a workbench, over and over, and checks the file each time.

A program of its own, so that it can fork without threads: `python -m tests.storage.kills FOLDER`.
"""

import json
import os
import random
import signal
import sys
import time
from itertools import count
from pathlib import Path

from reactifact_nb import Workbench
from reactifact_nb.storage import log_file as file

KILLS = 100
KILLS_A_FILE = 5


def declare(wb):
    wb.inputs(n=0, text="")
    wb.formula("doubled", lambda n: 2 * n)
    return wb


def text_for(n):
    return str(n) * (n % 7) ** 5  # up to several pages


def write(path, pipe):
    file.SETTLE_BYTES = 100_000  # so that kills also land in checkpoints
    wb = declare(Workbench(path))
    for n in count(wb["n"] + 1):
        wb.set(n=n, text=text_for(n))
        os.write(pipe, f"{wb.head} {n}\n".encode())


def kill_once(path, chance):
    """The commits that had returned, each with the `n` that it set."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            write(path, writing)
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        # Most kills wait for the first edit. The others may land while the file is created or recovered.
        lines = [pipe.readline()] if chance.random() < 0.8 else []
        time.sleep(chance.uniform(0, 0.02))
        os.kill(child, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        return dict(map(int, line.split()) for line in (*lines, *pipe))


def main(folder):
    chance, checked = random.Random(0), 0
    for number in range(KILLS // KILLS_A_FILE):
        path, returned = folder / f"{number}.rfx", {}
        for _ in range(KILLS_A_FILE):
            returned |= kill_once(path, chance)
            if chance.random() < 0.5:
                Workbench(path).close()  # otherwise the next victim recovers it
        wb = declare(Workbench(path))
        for commit, n in returned.items():
            past = wb.at(commit)
            assert (past["n"], past["text"], past["doubled"]) == (n, text_for(n), 2 * n)
        assert wb["n"] >= max(returned.values(), default=0)
        assert (wb["text"], wb["doubled"]) == (text_for(wb["n"]), 2 * wb["n"])
        wb.close()
        checked += len(returned)
    print(json.dumps({"kills": KILLS, "commits": checked}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
