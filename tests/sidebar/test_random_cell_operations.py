"""After each of many random cell operations, the model equals a fresh run of the code that is left."""

from dataclasses import dataclass, field
from itertools import count
from random import Random
from uuid import uuid4

import pytest

SETUP = """
from reactifact_nb import *
wb = Workbench()
wb.input("x", 1)
wb.input("fee", 0)
big = wb.scenario("big", x=100)
"""
MODEL = (
    "[{n: a.data if (a := b.artifact(n)).status == 'fresh' else str(a.status) for n in b} for b in (wb, big)]"
)
TEMPLATES = [
    "wb.formula('a', lambda x: x + {n});",
    "@wb.formula\ndef b(a):\n    return a * 2 + {n}",
    "wb.formula('c', lambda a, b: a + b + {n});",
    "wb.formula('d', lambda x, made: x + made + {n});",
    "wb.input('unread', {n})",
    "wb.scenario('big', x=100, fee={n});",
    "wb.place('eu', submodel({{}}, {{}})(lambda group: group.formula('m{odd}', lambda: {n})))",
    "wb.add(create_agent('maker', [Consume(id='x')], [\n"
    "    produce()(lambda inputs, effects: effects.upsert(inputs[0].data + {n}, id='made'))\n]))",
]


@dataclass(eq=False)
class Cell:
    statements: list
    """Each is the time at which it ran, and its text."""
    id: str = field(default_factory=lambda: uuid4().hex)
    is_code: bool = True

    @property
    def source(self):
        return "\n\n".join(text for _, text in self.statements)


class Modeller:
    """Each operation on cells returns what undoes it."""

    def __init__(self, page, random):
        self.page, self.random = page, random
        self.cells, self.undos, self.clipboard = [], [], None
        self.clock = count()
        self.x, self.pins = 1, {}

    def show(self):
        self.page.list({cell.id: cell.source for cell in self.cells if cell.is_code})

    def replace(self, cells):
        before, self.cells = self.cells, cells
        self.show()
        return lambda: self.replace(before)

    def rewrite(self, cell):
        templates = self.random.choices(TEMPLATES, k=self.random.randint(1, 3))
        cell.statements = [(n := next(self.clock), each.format(n=n, odd=n % 2)) for each in templates]
        self.page.run(cell.id, cell.source)

    def insert(self, _):
        undo = self.replace([*self.cells, new := Cell([])])
        self.rewrite(new)
        return undo

    def delete(self, cell):
        self.clipboard = cell
        return self.replace([each for each in self.cells if each is not cell])

    def paste(self, _):
        if self.clipboard and self.clipboard not in self.cells:
            return self.replace([self.clipboard, *self.cells])
        return None

    def move(self, _):
        return self.replace(self.random.sample(self.cells, len(self.cells)))

    def merge(self, cell):
        other = self.random.choice([each for each in self.cells if each.is_code])
        rest = [each for each in self.cells if each not in (cell, other)]
        return None if other is cell else self.replace([*rest, Cell(cell.statements + other.statements)])

    def split(self, cell):
        if len(cell.statements) < 2:
            return None
        at = self.random.randrange(1, len(cell.statements))
        head, cell.statements = cell.statements[:at], cell.statements[at:]
        unsplit = self.replace([Cell(head), *self.cells])

        def undo():
            cell.statements = head + cell.statements
            unsplit()

        return undo

    def change_type(self, cell):
        cell.is_code = not cell.is_code
        self.show()
        return lambda: self.change_type(cell)

    def undo(self, _):
        redo = self.undos.pop()() if self.undos else None
        return redo() if redo and self.random.random() < 0.3 else None

    def edit(self, _):
        self.x = next(self.clock)
        self.page.kernel.value(f"wb.set(x={self.x})")

    def pin(self, _):
        branch, name, value = self.random.choice(["wb", "big"]), self.random.choice("abc"), next(self.clock)
        if self.page.kernel.value(f"{name!r} in wb and not {branch}.pin({name!r}, {value})"):
            self.pins[branch, name] = value

    def play(self):
        often = [self.insert, self.delete, self.merge, self.split, self.undo, self.undo, self.rewrite]
        operations = [*often, *often, self.paste, self.move, self.change_type, self.edit, self.pin]
        code = [cell for cell in self.cells if cell.is_code]
        operation = self.random.choice(operations) if code else self.insert
        if undo := operation(self.random.choice(code or [None])):
            self.undos.append(undo)
        return operation.__name__

    def fresh_model(self, statements):
        namespace = {}
        exec("\n".join([SETUP, *(text for _, text in statements), f"wb['x'] = {self.x}"]), namespace)
        for (branch, name), value in self.pins.items():
            if name in namespace["wb"]:
                namespace[branch].pin(name, value)
        return eval(MODEL, namespace)

    @property
    def statements(self):
        return [statement for cell in self.cells if cell.is_code for statement in cell.statements]


@pytest.mark.parametrize("seed", range(4))
def test_the_model_is_what_the_remaining_cells_give(kernel, page, seed):
    kernel.run(SETUP)
    modeller, played = Modeller(page, Random(seed)), []
    for _ in range(60):
        played.append(modeller.play())
        assert kernel.value(MODEL) == modeller.fresh_model(sorted(modeller.statements)), played
    for id in page.cells:
        page.run(id)
    assert kernel.value(MODEL) == modeller.fresh_model(modeller.statements)


def test_the_lower_of_two_overrides_decides_after_a_move(kernel, page):
    kernel.run(SETUP)
    first, second = (page.add(f"wb.scenario('big', fee={fee});") for fee in (1, 2))
    page.list({id: page.cells[id] for id in (second, first)})
    heads = set()
    for _ in range(2):
        for id in page.cells:
            page.run(id)
        assert kernel.value("big['fee']") == 1
        heads.add(kernel.value("big.head"))
    assert len(heads) == 1
