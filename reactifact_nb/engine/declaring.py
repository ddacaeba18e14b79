"""The calls that declare formulas and agents, which workbenches, sub-models and loops all offer."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, overload

from ..errors import DefinitionError
from .agents import Agent
from .formulas import Formula
from .mapped import MappedFormula
from .options import Options
from .rules import AGENT, RULE, Rule, checked_name
from .runs import AgentRule

F = TypeVar("F", bound=Callable[..., Any])
Rules = Mapping[tuple[str, ...], Rule | None]


class Declarer:
    def _declare(self, rules: Rules) -> None:
        raise NotImplementedError

    @overload
    def formula(self, name: F, /, **options: Any) -> F: ...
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
        rule = formula_rule(name, function, **options)
        self._declare({(RULE, rule.name): rule})
        return function

    def add(self, *agents: Agent) -> None:
        """Declare agents. They run whenever what they consume changes. See `create_agent` for an example."""
        self._declare(agent_rules(agents))


def formula_rule(
    name: str | None, function: Callable[..., Any], consumes: Sequence[str] | None = None, **given: Any
) -> Formula:
    if name is None:
        name = getattr(function, "__name__", "<lambda>")
        if name == "<lambda>":
            raise DefinitionError('This formula needs a name: wb.formula("name", function).')
    options = Options.of(checked_name(name), given)
    return (Formula if options.map is None else MappedFormula)(name, function, consumes, options)


def agent_rules(agents: Sequence[Agent], deferred: bool = False, llm: Any = None) -> Rules:
    rules: dict[tuple[str, ...], Rule] = {}
    for rule in (AgentRule(agent, deferred, llm) for agent in agents):
        if rules.setdefault((AGENT, rule.name), rule) is not rule:
            raise DefinitionError(f"Two agents are called {rule.name!r}. Give each a name of its own.")
    return rules
