"""A notebook as a list of cells, which can be edited and run from top to bottom."""

OPEN = "from reactifact_nb import *\nimport pandas as pd\nwb = Workbench({})"


class Page:
    """`host` is a `Kernel` or a `Shell`."""

    def __init__(self, host, ids=True, file=True):
        self.host, self.ids, self.file = host, ids, file
        self.open = OPEN.format("'plan.rfx'" if file else "")
        self.cells = {}
        self.value = host.value

    def write(self, **cells):
        """Add cells at the end, or change them, and Run All. Returns what they said on stderr."""
        self.cells |= cells
        return self.run_all()

    def run(self, id, code=None):
        """Run one cell, after changing it if `code` is given."""
        self.cells[id] = code or self.cells[id]
        return self.scratch(self.cells[id], id)

    def scratch(self, code, id="scratch"):
        """Run a cell that is no part of the notebook."""
        return self.host.run(code, cell=id if self.ids else None).stderr

    def run_all(self):
        return "".join(self.run(id) for id in self.cells)

    def by_hand(self, expression):
        self.host.value(expression)

    @property
    def heads(self):
        return self.value("{name: branch.head for name, branch in wb.branches.items()}")

    def settles_at(self, expression):
        """A value that Run All leaves as it is, silently and without a commit, with or without a restart."""
        value, heads = self.value(expression), self.heads
        for start_over in (lambda: None, self.host.restart, lambda: None):
            start_over()
            assert self.run_all() == ""
            assert (self.value(expression), self.heads) == (value, heads)
        return value
