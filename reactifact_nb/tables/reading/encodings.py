"""A text file's bytes as UTF-8."""

import codecs
import re
from itertools import islice

import pyarrow as pa

from reactifact_nb.errors import InvalidValue
from reactifact_nb.tables.reading.assumptions import tell
from reactifact_nb.tables.reading.cells import Content, cast

_WESTERN = "cp1252"
_OTHERS = [
    *("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "mac_roman"),
    *("cp932", "cp949", "gb18030", "big5"),
]
_WORD_BEYOND_ASCII = re.compile(rb"(?<![A-Za-z\x80-\xff])(?=[A-Za-z]*+[\x80-\xff])[A-Za-z\x80-\xff]{3,}")
_CHARACTER_BEYOND_ASCII = re.compile(r"[^\0-\x7f]")
_JUDGED_WORDS = 2_000
# By how much chardet must prefer another code page. Its first choice alone is often wrong for short lists.
_CLEAR_FACTOR, _CLEAR_LEAD = 2.5, 0.015


def as_utf8(origin: str, data: Content, encoding: str | None) -> Content:
    """Decode a file. With no `encoding`, it is UTF-8, UTF-16 with a byte-order mark, or Windows-1252."""
    if encoding is None and _is_utf8(data):
        return data[3:] if data[:3].to_pybytes() == codecs.BOM_UTF8 else data
    marked = data[:2].to_pybytes() in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    if encoding is None and not marked:
        _refuse_other_code_pages(origin, data)
    try:
        text = str(data, encoding or ("utf-16" if marked else _WESTERN))
    except (UnicodeError, LookupError) as error:
        raise InvalidValue(
            f"{origin} is not {encoding or 'UTF-8, UTF-16 or Windows-1252'} text ({error}). "
            'Save it as UTF-8, or pass its encoding, such as encoding="cp1251".'
        ) from None
    if encoding is None and not marked and (found := _CHARACTER_BEYOND_ASCII.search(text)):
        around = text[max(found.start() - 20, 0) : found.end() + 20]
        word = next(cell for cell in re.split(r'[,;|"\t\r\n]', around) if found[0] in cell)
        cure = f'If that is misspelled, pass its encoding, such as "cp1250"; if not, encoding="{_WESTERN}".'
        tell(origin, f"The file is not UTF-8, and was read as Windows-1252, which gives {word!r}. {cure}")
    return pa.py_buffer(text.removeprefix("\ufeff").encode())


def _is_utf8(data: Content) -> bool:
    ends = pa.array([0, len(data)], pa.int64()).buffers()[1]
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, data])
    return cast(whole, pa.large_string()) is not None


def _refuse_other_code_pages(origin: str, data: Content) -> None:
    """Ask chardet about the words in doubt. A table's codes and numbers would drown them."""
    import chardet

    found = islice(_WORD_BEYOND_ASCII.finditer(data), _JUDGED_WORDS)
    if not (words := b" ".join(dict.fromkeys(bytes(word[0]) for word in found))):
        return
    guesses = chardet.detect_all(words, ignore_threshold=True, include_encodings=[_WESTERN, *_OTHERS])
    readings = [(words.decode(one["encoding"] or _WESTERN, "replace"), one["confidence"]) for one in guesses]
    western, (best, confidence) = words.decode(_WESTERN, "replace"), readings[0]
    for_western = max((sure for text, sure in readings if text == western), default=0)
    if confidence > max(for_western * _CLEAR_FACTOR, for_western + _CLEAR_LEAD):
        name = codecs.lookup(guesses[0]["encoding"] or _WESTERN).name
        one, other = next(
            pair for pair in zip(best.split(" "), western.split(" "), strict=False) if pair[0] != pair[1]
        )
        raise InvalidValue(
            f'{origin} is not UTF-8, and a word could be {one!r} or {other!r}. Pass encoding="{name}" for '
            f'the first or encoding="{_WESTERN}" for the second, or save the file as UTF-8.'
        )
