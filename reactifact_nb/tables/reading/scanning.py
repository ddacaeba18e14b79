"""Looks at a column's bytes at the speed of memory, which rule out slower work cell by cell."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reactifact_nb.tables.reading.cells import Array, Content, chunks, some

ODD_CHARACTER = r"[\p{M}\x{1160}-\x{11ff}]|\x{85}|[^\P{Z} ]"
"""One that may join the letter before it, or a space beyond ASCII."""
# The bytes that those start with. Latin, Greek, Cyrillic and Chinese letters start with others.
_ODD_FIRST_BYTE, _ODD_FIRST_RANGES = 0xC2, [(0xCC, 0xCD), (0xD2, 0xE3), (0xEA, 0xEA), (0xEF, 0xF3)]
_BLOCK = 1 << 18  # so many bytes stay in the processor's cache from one pass to the next


def only_between(text: Array, first: str, last: str) -> bool:
    """Prove that a column has only ASCII characters of this range."""
    return all(ord(first) <= content.min() and content.max() <= ord(last) for _, content in _bytes(text))


def holds(text: Array, character: str) -> bool:
    """Tell whether any cell has this ASCII character."""
    return any((content == ord(character)).any() for _, content in _bytes(text))


def count_of(data: Content, character: str) -> int:
    """Count as `bytes.count` does, several times faster."""
    view, byte = np.frombuffer(data, np.uint8), ord(character)
    return sum(int(np.count_nonzero(view[at : at + _BLOCK] == byte)) for at in range(0, len(view), _BLOCK))


def may_start_with(text: Array, character: str) -> bool:
    """Rule out that a cell of several characters starts with this one."""
    for edges, content in _bytes(text):
        found = np.flatnonzero(content.take(edges[:-1], mode="clip") == ord(character))
        if (edges[found + 1] - edges[found] > 1).any():
            return True
    return False


def may_be_untidy(text: Array) -> bool:
    """Rule out that a cell starts or ends with a space, or has an `ODD_CHARACTER`."""
    for edges, content in _bytes(text):
        least = content.view(np.int8).min()  # beyond ASCII, it is negative
        if least <= ord(" ") and content.take(np.append(edges, edges - 1), mode="clip").min() <= ord(" "):
            return True
        if least < 0 and _has_odd_character(content):
            return True
    return False


def has_odd_character(text: Array) -> bool:
    """Tell whether any cell has an `ODD_CHARACTER`."""
    return any(_has_odd_character(content) for _, content in _bytes(text))


def _has_odd_character(content: NDArray[np.uint8]) -> bool:
    blocks = range(0, len(content), _BLOCK)
    starts = np.concatenate([at + _odd_starts(content[at : at + _BLOCK]) for at in blocks])
    if not len(starts):
        return False
    if len(starts) * 8 < len(content):  # else picking them out takes longer than the search
        content = content.take(np.add.outer(starts, np.arange(4)), mode="clip")
    characters = pa.array([content.tobytes()], pa.large_binary()).view(pa.large_string())
    return some(pc.match_substring_regex(characters, ODD_CHARACTER))


def _odd_starts(content: NDArray[np.uint8]) -> NDArray[np.intp]:
    top, found = content.max(), content == _ODD_FIRST_BYTE
    for first, last in _ODD_FIRST_RANGES:
        if first <= top:
            found |= content - first <= last - first
    return np.flatnonzero(found)


def may_be_framed(
    text: Array, first_words: tuple[str, ...], last_words: tuple[str, ...]
) -> NDArray[np.bool_]:
    """Tell by three letters which cells of one chunk may start or end with a word, in any letter case."""
    for edges, content in _bytes(text):
        starts = _fingerprints(content, edges[:-1])
        ends = _fingerprints(content, edges[1:] - 3)
        return _wanted(first_words, 0).take(starts) | _wanted(last_words, -3).take(ends)
    return np.zeros(len(text), bool)


def _fingerprints(content: NDArray[np.uint8], at: NDArray[np.int64]) -> NDArray[np.integer]:
    """Join the five bits that tell letters apart, of three bytes in a row."""
    one, two, three = (content[min(skip, len(content) - 1) :].take(at, mode="clip") & 31 for skip in range(3))
    return one.astype(np.uint16) << 10 | two.astype(np.uint16) << 5 | three


@cache
def _wanted(words: tuple[str, ...], at: int) -> NDArray[np.bool_]:
    letters = np.frombuffer(b"".join(word.encode()[at:][:3] for word in words), np.uint8)
    return np.bincount(_fingerprints(letters, np.arange(0, len(letters), 3)), minlength=1 << 15) > 0


def halved(text: Array, at: NDArray[np.int64]) -> Array:
    """Cut each cell of one chunk after so many bytes, and return all halves in turn. Nothing is copied."""
    edges = _edges(text)
    both = edges.repeat(2)[:-1]
    both[1::2] += at
    return pa.Array.from_buffers(text.type, 2 * len(text), [None, pa.py_buffer(both), text.buffers()[2]])


def content_of(text: Array) -> NDArray[np.uint8]:
    """Return the bytes of one chunk's cells, end to end."""
    edges = _edges(text)
    return np.frombuffer(text.buffers()[2], np.uint8)[edges[0] : edges[-1]]


def lengths_of(text: Array) -> NDArray[np.int64]:
    """Return how many bytes each cell of one chunk has."""
    return np.diff(_edges(text))


def _bytes(text: Array) -> Iterator[tuple[NDArray[np.int64], NDArray[np.uint8]]]:
    """Yield for each chunk where its cells start, and their bytes."""
    for chunk in filter(len, chunks(text)):
        edges = _edges(chunk)
        if (first := edges[0]) < edges[-1]:
            yield edges - first if first else edges, content_of(chunk)


def _edges(chunk: Array) -> NDArray[np.int64]:
    return np.frombuffer(chunk.buffers()[1], np.int64, len(chunk) + 1, chunk.offset * 8)
