"""The methods of `Workbench` that export it."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import Any

from .engine.core import Engine


class SharingMethods:
    engine: Engine

    def to_dot(self, values: bool = True) -> str:
        """The graph in Graphviz's language. With `values=False` it has names only.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> _ = wb.formula("days", lambda hours: hours / 8)
        >>> "hours -> days" in wb.to_dot()
        True
        """
        from .views.export.diagrams import to_dot

        return to_dot(self._graph(), values)

    def to_mermaid(self, values: bool = True) -> str:
        """The graph as a Mermaid flowchart. With `values=False` it has names only.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> print(wb.to_mermaid())
        flowchart LR
          n_hours(["hours<br>10  v0"]):::input
          classDef input ...
        """
        from .views.export.diagrams import to_mermaid

        return to_mermaid(self._graph(), values)

    def to_svg(self) -> str:
        """A picture of the graph, with its values and versions.

        >>> wb = Workbench()
        >>> wb.input("hours", 10, unit="h")
        >>> wb.to_svg()
        '<svg ...>10 h</text></g></svg>'
        """
        from .views.export.picture import to_svg

        return to_svg(self._graph())

    def export_html(self, path: str | PathLike[str], *, title: str | None = None, code: bool = False) -> Path:
        """Write the panel, read-only, as one file that works offline. It holds every branch.

        Source, tracebacks and printed output are left out, unless `code` is true.

        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> wb.export_html("plan.html", title="Our plan").name
        'plan.html'
        """
        from .views.export.page import export

        return export(self.engine, Path(path).expanduser(), title, code)

    def _graph(self) -> dict[str, Any]:
        from .views.export.diagrams import graph_of
        from .views.outline import Outline

        with self.engine.reading() as engine:
            return graph_of(engine, Outline(engine.state))
