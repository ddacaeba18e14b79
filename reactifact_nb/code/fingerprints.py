"""The meaning of a formula's or an agent's code, including the helpers and globals that it reaches."""

from __future__ import annotations

import decimal
import inspect
import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import copy_context
from functools import cached_property, partial
from types import FunctionType
from typing import Any
from weakref import WeakSet

from ..errors import BackDoorError
from ..values.digests import Found, digest, hash_text
from ..values.shapes import ATOMS
from .arithmetic import look_at_arithmetic
from .bytecode import mutates_arguments, usage
from .reach import LOOKS_UP_BY_TEXT, Reach
from .touches import listen
from .variables import Variable, held_object

# Libraries such as polars and Arrow read files without Python's knowing, and a test of a path opens none.
_READS_UNSEEN = re.compile(
    r"(read|scan|load|open)(_\w+)?|exists|is_?file|stat|getsize|getmtime|dataset|\w*File|sql"
)
_INERT = frozenset({"builtins", "math", "typing", "annotated_types", "pydantic", "pydantic_core"})
"""Packages that neither print nor keep settings. Annotations bring most of them in."""
_PRINTS = frozenset({"print", "help", "display"})

_outgrown: WeakSet[FunctionType | type] = WeakSet()


def mark_outgrown(thing: FunctionType | type, is_outgrown: bool) -> None:
    if is_outgrown != (thing in _outgrown):
        (_outgrown.add if is_outgrown else _outgrown.discard)(thing)
        Variable.changes += 1


class Code:
    """Fingerprints `subject`, a function or any other object, together with its `settings`."""

    def __init__(
        self, subject: Any, settings: Any = None, shown: Sequence[Any] = (), texts: Iterable[str] = ()
    ) -> None:
        """`texts` are given to it from outside, and may name a variable or a file."""
        listen()
        look_at_arithmetic()
        self.subject = subject
        self.settings = settings
        self.shown = shown or [subject]
        found, plain = Found(texts=dict.fromkeys(texts)), _is_only_code(subject)
        own = digest((subject if plain else None, settings), found)
        self.reach = reach = Reach(found, [] if plain else [held_object(subject)])
        self.outgrown = self._outgrown_now()
        """The name of a definition that has been rewritten since a part of this was built from it."""
        reached = "".join(f"{variable.name}={variable.digest}" for variable in reach.variables)
        self.fingerprint = hash_text(own + reached + self.outgrown)
        self.written = self._may_change()
        """The variables that a run may change itself, and for each whether it may assign it."""
        self._tried = {each for each, found in reach.variables.items() if found.foreign} - self.written.keys()
        """Those with foreign objects, until a run has shown that it leaves them alone."""
        self.written |= dict.fromkeys(self._tried, False)

    def _may_change(self) -> dict[Variable, bool]:
        functions, variables = self.reach.functions, self.reach.variables
        uses = [usage(function.__code__) for function in functions]
        rebound = {name for used in uses for name in used.rebound}
        mutated = {name for used in uses for name in used.mutated}
        # A helper or method that mutates its arguments may be handed any of them, and a formula its defaults.
        setters = ("__init__", "__post_init__")
        mutators = [f for f in functions if f.__name__ not in setters and mutates_arguments(f.__code__)]
        any_of_them = any(function is not self.subject for function in mutators)
        mutated |= {""} if mutators else set()
        return {
            each: each.name in rebound
            for each in variables
            if each.name in rebound or (each.seen.mutable and (any_of_them or each.name in mutated))
        }

    @property
    def outdated(self) -> bool:
        changed = any(found is not variable.found for variable, found in self.reach.variables.items())
        return changed or self.outgrown != self._outgrown_now()

    def _outgrown_now(self) -> str:
        things = filter(_outgrown.__contains__, self.reach.built_from if _outgrown else ())
        return next((thing.__qualname__.partition(".")[0] for thing in things), "")

    def has_changed(self) -> bool:
        """Whether running it now would not be running this fingerprint."""
        for variable in self.reach.variables:
            variable.check()
        return self.outdated and self.again().fingerprint != self.fingerprint

    def again(self) -> Code:
        """The same subject, with its globals and helpers as they are now."""
        code = Code(self.subject, self.settings, self.shown)
        if code.fingerprint != self.fingerprint:
            code.forget()
        return code

    def forget(self) -> None:
        """Make helpers that remember their results compute them again."""
        for found in self.reach.found:
            for memo in found.memos:
                memo.cache_clear()

    @cached_property
    def connections(self) -> list[Variable]:
        return [variable for variable, found in self.reach.variables.items() if found.connections]

    @cached_property
    def reads_unseen(self) -> bool:
        return any(map(_READS_UNSEEN.fullmatch, self.reach.names))

    @cached_property
    def takes_names(self) -> bool:
        """Whether a text that it is given may name a variable or a file."""
        return self.reads_unseen or not LOOKS_UP_BY_TEXT.isdisjoint(self.reach.names)

    @property
    def _uses_no_library(self) -> bool:
        return self.reach.packages <= _INERT

    @cached_property
    def may_print(self) -> bool:
        calls_unseen = any(found.foreign for found in self.reach.found) or self.takes_names
        return calls_unseen or not self._uses_no_library or not _PRINTS.isdisjoint(self.reach.names)

    @property
    def needs_run_context(self) -> bool:
        """Whether a run needs `running` around it."""
        return bool(self.written) or "decimal" in self.reach.packages

    @contextmanager
    def running(self) -> Iterator[None]:
        """Within this, changes to the variables that it writes are no edits."""
        with ExitStack() as stack:
            for variable, assigns in list(self.written.items()):
                stack.enter_context(variable.lent(assigns))
            stack.enter_context(self._own_arithmetic())
            yield
        while self._tried:
            if not (variable := self._tried.pop()).drifted:
                del self.written[variable]

    def _own_arithmetic(self) -> AbstractContextManager[Any]:
        return decimal.localcontext() if "decimal" in self.reach.packages else nullcontext()

    def isolated(self, call: Callable[..., Any]) -> Callable[..., Any]:
        """`call`, without the means to leave a library's settings changed for the next formula."""
        if self._uses_no_library:
            return call
        if "decimal" in self.reach.packages:
            call = partial(_with_own_arithmetic, call)
        return lambda *arguments: copy_context().run(call, *arguments)

    def refuse_back_doors(self, name: str, watched: Collection[str], bound: Mapping[int, str]) -> None:
        self.refuse_watched(name, watched)
        self.refuse_bound(name, bound)

    def refuse_watched(self, name: str, watched: Collection[str]) -> None:
        for variable in self.reach.variables.keys() - self.reach.guessed:
            if variable.in_notebook and variable.name in watched:
                raise BackDoorError(
                    f"{name!r} reads the watched variable {variable.name!r} as a global, which would ignore "
                    f"scenarios and sweeps. Add a parameter {variable.name!r} instead."
                )

    def refuse_bound(self, name: str, bound: Mapping[int, str]) -> None:
        for variable in self.reach.variables if bound else ():
            for artifact in map(bound.__getitem__, variable.seen.identities & bound.keys()):
                raise BackDoorError(
                    f"{name!r} reads a widget through {variable.name!r}, which would ignore scenarios. "
                    f"Add a parameter {artifact.partition('.')[0]!r} instead."
                )

    @cached_property
    def source(self) -> str:
        from ..redaction import redact_source

        texts = []
        for part in self.shown:
            try:
                texts.append(textwrap.dedent(inspect.getsource(part)).strip())
            except (OSError, TypeError):
                texts.append(
                    f"# The source of {getattr(part, '__name__', type(part).__name__)} is not on file."
                )
        return redact_source("\n\n".join(texts))


def _is_only_code(subject: Any) -> bool:
    """Whether it is a function, with no default that could change."""
    if not isinstance(subject, FunctionType):
        return False
    defaults = (*(subject.__defaults__ or ()), *(subject.__kwdefaults__ or {}).values())
    return ATOMS.issuperset(map(type, defaults)) and not vars(subject)


def _with_own_arithmetic(call: Callable[..., Any], *arguments: Any) -> Any:
    with decimal.localcontext():
        return call(*arguments)
