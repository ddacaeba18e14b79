"""Finds the files that code may read without Python's knowing, as polars and Arrow do, from its texts."""

# Most of these texts are no paths, and making a `Path` of each would be slow.
# ruff: noqa: PTH111, PTH118, PTH120, PTH207

from __future__ import annotations

import re
from collections.abc import Collection
from glob import escape, iglob
from itertools import islice, product
from os.path import dirname, expanduser, isdir, isfile, join
from typing import Final

from ..values.places import DATA_ENDINGS, Kind, Place
from .fingerprints import Code

MOST_FILES: Final = 1_000
_FILE_NAME: Final = re.compile(r"[^\0\n*]{1,250}\.[A-Za-z]\w{0,7}")
_PATTERN_OR_END: Final = re.compile(rf"[^\0\n]{{0,250}}\.({DATA_ENDINGS})")


def files_named(code: Code) -> list[Place]:
    """The files behind its objects, and those that it spells out, also as `FOLDER / "2027" / "costs.csv"`."""
    texts = [expanduser(text) for text in code.reach.texts if "\0" not in text] if code.reads_unseen else []
    names = list(filter(_FILE_NAME.fullmatch, texts))
    folders = list(filter(isdir, texts if names else ()))
    folders += filter(isdir, _joined(folders, texts))
    files = [(Kind.FILE, path) for path in (*names, *filter(isfile, _joined(folders, names)))]
    return [*files, *(place for found in code.reach.found for place in found.places)]


def _joined(folders: list[str], names: list[str]) -> list[str]:
    return [join(folder, name) for folder, name in islice(product(folders, names), MOST_FILES)]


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
            found = list(islice(iglob(pattern, recursive=True), MOST_FILES))
            places += [(Kind.FILE, path) for path in found]
            if "*" in end:
                places += {(Kind.FOLDER, dirname(path) or ".") for path in found}
    return places
