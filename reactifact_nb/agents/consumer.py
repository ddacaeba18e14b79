"""What an agent reads, and how much of it its runs and the catalogue need to know."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

from ..code.fingerprints import Code
from ..engine.core import Rule
from ..engine.options import Options
from ..errors import DefinitionError
from ..model.artifacts import Artifact
from ..model.naming import Naming
from ..values.shapes import kinds_of


@dataclass(frozen=True)
class Consume:
    """Something that an agent reads: by default, the one artifact of a pydantic type.

    `id` names one artifact, which may then be of any type, such as a formula's result. `when` picks among
    artifacts, `many` takes them all, and `optional` runs without. `check` is a predicate on the data
    that must hold, or the run fails before it starts.

    >>> from pydantic import BaseModel
    >>> class Quote(BaseModel):
    ...     price: float
    >>> Consume(Quote, many=True, when=lambda quote: quote.data.price > 0).many
    True
    """

    artifact_type: Any = None
    _: KW_ONLY
    id: str | None = None
    when: Callable[[Artifact[Any]], Any] | None = None
    many: bool = False
    optional: bool = False
    check: Callable[[Any], Any] | None = None

    def __post_init__(self) -> None:
        if self.id is None and self.kind is None:
            raise DefinitionError(
                f"Consume takes a pydantic model class, not {self.artifact_type!r}. "
                'For a value of another type, name it: Consume(float, id="total").'
            )

    @cached_property
    def kind(self) -> str | None:
        kinds = kinds_of(self.artifact_type) if isinstance(self.artifact_type, type) else ()
        return kinds[0] if kinds else None

    @property
    def label(self) -> str:
        return self.id or str(self.artifact_type.__name__)


class Consumer(Rule):
    """An agent's place in the model, without its work."""

    name: str
    agent: Any
    """The object that the user declared."""
    llm: Any
    naming: Naming
    code: Code
    options: Options
    consumes: tuple[Consume, ...]
    remembers: tuple[str, ...]
    promised: tuple[str, ...]
    """The ids that it is known to write, which can therefore show a failure of its first run."""
    produced_kinds: list[str]
    deferred: bool
    """Whether it waits for `Runtime.run`."""

    @cached_property
    def consumed_kinds(self) -> list[str]:
        return [consume.kind for consume in self.consumes if consume.kind and consume.id is None]

    @cached_property
    def subject_kind(self) -> str | None:
        """The type for each artifact of which it runs, unless it runs once."""
        first = self.consumes[0] if self.consumes and self.options.wait == "all" else None
        return first.kind if first and first.id is None and not first.many else None

    def run_on(self, subject: str) -> Rule:
        raise NotImplementedError

    def check_output_pin(self, name: str) -> None:
        """Raise unless what it writes may be pinned."""
