"""Gives inputs and pins the classes that the notebook has now, once a cell has defined one again."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from ..engine.core import Engine, rule_at
from ..engine.project import Project
from ..errors import InvalidValue
from ..history.commits import DEFINE
from ..history.snapshots import fact
from ..model.claims import followed
from ..model.inputs import Input
from ..model.pin_rule import PINNED
from ..values.instances import fields_lost, latest_definitions, left_out
from ..values.sealed import classes_of, peeked
from ..values.shapes import redefined
from .follow import follow_keys

_fitted_to: WeakKeyDictionary[Project[Engine], list[type]] = WeakKeyDictionary()


def refit_values(project: Project[Engine]) -> None:
    """The caller holds the lock."""
    definitions = latest_definitions()
    if definitions != _fitted_to.get(project, []):
        for engine in list(project.engines.values()):
            if _of_old_classes(engine):
                engine.write(DEFINE, _refit)
        _fitted_to[project] = definitions


def _of_old_classes(engine: Engine) -> list[str]:
    lookup, names = engine.state.get, []
    for name, record in engine.state.items():
        if isinstance(name, str):
            pin = fact(lookup, (PINNED, name))
            values = [record.value] if pin or isinstance(rule_at(lookup, name), Input) else []
            values += [pin.value] if pin else []
            if any(redefined(cls) is not cls for value in values for cls in classes_of(value)):
                names.append(name)
    return names


def _refit(engine: Engine) -> None:
    names = _of_old_classes(engine)
    for node in map(engine.graph.node, names):
        if not isinstance(node.rule, Input):
            engine.graph.revisit(node)
        elif not node.rule.created and (lost := next(fields_lost(peeked(node.value)), None)):
            engine.fail(node, InvalidValue(left_out(node.name, lost)))  # it may be a typing mistake
        else:
            node.rule.restore(engine, node, node.value, tolerant=True)
    if (parent := followed(engine)) is not None:
        follow_keys(engine, parent, names)
