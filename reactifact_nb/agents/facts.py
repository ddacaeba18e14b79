"""The kinds of fact that agents keep in a state."""

from __future__ import annotations

from typing import Final

from ..history.snapshots import FactKind, fact_kind
from .questions import Answer

RUN_OF: Final = "run"  # (RUN_OF, agent, subject id or ""): a node, whose value is what the run emitted
ANSWER: FactKind[Answer] = fact_kind("answer")  # (ANSWER, id): a person's answer
LINK: FactKind[bool] = fact_kind("link")  # (LINK, source, relation, target): a link that the user made
