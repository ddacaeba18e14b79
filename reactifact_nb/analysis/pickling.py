"""Pickles an evaluator for the user's own workers, with the functions and classes of the notebook."""

from __future__ import annotations

import io
import pickle
from typing import Any

import cloudpickle

from ..code.fingerprints import Code
from ..code.variables import Variable
from ..engine.options import NAMES, NO_FALLBACK, Options
from ..errors import DefinitionError
from ..history.records import ABSENT
from ..values.library_objects import shared_state
from ..values.sealed import Sealed


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, Code):
            return Code, (thing.subject, thing.settings)  # its variables would bring the whole notebook
        if isinstance(thing, Variable):
            return type(None), ()  # nothing is defined anew in a worker
        if isinstance(thing, Sealed) and not thing.dropped:
            return Sealed, (thing.peek(),)  # a table's version would bring all those before it
        if isinstance(thing, BaseException) and not _survives(thing):
            return RuntimeError, (repr(thing),)
        for place, shared in enumerate(shared_state()):
            if thing is shared:
                return _shared, (place,)  # a copy of a random generator would repeat its draws in each batch
        # These two are told by identity, which pickling loses.
        if thing is ABSENT:
            return _absent, ()
        if isinstance(thing, Options) and thing.fallback is NO_FALLBACK:
            return _options, ({name: getattr(thing, name) for name in NAMES if name != "fallback"},)
        return super().reducer_override(thing)


def _survives(error: BaseException) -> bool:
    try:
        return bool(pickle.loads(cloudpickle.dumps(error)))
    except Exception:
        return False


def _shared(place: int) -> Any:
    return shared_state()[place]


def _absent() -> Any:
    return ABSENT


def _options(given: dict[str, Any]) -> Options:
    return Options(**given)


def pack(thing: Any) -> bytes:
    buffer = io.BytesIO()
    try:
        _Packer(buffer).dump(thing)
    except (TypeError, pickle.PicklingError) as error:
        raise DefinitionError(
            f"The model cannot be sent to other processes: {error}. Open such a thing inside the formula "
            "that uses it, or pass a ThreadPoolExecutor."
        ) from error
    return buffer.getvalue()


def unpack(packed: bytes) -> Any:
    return pickle.loads(packed)
