"""Lets two states of a table be matched up after its names, keys or order were written another way."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from .frame_diff import Positions, positions_in
from .keys import Key, is_numbered
from .names import matching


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


def with_uniform_keys(frame: pd.DataFrame, model: pd.DataFrame, key: Key) -> pd.DataFrame:
    """Undo the mix that `written_like` may leave: a key of numbers is text again if one row needs it."""
    for name in key:
        if frame[name].dtype == object and _is_numbers(model[name]):
            keys = frame[name].infer_objects()
            frame = frame.copy(deep=False)
            frame[name] = keys if _is_numbers(keys) else keys.astype("str")
    return frame


def in_their_order(
    merged: pd.DataFrame, base: pd.DataFrame, ours: pd.DataFrame, theirs: pd.DataFrame, key: Key
) -> pd.DataFrame:
    """Order rows and columns as they did, unless we changed the order too. What only we have goes last."""
    if ours.columns.equals(base.columns) and not merged.columns.equals(theirs.columns):
        shared = [name for name in theirs.columns if name in merged.columns]
        merged = merged[[*shared, *(name for name in merged.columns if name not in theirs.columns)]]
    if not key and is_numbered(ours):
        return merged
    in_base = positions_in(base, ours, key)
    if not _ascend(in_base[in_base >= 0]) or _ascend(_new_last(positions_in(base, theirs, key), len(base))):
        return merged
    return in_order_of(merged, positions_in(theirs, merged, key), len(theirs))


def in_order_of(frame: pd.DataFrame, positions: Positions, length: int) -> pd.DataFrame:
    """Order rows by their positions in a frame of this length. Those that it lacks (-1) go last."""
    ordered = frame.take(np.argsort(_new_last(positions, length), kind="stable"))
    return ordered.reset_index(drop=True) if is_numbered(frame) else ordered


def _new_last(positions: Any, length: int) -> Any:
    return np.where(positions < 0, length, positions)


def _ascend(positions: Any) -> bool:
    return bool((np.diff(positions) >= 0).all())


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
