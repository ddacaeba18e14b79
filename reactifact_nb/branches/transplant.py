"""Copies *sources* from another state: what users decide, as opposed to what is computed from it.

Undo, rollback, following and merging all end here. Results are never copied. They are recalled, by the
same test that decides whether anything else runs.
"""

from __future__ import annotations

from collections.abc import Iterable

from ..agents.facts import ANSWER, LINK
from ..agents.memory import CONTENTS
from ..engine.core import DEFINITIONS, RULE, Engine, Rule, rule_at
from ..history.commits import MERGE
from ..history.lineage import MERGED
from ..history.records import ABSENT, Key
from ..history.snapshots import Lookup, fact
from ..model.claims import CLAIM, claim
from ..model.inputs import Input
from ..model.pin_rule import PINNED, set_pin

CHOICES = (PINNED, ANSWER, LINK)
BOOKKEEPING = (CLAIM, MERGED[0], "overrides", "conflicts")


def declared(lookup: Lookup, key: Key) -> Rule | None:
    """The rule under `key`, unless the engine made it."""
    rule: Rule | None = fact(lookup, key)
    return rule if rule is not None and rule.declared else None


def transplant(engine: Engine, source: Lookup, keys: Iterable[Key], tolerant: bool = False) -> None:
    """Make the sources among `keys` what they are in `source`. The others are left to be recomputed."""
    keys = list(keys)
    facts = [key for key in keys if isinstance(key, tuple)]
    rules = {key: declared(source, key) for key in facts if key[0] in DEFINITIONS}
    rules = {key: rule for key, rule in rules.items() if rule is not declared(engine.state.get, key)}
    if rules:
        engine.define(rules, tolerant)
    for key in facts:
        if key[0] == PINNED:
            set_pin(engine, key, fact(source, key))
        elif key[0] in CHOICES or key[0] in BOOKKEEPING or (key[0] == CONTENTS and engine.kind == MERGE):
            engine.set_fact(key, fact(source, key))
        if key[0] in (ANSWER, CONTENTS):
            engine.graph.revisit(engine.graph.node(key[1]))
    names = dict.fromkeys(key for key in keys if isinstance(key, str))
    for name in (*names, *(key[1] for key in rules if key[0] == RULE and key[1] not in names)):
        rule, node = rule_at(engine.state.get, name), engine.graph.nodes.get(name)
        if isinstance(rule, Input) and node is not None:
            record = source(name) if name in names else None
            if record is not None and record.version is not None and isinstance(rule_at(source, name), Input):
                rule.restore(engine, node, record.value, source, tolerant=tolerant)
            elif (RULE, name) in rules:
                kept = node.hold is not ABSENT and isinstance(rule_at(engine.before(), name), Input)
                rule.restore(engine, node, node.value if kept else rule.default, tolerant=tolerant)


def transplant_as_own(engine: Engine, source: Lookup, keys: Iterable[Key]) -> None:
    """Transplant, and claim what that changes."""
    records = {key: engine.state.get(key) for key in keys}
    transplant(engine, source, records)
    for key, record in records.items():
        rule = rule_at(engine.state.get, key) if isinstance(key, str) else None
        if isinstance(rule, Input):
            rule.claim_changes(engine, None if record is None or record.hold else record.value)
        else:
            claim(engine, key)
