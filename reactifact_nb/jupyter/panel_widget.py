"""The panel as a Jupyter widget. It carries messages, and holds no logic."""

from __future__ import annotations

import weakref
from typing import Any

import anywidget
import traitlets

from ..engine.core import Engine
from ..views import assets, fallback
from ..views.router import Views


class Panel(anywidget.AnyWidget):
    """The live panel of a workbench. Each place that displays it has its own branch, tab and selection.

    >>> wb = Workbench()
    >>> panel = Panel(wb.engine)
    >>> panel.close()
    """

    _build = traitlets.Unicode().tag(sync=True)

    def __init__(self, engine: Engine) -> None:
        self._views = Views(engine, self.send)
        self._kept: Engine | None = engine
        self._esm = assets.read("widget.js").decode()
        super().__init__(_build=assets.build())
        self.on_msg(self._receive)

    def _receive(self, _widget: object, content: object, _buffers: object) -> None:
        self._views.receive(content)
        if self._kept is not None and self._views.sessions and _displayed.get(self._kept) is self:
            self._kept = None  # from now on, its views and the notebook's variables keep it alive

    def close(self) -> None:
        """Stop following the model, in every place that shows this panel."""
        if self.comm is not None:
            self._views.close()
            self.layout.close()
        self._kept = None
        super().close()

    def _repr_mimebundle_(self, **_: Any) -> Any:
        engine = self._views.engine()
        if engine is None or self.comm is None:
            return {"text/plain": "<a closed panel>"}, {}
        engine.project.set_replaced(False)  # whoever displays it still has a use for it
        data, metadata = super()._repr_mimebundle_() or ({}, {})
        return data | {"text/plain": fallback.text(engine), "text/html": fallback.table(engine)}, metadata

    def _ipython_display_(self) -> None:
        from .saved_output import display

        display(self._views.engine(), *self._repr_mimebundle_())


_displayed: weakref.WeakKeyDictionary[Engine, Panel] = weakref.WeakKeyDictionary()


def mimebundle(engine: Engine) -> Any:
    """What displaying a workbench shows. One widget serves all its displays, and closes when it is gone.

    >>> "text/html" in mimebundle(Workbench().engine)[0]
    True
    """
    panel = _displayed.get(engine)
    if panel is None or panel.comm is None:
        panel = _displayed[engine] = Panel(engine)
        weakref.finalize(engine, panel.close).atexit = False
    return panel._repr_mimebundle_()
