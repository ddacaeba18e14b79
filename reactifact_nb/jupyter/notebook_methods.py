"""The workbench's calls that tie it to a notebook."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, overload

from ..engine.core import Engine
from ..errors import DefinitionError

if TYPE_CHECKING:
    from .workbench_link import WorkbenchLink

F = TypeVar("F", bound=Callable[..., Any])
W = TypeVar("W")
Names = str | Sequence[str]


class NotebookMethods:
    engine: Engine
    inputs: Callable[..., None]

    def watch(self, *names: str) -> None:
        """Tie notebook variables to inputs of the same names, both ways. Their values are declarations.

        In a notebook::

            tax_rate = 0.08
            wb.watch("tax_rate")
            tax_rate = 0.12  # an edit, in this cell or any other
        """
        self._link().watch(self.engine, self.inputs, names)

    def unwatch(self, *names: str) -> None:
        """Make watched variables plain ones again, as in `wb.unwatch("tax_rate")`. Their inputs stay."""
        self.engine.project.sync()
        self._link().watches.unwatch(names, self.engine)

    def _link(self) -> WorkbenchLink:
        from .cell_hooks import current_notebook

        notebook = current_notebook()
        if notebook is None:
            raise DefinitionError("Only a notebook's variables can be watched. Here, use wb[name] = value.")
        return notebook.link(self.engine.project)

    def bind(self, name: str, widget: W, trait: str = "value") -> W:
        """Tie a widget to an artifact or to a part of one, both ways for an input. Returns the widget.

        >>> from ipywidgets import IntSlider
        >>> wb = Workbench()
        >>> wb.input("hours", 10)
        >>> slider = wb.bind("hours", IntSlider(max=40))
        >>> slider.value = 12
        >>> wb["hours"]
        12
        """
        from .bindings import bind

        bind(self.engine, name, widget, trait)
        return widget

    def widget(self, name: str) -> Any:
        """The bound widget that fits an artifact's type, bounds and unit.

        >>> wb = Workbench()
        >>> wb.input("seats", 5, type=int, ge=1, le=50)
        >>> slider = wb.widget("seats")
        >>> type(slider).__name__, slider.min, slider.value, slider.max
        ('IntSlider', 1, 5, 50)
        """
        from .controls import widget

        return widget(self.engine, name)

    @overload
    def live(
        self, function: F, *, consumes: Sequence[str] | None = None, into: Any = None, across: Names = ()
    ) -> F: ...
    @overload
    def live(
        self, *, consumes: Sequence[str] | None = None, into: Any = None, across: Names = ()
    ) -> Callable[[F], F]: ...
    def live(
        self,
        function: Any = None,
        *,
        consumes: Sequence[str] | None = None,
        into: Any = None,
        across: Names = (),
    ) -> Any:
        """Show what a function returns or draws, and show it anew when its parameters' artifacts change.

        It appears under the cell, or in the `ipywidgets.Output` given as `into`. Returns the plain function.
        What `across` names arrives with a column, or a value, for each branch.

        >>> from ipywidgets import Output
        >>> wb, box = Workbench(), Output()
        >>> wb.input("hours", 10)
        >>> @wb.live(into=box)
        ... def minutes(hours):
        ...     return hours * 60
        >>> wb["hours"] = 2
        >>> box.outputs[0]["data"]
        {'text/plain': '120'}
        """
        if function is None:
            return lambda function: self.live(function, consumes=consumes, into=into, across=across)
        from .live_outputs import Live

        Live(self.engine, function, consumes, into, across)
        return function
