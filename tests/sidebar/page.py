"""A stand-in for a page with the extension. It changes ids as JupyterLab 4.7 does, and lists its cells."""

from textwrap import dedent
from uuid import uuid4

COMM = "reactifact_nb.sidebar"


def news_in(reply):
    return [content["data"] for content in reply.contents("comm_msg") if content["comm_id"] == COMM]


class Page:
    def __init__(self, kernel, notebook=None, cells=()):
        self.kernel, self.notebook, self.client = kernel, notebook or uuid4().hex, uuid4().hex
        self.cells = dict(cells)
        self.order("join")
        self.list()

    def order(self, op, **details):
        data = {"client": self.client, "op": op, **details}
        return news_in(self.kernel.wait(self.kernel.send("comm_msg", {"comm_id": COMM, "data": data})))

    def list(self, cells=None):
        """Have these cells from now on, and return what the kernel says that did."""
        self.cells = self.cells if cells is None else dict(cells)
        news = self.order("cells", notebook=self.notebook, cells=self.cells)
        assert not [each for each in news if each["type"] == "failed"]
        return next((each for each in news if each["type"] == "reconciled"), None)

    def run(self, id, source=None):
        if source is not None:
            self.cells[id] = dedent(source).strip()
        return self.kernel.run(self.cells[id], cell=id)

    def add(self, source):
        """Run a new cell, and return its id."""
        id = uuid4().hex
        self.list(self.cells | {id: ""})
        self.run(id, source)
        return id

    def without(self, *ids):
        return {id: source for id, source in self.cells.items() if id not in ids}

    def delete(self, *ids):
        """Returns the cells as they were, for `list` to undo it with."""
        before = self.cells
        self.list(self.without(*ids))
        return before

    def merge(self, *ids):
        merged = uuid4().hex
        self.list(self.without(*ids) | {merged: "\n\n".join(self.cells[id] for id in ids)})
        return merged

    def split(self, id, line):
        """The lower half keeps the id. Returns that of the upper one."""
        upper, lines = uuid4().hex, self.cells[id].split("\n")
        self.list(self.cells | {upper: "\n".join(lines[:line]), id: "\n".join(lines[line:])})
        return upper

    def leave(self):
        self.order("leave")
