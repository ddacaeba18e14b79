"""The calls that declare things, which workbenches, sub-models and loops all offer."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar, overload

from ..engine.core import AGENT, RULE, Rule
from ..engine.options import Options
from ..errors import DefinitionError, suggest
from ..model.formulas import Formula
from ..model.inputs import Input
from ..model.mapped_formulas import MappedFormula
from ..model.naming import AS_WRITTEN, Naming, checked_name
from .agent_rule import AgentRule
from .vocabulary import Agent

F = TypeVar("F", bound=Callable[..., Any])
Rules = Mapping[tuple[str, ...], Rule]


class Declarer:
    _naming = AS_WRITTEN
    _result_types: Mapping[str, Any] = {}

    def _declare(self, rules: Rules, group: str | None = None) -> None:
        """Take in rules. They replace all that `group` held."""
        raise NotImplementedError

    @overload
    def formula(self, name: F, **options: Any) -> F: ...
    @overload
    def formula(self, name: str, function: F, **options: Any) -> F: ...
    @overload
    def formula(self, name: str | None = None, **options: Any) -> Callable[[F], F]: ...
    def formula(self, name: Any = None, function: Any = None, **options: Any) -> Any:
        """Declare a formula, whose parameters name the artifacts that it reads. Returns the plain function.

        >>> wb = Workbench()
        >>> wb.inputs(hours=10, rate=50)
        >>> @wb.formula(unit="$")
        ... def labor_cost(hours, rate):
        ...     return hours * rate
        >>> _ = wb.formula("doubled", lambda a, b: a + b, consumes=["labor_cost", "labor_cost"])
        >>> wb["doubled"]
        1000
        """
        if callable(name) and function is None:
            name, function = None, name
        if function is None:
            return lambda function: self.formula(name, function, **options)
        rule = formula_rule(name, function, naming=self._naming, result_types=self._result_types, **options)
        self._declare({(RULE, rule.name): rule})
        return function

    def add(self, *agents: Agent) -> None:
        """Declare agents. They run whenever what they consume changes.

        >>> wb = Workbench()
        >>> wb.add(create_agent("seed", produces=[produce()(lambda effects: effects.upsert(1, id="n"))]))
        >>> wb["n"]
        1
        """
        self._declare(agent_rules(agents, naming=self._naming))

    def loop(
        self, start: Mapping[str, Any], name: str | None = None, writes: Sequence[str] = (), **options: Any
    ) -> Callable[[F], F]:
        """Declare a bounded cycle. `start` names the artifacts that are fed back, with their first values.

        The loop's own artifact says how it ended.

        >>> wb = Workbench()
        >>> wb.inputs(principal=1000, rate=0.2)
        >>> @wb.loop(start={"debt": 0.0}, max_rounds=50)
        ... def financing(loop):
        ...     loop.formula("interest", lambda debt, rate: debt * rate)
        ...     loop.formula("debt", lambda principal, interest: principal + interest)
        >>> round(wb["debt"], 2), wb["financing"]["stopped"]
        (1250.0, 'converged')
        """
        from .loop_limits import Stop
        from .loops import LoopRule

        stop = Stop(
            **{field.name: options.pop(field.name) for field in fields(Stop) if field.name in options}
        )

        def declare(build: F) -> F:
            body = Group(Naming(fed_back=frozenset(start)))
            build(body)
            rule = LoopRule(name or build.__name__, body.rules, start, writes, stop, options, self._naming)
            self._declare({(AGENT, rule.name): rule})
            return build

        return declare

    def place(self, name: str, submodel: Submodel, /, **sources: Any) -> None:
        """Place a sub-model under a name. Each of its inputs takes the name of an artifact, or a value.

        >>> def body(group):
        ...     group.formula("cost", lambda size: size * 9)
        >>> wb = Workbench()
        >>> wb.place("eu", submodel({"size": int}, {"cost": int})(body), size=2)
        >>> wb["eu.cost"]
        18
        """
        group = self._naming.read(checked_name(name))
        for given in sources.keys() - submodel.inputs.keys():
            hint = suggest(given, submodel.inputs) or f"It has {list(submodel.inputs)}."
            raise DefinitionError(f"{submodel.name!r} has no input {given!r}. {hint}")
        body = Group(Naming(group), submodel.outputs)
        for port, annotation in submodel.inputs.items():
            if port not in sources:
                raise DefinitionError(f"Placing {submodel.name!r} as {name!r} needs {port}=.")
            id, source = body._naming.read(port), sources[port]
            rule: Rule
            if isinstance(source, str):
                rule = formula_rule(
                    id, _passed_on, [self._naming.read(source)], result_types={id: annotation}
                )
            else:
                rule = Input(id, source, None if annotation is float else annotation)
            body._declare({(RULE, id): rule})
        submodel.build(body)
        body.check_complete(submodel)
        for rule in body.rules.values():
            rule.group = rule.group or group
        self._declare(body.rules, group)


def _passed_on(value: Any) -> Any:
    return value


class Group(Declarer):
    """What the function of a sub-model or a loop receives, to declare its members on."""

    def __init__(self, naming: Naming, result_types: Mapping[str, Any] | None = None) -> None:
        self._naming = naming
        self._result_types = result_types or {}
        self.rules: dict[tuple[str, ...], Rule] = {}

    def _declare(self, rules: Rules, group: str | None = None) -> None:
        for key in rules.keys() & self.rules.keys():
            raise DefinitionError(f"{key[1]!r} is declared twice in one group.")
        self.rules |= rules

    def check_complete(self, submodel: Submodel) -> None:
        if any(key[0] == AGENT for key in self.rules):
            return  # the ids that an agent writes are known only once it has run
        known = [self._naming.local(key[1]) for key in self.rules]
        needed = [id for rule in self.rules.values() if rule.group for id in rule.needs]
        optional = {id for rule in self.rules.values() for id in getattr(rule, "defaults", ())}
        for name in (*submodel.outputs, *(self._naming.local(id) for id in needed if id not in optional)):
            if name not in known:
                hint = suggest(name, known) or "Give it a formula, or list it in inputs=."
                raise DefinitionError(f"The sub-model {submodel.name!r} has no {name!r}. {hint}")


@dataclass(frozen=True)
class Submodel:
    name: str
    inputs: Mapping[str, Any]
    outputs: Mapping[str, Any]
    build: Callable[[Group], Any]


def submodel(
    inputs: Mapping[str, Any], outputs: Mapping[str, Any]
) -> Callable[[Callable[[Group], Any]], Submodel]:
    """Make a reusable group of formulas and agents, with typed inputs and outputs.

    >>> @submodel(inputs={"hours": float, "rate": float}, outputs={"cost": float})
    ... def team(group):
    ...     group.formula("cost", lambda hours, rate: hours * rate)
    >>> wb = Workbench()
    >>> wb.input("hours", 10)
    >>> wb.place("eu", team, hours="hours", rate=60)
    >>> wb.place("us", team, hours="hours", rate=80)
    >>> wb["eu.cost"], wb["us.cost"]
    (600, 800)
    """
    return lambda build: Submodel(build.__name__, dict(inputs), dict(outputs), build)


def formula_rule(
    name: str | None,
    function: Callable[..., Any],
    consumes: Sequence[str] | None = None,
    *,
    naming: Naming = AS_WRITTEN,
    result_types: Mapping[str, Any] | None = None,
    **given: Any,
) -> Formula:
    if name is None:
        name = getattr(function, "__name__", "<lambda>")
        if name == "<lambda>":
            raise DefinitionError('This formula needs a name: wb.formula("name", function).')
    options = Options.of(checked_name(name), given)
    kind = Formula if options.map is None else MappedFormula
    returns = None if options.map or not result_types else result_types.get(name)
    return kind(naming.write(name), function, consumes, options, naming, returns)


def agent_rules(
    agents: Sequence[Agent], deferred: bool = False, llm: Any = None, naming: Naming = AS_WRITTEN
) -> Rules:
    rules: dict[tuple[str, ...], Rule] = {}
    for rule in (AgentRule(agent, deferred, llm, naming) for agent in agents):
        if rules.setdefault((AGENT, rule.name), rule) is not rule:
            raise DefinitionError(f"Two agents are called {rule.name!r}. Give each a name of its own.")
    return rules
