"""Finds the files that code may read without Python's knowing, as polars and Arrow do, from its texts."""

from __future__ import annotations

import re
from collections.abc import Collection
from glob import escape, iglob
from itertools import islice
from os.path import dirname
from typing import Final

from ..state.files import Kind, Place
from .code import Code

MOST_FILES: Final = 1_000
_FILE_NAME: Final = re.compile(r"[^\0\n*]{1,250}\.[A-Za-z]\w{0,7}")
_PATTERN_OR_END: Final = re.compile(
    r"[^\0\n]{0,250}\.(parquet|arrow|feather|ipc|csv|tsv|n?d?json|xlsx|h5|nc)"
)


def files_named(code: Code) -> list[Place]:
    """The databases that it is connected to, and the files that it spells out."""
    texts = code.reach.texts if code.reads_unseen else ()
    files = [(Kind.FILE, text) for text in texts if _FILE_NAME.fullmatch(text)]
    return [*files, *(place for found in code.reach.found for place in found.databases)]


def files_resembling(code: Code, touched: Collection[Place]) -> list[Place]:
    """Those that fit a pattern or the pieces of `f"data/{year}.parquet"`, unless the run opened one."""
    texts = [text for text in code.reach.texts if "\0" not in text] if code.reads_unseen else []
    places: list[Place] = []
    for end in filter(_PATTERN_OR_END.fullmatch, texts):
        if "*" in end:
            patterns = {end}
        elif end[0] in "._-" and not any(path != end and path.endswith(end) for _, path in touched):
            patterns = {f"{escape(start)}{gap}{escape(end)}" for start in ("", *texts) for gap in ("*", "/*")}
        else:
            continue
        for pattern in sorted(patterns):
            found = list(islice(iglob(pattern, recursive=True), MOST_FILES))  # noqa: PTH207 (it may be absolute)
            places += [(Kind.FILE, path) for path in found]
            if "*" in end:
                places += {(Kind.FOLDER, dirname(path) or ".") for path in found}  # noqa: PTH120
    return places
