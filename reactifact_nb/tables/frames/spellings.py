"""Lets two states of a table be matched up after its column names or keys were written another way."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import pandas as pd

from .column_names import matching
from .row_keys import Key, keys_frame, row_ids


def written_like(model: pd.DataFrame, frame: pd.DataFrame, key: Key) -> pd.DataFrame:
    """Spell a frame's column names and keys as `model` does. If it does already, return it itself."""
    if not (frame.columns.is_unique and model.columns.is_unique):
        return frame
    names = {old: matching(old, model.columns) for old in frame.columns if old not in model.columns}
    if names := {old: new for old, new in names.items() if new is not None and new not in frame}:
        frame = frame.rename(columns=names)
    for name in key:
        if name in frame and name in model and (keys := _keys_like(model[name], frame[name])) is not None:
            frame = frame.copy(deep=False)
            frame[name] = keys
    return frame


def ids_like(model: pd.DataFrame, ids: list[Any], key: Key) -> list[Any]:
    """Spell the ids of rows as `model` does, whose keys may have turned from numbers into text, or back."""
    keys = keys_frame(ids, key)
    respelled = written_like(model, keys, key)
    return ids if respelled is keys else row_ids(respelled, key).tolist()


def with_uniform_keys(frame: pd.DataFrame, model: pd.DataFrame, key: Key) -> pd.DataFrame:
    """Undo the mix that `written_like` may leave: a key of numbers is text again if one row needs it."""
    for name in key:
        if frame[name].dtype == object and _is_numbers(model[name]):
            keys = frame[name].infer_objects()
            frame = frame.copy(deep=False)
            frame[name] = keys if _is_numbers(keys) else keys.astype("str")
    return frame


def _is_numbers(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def _keys_like(model: pd.Series, keys: pd.Series) -> pd.Series | None:
    """Turn numbers into the model's texts, or texts into numbers. None if they are of one kind."""
    if _is_numbers(keys) and pd.api.types.is_string_dtype(model):
        texts = _by_number(model)
        return pd.Series([texts.get(one, str(one)) for one in keys.tolist()], keys.index, model.dtype)
    if _is_numbers(model) and pd.api.types.is_string_dtype(keys):
        numbers = {text: number for number, text in _by_number(keys).items()}
        return pd.Series([numbers.get(one, one) for one in keys.tolist()], keys.index)
    return None


def _by_number(texts: Iterable[str]) -> dict[float, str]:
    """Pair each number with its plain spelling, or else with its only one, such as 03."""
    spellings: dict[float, set[str]] = defaultdict(set)
    for text in texts:
        with suppress(AttributeError, ValueError):
            spellings[int(text) if text.lstrip("-").isdecimal() else float(text)].add(text)
    return {
        number: str(number) if str(number) in found else min(found)
        for number, found in spellings.items()
        if len(found) == 1 or str(number) in found
    }
