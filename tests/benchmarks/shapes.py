"""Models of several shapes, described apart from any library."""

import random
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from types import FunctionType


@dataclass
class Shape:
    inputs: dict
    expressions: dict  # name: (parents, Python expression), each after its parents
    edited: str
    outputs: list

    @cached_property
    def source(self):
        return "\n".join(
            f"def {name}({', '.join(f'{parent}: float' for parent in parents)}) -> float: return {expression}"
            for name, (parents, expression) in self.expressions.items()
        )

    @cached_property
    def annotated(self):
        """`{name: function}`, where a function's parameters name its parents."""
        namespace = {}
        exec(self.source, namespace)
        return {name: namespace[name] for name in self.expressions}

    @cached_property
    def functions(self):
        """The same functions without annotations, and so without contracts to check."""
        return {name: FunctionType(each.__code__, {}) for name, each in self.annotated.items()}

    def parents(self, name):
        return list(signature(self.functions[name]).parameters)

    def evaluate(self, edit):
        """Every value from scratch, with `edit` as the edited input."""
        values = self.inputs | {self.edited: edit}
        for name, function in self.functions.items():
            values[name] = function(*(values[parent] for parent in self.parents(name)))
        return values

    def touched(self):
        """The formulas that depend on the edited input."""
        reached = {self.edited}
        for name in self.expressions:
            if reached.intersection(self.parents(name)):
                reached.add(name)
        return [name for name in self.expressions if name in reached]


def ledger():
    inputs = {"hours": 10.0, "rate": 50.0, "tax_rate": 0.08, "discount_rate": 0.05}
    expressions = {
        "labor_cost": (["hours", "rate"], "hours * rate"),
        "tax": (["labor_cost", "tax_rate"], "labor_cost * tax_rate"),
        "discount": (["labor_cost", "discount_rate"], "labor_cost * discount_rate"),
        "total": (["labor_cost", "tax", "discount"], "labor_cost + tax - discount"),
    }
    return Shape(inputs, expressions, "hours", ["total"])


def chains(count, length):
    """Independent chains, of which the first is edited and read."""
    expressions = {
        f"n{chain}_{step + 1}": ([f"n{chain}_{step}"], f"n{chain}_{step} + 1")
        for chain in range(count)
        for step in range(length)
    }
    return Shape({f"n{chain}_0": 1.0 for chain in range(count)}, expressions, "n0_0", [f"n0_{length}"])


def layers(depth, width):
    """Each formula has three parents in the layer before. An edit touches all, and the last layer is read."""
    chance = random.Random(0)
    inputs = {"a": 1.0, "b": 2.0, "c": 3.0}
    expressions, above = {}, list(inputs)
    for level in range(depth):
        layer = [f"n{level}_{place}" for place in range(width)]
        for place, name in enumerate(layer):
            # One parent is fixed, so that every formula leads to an output, and lazy peers run it too.
            first = above[place % len(above)]
            parents = [first, *chance.sample([other for other in above if other != first], 2)]
            expressions[name] = (parents, f"({' + '.join(parents)}) / 3 + {place}")
        above = layer
    return Shape(inputs, expressions, "a", above)


SHAPES = {
    "The ledger": ledger(),
    "A chain of 200": chains(1, 200),
    "10 layers of 20": layers(10, 20),
    "10 of 2,000": chains(200, 10),
}
