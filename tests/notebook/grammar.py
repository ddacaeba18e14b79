"""Random notebooks. Each part has cells of its own, a number that formulas can read, and edits by hand.

In all code, `{n}` is the part's number, `{v}` a value that a rewrite of the cell changes, and `{up}` the
number that an earlier part offers.
"""

from dataclasses import dataclass, field

IMPORTS = "from dataclasses import dataclass\nfrom pydantic import BaseModel"
FRAME = "pd.DataFrame({{'k': ['a', 'b', 'c'], 'n': [1, 2, {v}]}})"
GRID = "wb.table('x{n}').change(lambda editor: editor.patch(%s))"


@dataclass(frozen=True)
class Kind:
    layouts: list[list[str]]
    """The ways to declare it, each a list of cells."""
    number: str = "x{n}"
    """How a formula makes a number of it."""
    by_hand: list[str] = field(default_factory=list)
    in_cell: list[str] = field(default_factory=list)
    """The edits that a later cell may make."""
    overrides: list[str] = field(default_factory=list)
    """What a scenario's call may declare."""


NUMBER = {
    "by_hand": ["wb.set(x{n}={v})", "wb.widget('x{n}').set_state({{'value': {v}}})"],
    "overrides": ["x{n}={v}"],
}
MODEL = {
    "number": "x{n}.cost()",
    "by_hand": ["wb.set(**{{'x{n}.seats': {v}}})", "wb.set(x{n}=Plan{n}(price={v}))"],
    "in_cell": ["wb['x{n}.seats'] = {v}"],
    "overrides": ["**{{'x{n}.price': {v}}}", "x{n}=Plan{n}(seats={v})"],
}
BODY = "\n    seats: int = 1\n    price: int = 2\n    def cost(self): return self.seats * self.price + {v}"
PYDANTIC, DATACLASS = f"class Plan{{n}}(BaseModel):{BODY}", f"@dataclass\nclass Plan{{n}}:{BODY}"

SOURCES = {
    "input": Kind(
        [["wb.input('x{n}', {v})"], ["wb.inputs(x{n}={v})"], ["wb.input('x{n}', {v}, ge=0, le=100)"]],
        in_cell=["wb['x{n}'] = {v}", "wb.widget('x{n}').value = {v}"],
        **NUMBER,
    ),
    "watch": Kind(
        [
            ["x{n} = {v}; wb.watch('x{n}')"],
            ["x{n} = {v}", "wb.watch('x{n}')"],
            ["x{n} = {v}", "x{n} += 1", "wb.watch('x{n}')"],
            ["wb.input('x{n}', {v}, ge=0)", "wb.watch('x{n}')"],
            ["wb.input('x{n}', 1, ge=0)", "x{n} = {v}", "wb.watch('x{n}')"],
            ["x{n} = {v}; wb.watch('x{n}')", "wb.input('x{n}', {v}, ge=0)"],
            ["x{n} = {v}", "wb.input('x{n}', x{n}, ge=0); wb.watch('x{n}')"],
        ],
        in_cell=["x{n} = {v}  # an edit", "wb.set(x{n}={v})", "x{n} = x{n} + {v}"],
        **NUMBER,
    ),
    "watched list": Kind(
        [
            ["x{n} = [1, {v}]; wb.watch('x{n}')"],
            ["x{n} = [{v}]", "x{n}.append({v})", "wb.watch('x{n}')"],
        ],
        "sum(x{n})",
        by_hand=["wb.set(x{n}=[{v}, 0, {v}])"],
        in_cell=["x{n}[0] = {v}", "x{n}.extend([{v}])"],
        overrides=["x{n}=[{v}]"],
    ),
    "model": Kind(
        [
            [PYDANTIC, "wb.input('x{n}', Plan{n}(seats={v}))"],
            [PYDANTIC, "x{n} = Plan{n}(seats={v})", "wb.watch('x{n}')"],
        ],
        **MODEL,
    ),
    "dataclasses": Kind(
        [
            [DATACLASS, "wb.input('x{n}', [Plan{n}(seats={v})])"],
            [DATACLASS, "x{n} = [Plan{n}(seats={v})]; wb.watch('x{n}')"],
        ],
        "sum(each.cost() for each in x{n})",
        by_hand=["wb.set(x{n}=[Plan{n}(price={v}), Plan{n}()])"],
        in_cell=["wb['x{n}'] = [Plan{n}(price={v})]"],
        overrides=["x{n}=[Plan{n}(seats={v}, price=5)]"],
    ),
    "keyed table": Kind(
        [[f"wb.table('x{{n}}', {FRAME}, key='k')"]],
        "int(x{n}.n.sum())",
        by_hand=[
            "wb.table('x{n}').update({{'b': {{'n': {v}}}}})",
            "[each for each in wb.branches.values()][-1].table('x{n}').update({{'b': {{'n': {v}}}}})",
            GRID % "added=[{{'k': 'k' * len(editor.frame) + '{v}', 'n': {v}}}]",
        ],
        in_cell=[
            "wb.table('x{n}')['b', 'n'] = {v}",
            "wb.table('x{n}').delete('a'); wb.table('x{n}').add({{'k': 'd', 'n': {v}}})",
            "wb.table('x{n}')['a', 'k'] = 'z'",
            "wb.scenario('bear').table('x{n}')['b', 'n'] = {v}",
        ],
    ),
    "numbered table": Kind(
        [[f"wb.table('x{{n}}', {FRAME})"], [f"x{{n}} = {FRAME}", "wb.watch('x{n}')"]],
        "int(x{n}.n.sum())",
        by_hand=[GRID % "{{0: {{'n': {v}}}}}", GRID % "added=[{{'k': 'e', 'n': {v}}}]"],
        in_cell=[
            "wb.table('x{n}')[1, 'n'] = {v}",
            "wb.table('x{n}').delete(0); wb.table('x{n}').add({{'k': 'd', 'n': {v}}})",
        ],
    ),
}

RESULT = {"by_hand": ["wb.pin('x{n}', {v})", "wb.unpin('x{n}')"], "overrides": ["x{n}={v}"]}
NOTE = "class Note{n}(BaseModel):\n    amount: int"
AGENT = """
@produce(int)
def count{n}(inputs, effects):
    effects.upsert(sum(each.data.amount for each in inputs) + {v}, id='x{n}')
wb.add(create_agent('counter{n}', consumes=[Consume(Note{n}, many=True)], produces=[count{n}]))
"""
RESULTS = {
    "formula": Kind(
        [
            ["wb.formula('x{n}', lambda {name}: {up} + {v})"],
            ["@wb.formula(cache=True)\ndef x{n}({name}): return {up} * {v}"],
            [
                "FEE{n} = {v}",
                "def helper{n}(amount): return amount + FEE{n} * {v}",
                "@wb.formula\ndef x{n}({name}): return helper{n}({up})",
            ],
        ],
        in_cell=["wb.pin('x{n}', {v})"],
        **RESULT,
    ),
    "agent": Kind(
        [
            [NOTE, "wb.formula('note{n}', lambda {name}: Note{n}(amount={up}))", AGENT],
            [NOTE, "wb.context.create(Note{n}(amount={v}), id='note{n}')", AGENT],
            [NOTE, AGENT, "for _ in 'ab': wb.context.create(Note{n}(amount=3))"],
        ],
    ),
}


@dataclass
class Part:
    kind: Kind
    fields: dict
    cells: dict[str, str] = field(default_factory=dict)
    """By id, with `{v}` still in them."""

    @property
    def name(self):
        return f"x{self.fields['n']}"

    @property
    def is_left_to_people(self):
        return self.kind in SOURCES.values() and not any(id.endswith("edit") for id in self.cells)

    def fill(self, code, rng):
        return code.format(v=rng.randint(1, 4), **self.fields)


def parts_of(rng):
    """Sources first, then results that each read an earlier part."""
    kinds = rng.choices(list(SOURCES.values()), k=3) + rng.choices(list(RESULTS.values()), k=2)
    parts = []
    for n, kind in enumerate(kinds):
        fields = {"n": n}
        if parts:
            up = rng.choice(parts)
            fields |= {"name": up.name, "up": up.kind.number.format(**up.fields)}
        part = Part(kind, fields)
        part.cells = {f"{n} declare {at}": code for at, code in enumerate(rng.choice(kind.layouts))}
        if kind.in_cell and rng.random() < 0.4:
            part.cells[f"{n} edit"] = rng.choice(kind.in_cell)
        if kind.overrides and rng.random() < 0.5:
            name = rng.choice(["bear", "bull"])
            part.cells[f"{n} override"] = f"wb.scenario({name!r}, {rng.choice(kind.overrides)})"
            part.cells[f"{n} fetch"] = f"fetched{n} = wb.scenario({name!r})"
        parts.append(part)
    return parts


def cells_of(parts, rng):
    """The cells of all parts, shuffled among each other, with those of one part in their order."""
    turns = [part for part in parts for _ in part.cells]
    rng.shuffle(turns)
    left = {id(part): iter(part.cells.items()) for part in parts}
    return {
        "imports": IMPORTS,
        **{cell: part.fill(code, rng) for part in turns for cell, code in [next(left[id(part)])]},
    }
