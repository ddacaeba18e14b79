"""The kinds of fact that several layers share. A fact's key is a tuple that starts with its kind."""

from __future__ import annotations

from typing import Final

RULE: Final = "rule"  # (RULE, id): what defines an artifact
AGENT: Final = "agent"  # (AGENT, name): an agent
PINNED: Final = "pin"  # (PINNED, id): an override of a computed value
RUN_OF: Final = "run"  # (RUN_OF, agent, subject id or ""): what a run emitted
ANSWER: Final = "answer"  # (ANSWER, id): a human's answer
LINK: Final = "link"  # (LINK, source, relation, target): a link that the user made
CLAIM: Final = "claim"  # (CLAIM, "value" or a fact's first part, ...): a branch made this its own
DEFINITIONS: Final = (RULE, AGENT)
