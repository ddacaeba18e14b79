"""The changes that users make. Each function here is a `change` for `Engine.write`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ..engine.core import AGENT, DEFINITIONS, RULE, Engine, Node, Rule
from ..engine.fast_path import end_shortcuts
from ..engine.tasks import has_outcome
from ..errors import BackDoorError, DefinitionError, UnknownArtifact
from ..history.commits import CREATE, EDIT
from ..history.records import ABSENT
from ..values.address import Address, joined
from ..values.parts import with_parts
from ..values.sealed import Sealed
from .claims import claim, claim_on
from .inputs import Input
from .naming import checked_name
from .pin_rule import pin_keys, set_pin


def existing(engine: Engine, name: str) -> Node:
    node = engine.graph.nodes.get(name) if isinstance(name, str) else None
    if node is None or node.rule is None:
        raise UnknownArtifact.among(name, engine.state.artifact_names())
    return node


def address_of(engine: Engine, path: str) -> Address:
    """Every name that users give goes through here."""
    if isinstance(path, str) and (found := Address.parse(path, lambda name: bool(engine.fact((RULE, name))))):
        return found
    _, bracket, rest = path.partition("[") if isinstance(path, str) else (path, "", "")
    raise UnknownArtifact.among(path, [known + bracket + rest for known in engine.state.artifact_names()])


def assign(engine: Engine, name: str, value: Any) -> None:
    node = engine.graph.nodes.get(name)
    if node is None or node.rule is None:
        assign_many(engine, {name: value})
    else:
        node.rule.assign(engine, node, value)


def assign_many(engine: Engine, values: Mapping[str, Any]) -> None:
    """Set artifacts, or parts of them. The parts of one artifact are validated together."""
    by_name: dict[str, dict[str, Any]] = {}
    for text, value in values.items():
        name, path = address_of(engine, text)
        by_name.setdefault(name, {})[path] = value
    # All is checked first, since taking back half an edit costs a new graph.
    for publish in [_checked_edit(engine, existing(engine, name), each) for name, each in by_name.items()]:
        publish()


def _checked_edit(engine: Engine, node: Node, changes: dict[str, Any]) -> Callable[[], None]:
    rule = node.rule
    assert rule is not None
    if "" not in changes and isinstance(rule, Input):
        return rule.edit_of_parts(engine, node, changes)
    if "" not in changes and rule.computes:
        address = joined(node.name, next(iter(changes)))
        raise DefinitionError(
            f"{address!r} is computed, so it cannot be set. "
            f"Edit its inputs, or override it with wb.pin({address!r}, value)."
        )
    whole = changes.pop("", node.value)
    if changes and isinstance(rule, Input):
        whole = rule.check(whole, node.value)  # a table's rows then go by its key
    value = with_parts(whole, changes, node.name) if changes else whole
    if isinstance(rule, Input):
        return partial(rule.take_edit, engine, node, rule.check(value, node.value))
    return partial(rule.assign, engine, node, value)


def declare(engine: Engine, rules: Mapping[tuple[str, ...], Rule | None], group: str | None = None) -> None:
    """Declare rules by their keys, in place of all that `group` held. The same again changes nothing."""
    if group is not None:
        rules = {**dict.fromkeys(members_of(engine, group)), **rules}
    rules = {key: rule and rule.placed_in(engine.state.get) for key, rule in rules.items()}
    changed: dict[tuple[str, ...], Rule | None] = {}
    earlier: dict[tuple[str, ...], Rule | None] = {key: engine.fact(key) for key in rules}
    for key, rule in rules.items():
        old, name = earlier[key], checked_name(key[1])
        collides = rule is not None and old is not None and key[0] == RULE and not _may_replace(rule, old)
        if rule is not None and collides and not engine.project.is_rewritten(engine, key):
            raise second_producer(engine, name, f"the new {rule.role}")
        if rule is not None and rule.code is not None:
            rule.code.refuse_back_doors(name, engine.project.watched, engine.project.bound)
        shared = engine.lane.id != 0 and claim_on(engine, key) is None
        if rule is not None and old is not None and rule.equivalent(old) and not shared:
            _renew(engine, key, old, rule)
        else:
            changed[key] = rule
    for key in changed:
        claim(engine, key)
    if changed:
        engine.define(changed)
    for key, rule in rules.items():
        if isinstance(rule, Input):
            _take_declared_value(engine, rule, earlier[key])
            if isinstance(rule.default, Sealed):  # it may be a table, whose calls are now to come again
                for each in engine.project.engines.values():
                    each.calls.start_over(key[1])
    engine.propagate()
    for key in changed:
        _refuse_back_door(engine, key)
    if engine.project.on_declare is not None:
        for key in filter(rules.get, rules):
            engine.project.on_declare(engine, key)


def _may_replace(new: Rule, old: Rule) -> bool:
    """A group may swap a value for a link, since placing it again is the way to change it."""
    regrouped = new.group is not None and new.group == old.group
    return old.declared and (new.role == old.role or old.from_file or regrouped)


def _renew(engine: Engine, key: tuple[str, ...], old: Rule, new: Rule) -> None:
    name = key[1]
    old.declared_again(engine, name, new)
    old.renew(new)
    end_shortcuts(engine.project, name)
    if new.code is not None:  # the same code, but its libraries and connections may be others
        for node in old.nodes(engine, name):
            if has_outcome(node):
                engine.graph.revisit(node)


def _take_declared_value(engine: Engine, rule: Input, old: Rule | None) -> None:
    node = engine.graph.node(rule.name)
    earlier = old if isinstance(old, Input) and node.hold is not ABSENT else None
    try:
        if earlier is not None and rule.same_default(earlier):
            return rule.restore(engine, node, node.value)
        value = rule.default if earlier is None else rule.carried_over(earlier, node.value)
    except ValueError as error:
        error.add_note("That is its edited value. Set one that fits first, or declare a new value.")
        raise
    if old is not None or rule.created:
        engine.kind = CREATE if old is None else EDIT
    claim(engine, rule.name)
    return engine.publish(node, value)


def _refuse_back_door(engine: Engine, key: tuple[str, ...]) -> None:
    node = engine.graph.nodes.get(key[1]) if key[0] == RULE else None
    hold = None if node is None else node.hold
    if hold is not None and isinstance(hold.error, BackDoorError) and hold.origin == key[1]:
        raise hold.error


def remove(engine: Engine, *names: str | tuple[str, ...]) -> None:
    """Remove declarations by key or by name: an artifact's or, failing that, an agent's or a group's."""
    keys = [key for name in names for key in _declarations(engine, name)]
    for key in keys:
        rule = engine.fact(key)
        if not rule.declared:
            raise DefinitionError(f"{key[1]!r} belongs to {rule.producer(key[1])}. Remove the agent instead.")
    for key in keys:
        claim(engine, key)
        if key[0] == RULE:
            for pinned in pin_keys(engine.state.get, key[1]):
                set_pin(engine, pinned, None)
    engine.define(dict.fromkeys(keys))


def _declarations(engine: Engine, name: str | tuple[str, ...]) -> list[tuple[str, ...]]:
    candidates = [(RULE, name), (AGENT, name)] if isinstance(name, str) else [name]
    found = [key for key in candidates if engine.fact(key) is not None]
    found = [key for key in found if engine.fact(key).declared][:1] or found
    if not found and isinstance(name, str):
        found = members_of(engine, name)
    if not found:
        raise UnknownArtifact.among(name, engine.state.artifact_names())
    return found


def declarations(engine: Engine) -> dict[tuple[str, ...], Rule]:
    """Every rule that the user wrote, by key."""
    keys = (key for key in engine.state if isinstance(key, tuple) and key[0] in DEFINITIONS)
    return {key: rule for key in keys if (rule := engine.fact(key)) is not None and rule.declared}


def members_of(engine: Engine, group: str) -> list[tuple[str, ...]]:
    return [
        key
        for key, rule in declarations(engine).items()
        if f"{rule.group}.".startswith(f"{group}.") and rule.group
    ]


def force(engine: Engine, nodes: list[Node]) -> None:
    for node in nodes:
        node.forced = True
        engine.graph.revisit(node)


def second_producer(engine: Engine, id: str, newcomer: str) -> DefinitionError:
    rule = engine.rule(id)
    cure = f"Use another id, or remove the first with del wb[{id!r}]." if rule.declared else "Use another id."
    return DefinitionError(f"{id!r} would have two producers: {rule.producer(id)} and {newcomer}. {cure}")
