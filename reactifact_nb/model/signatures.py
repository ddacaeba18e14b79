"""Turns a function's signature into its dependencies and contracts."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from inspect import Parameter
from types import SimpleNamespace
from typing import Any, NamedTuple, get_type_hints

from ..engine.core import rule_at
from ..errors import DefinitionError, ReactifactError
from ..history.snapshots import Lookup, fact
from ..values.address import Address, is_path
from ..values.parts import part_of
from ..values.validation import Contract, types_meeting
from .naming import AS_WRITTEN, Naming


class Wiring(NamedTuple):
    """How artifacts reach a function."""

    names: tuple[str, ...]
    """The artifact for each argument."""
    parameters: tuple[Parameter, ...]
    """The parameter for each argument."""
    defaults: dict[str, Any]
    """What stands in for an artifact that does not exist."""
    hints: dict[str, Any]


def is_async(function: Any) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


def wiring_of(
    name: str,
    function: Callable[..., Any],
    consumes: Sequence[str] | None = None,
    naming: Naming = AS_WRITTEN,
) -> Wiring:
    if not callable(function):
        raise DefinitionError(f"{name!r} needs a function, not {function!r}. For a value, use wb.input.")
    try:
        signature = inspect.signature(function)
    except ValueError:
        signature = inspect.Signature([Parameter("arguments", Parameter.VAR_POSITIONAL)])
    parameters = [p for p in signature.parameters.values() if p.kind is not Parameter.VAR_KEYWORD]
    hints = _hints(function, signature)
    if consumes is None:
        for parameter in parameters:
            if parameter.kind is Parameter.VAR_POSITIONAL:
                raise DefinitionError(
                    f"{name!r} takes *{parameter.name}, so say what it reads: consumes=[...]"
                )
        defaults = {naming.read(p.name): p.default for p in parameters if p.default is not Parameter.empty}
        return Wiring(tuple(naming.read(p.name) for p in parameters), tuple(parameters), defaults, hints)
    if isinstance(consumes, str) or not all(isinstance(parent, str) for parent in consumes):
        raise DefinitionError(f"consumes= of {name!r} must be a list of names, not {consumes!r}.")
    try:
        signature.bind(*consumes)
    except TypeError as error:
        raise DefinitionError(
            f"{name!r} cannot take the {len(consumes)} that it consumes: {error}."
        ) from None
    positional = [p for p in parameters if p.kind is not Parameter.KEYWORD_ONLY]
    receivers = tuple(positional[min(index, len(positional) - 1)] for index in range(len(consumes)))
    return Wiring(tuple(map(naming.read, consumes)), receivers, {}, hints)


def address_in(lookup: Lookup, text: str) -> Address:
    """A name with a dot is that of an artifact yet to come, unless one that exists has such a part."""
    found = Address.parse(text, lambda name: rule_at(lookup, name) is not None)
    if found is not None and found.path[:1] not in ("", "["):
        try:
            part_of(fact(lookup, found.name), found.path.partition("[")[0], found.name)
        except ReactifactError:
            found = None
    return found if found is not None and is_path(found.path) else Address.guess(text)


def _hints(function: Any, signature: inspect.Signature) -> dict[str, Any]:
    written = {name: p.annotation for name, p in signature.parameters.items()}
    written["return"] = signature.return_annotation
    namespace = getattr(inspect.unwrap(function), "__globals__", {})
    hints: dict[str, Any] = {}
    for name, annotation in written.items():
        if annotation is not Parameter.empty:
            holder = SimpleNamespace(__annotations__={name: annotation})
            try:
                hints |= get_type_hints(holder, namespace, include_extras=True)
            except NameError:
                continue  # a name that only a type checker or an enclosing function can see
    return hints


def needs_no_checks(wiring: Wiring, arguments: Sequence[Any], result: Any) -> bool:
    """Whether the annotations hold for all values of the types of these, passed by position."""
    hints = wiring.hints
    values = [*zip((p.name for p in wiring.parameters), arguments, strict=True), ("return", result)]
    by_position = all(p.kind is not Parameter.KEYWORD_ONLY for p in wiring.parameters)
    return by_position and all(type(v) in types_meeting(hints[name]) for name, v in values if name in hints)


def checked_call(
    name: str, function: Callable[..., Any], wiring: Wiring, may_lack: bool = False
) -> Callable[..., Any]:
    """`function` as one that takes its arguments by position and enforces its annotations."""
    contracts = [
        (index, Contract(wiring.hints[parameter.name]).check, f"What {name!r} reads from {parent!r}".__str__)
        for index, (parent, parameter) in enumerate(zip(wiring.names, wiring.parameters, strict=True))
        if parameter.name in wiring.hints
    ]
    keywords = [p.name for p in wiring.parameters if p.kind is Parameter.KEYWORD_ONLY]
    positional = len(wiring.names) - len(keywords)
    returns = wiring.hints.get("return", Any)
    if not contracts and not keywords and returns is Any:
        return function
    check_result = partial(Contract(returns).check, edge=f"The result of {name!r}".__str__)

    def call(*arguments: Any) -> Any:
        for index, check, edge in contracts:
            if not (may_lack and arguments[index] is None):
                check(arguments[index], edge)
        if keywords:
            return function(
                *arguments[:positional], **dict(zip(keywords, arguments[positional:], strict=True))
            )
        return function(*arguments)

    async def call_async(*arguments: Any) -> Any:
        return check_result(await call(*arguments))

    return call_async if is_async(function) else lambda *arguments: check_result(call(*arguments))
