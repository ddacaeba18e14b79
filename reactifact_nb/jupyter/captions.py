"""What a saved notebook keeps of a bound widget: its artifact's name and last value, as text."""

from __future__ import annotations

from typing import Any

from ..engine.core import Engine
from ..query.public import public
from ..values.sealed import peeked
from ..views.update_pacer import Pacer
from .bound_view import PathView
from .saved_output import PANEL


def caption_displays(engine: Engine, path: str, widget: Any) -> None:
    """Give a caption to each output that shows this widget from now on."""

    def bundle(**options: Any) -> dict[str, Any]:
        with engine.project.lock:
            caption = Caption(engine, path, widget)
            own: dict[str, Any] = type(widget)._repr_mimebundle_(widget, **options)
            return own | {PANEL: {}, "text/plain": caption.text}

    # Others, such as anywidget's, return a tuple, and bring their own ways of showing.
    if type(widget).__module__.startswith("ipywidgets."):
        widget._repr_mimebundle_ = bundle


def stop_captioning(widget: Any) -> None:
    vars(widget).pop("_repr_mimebundle_", None)


class Caption(PathView):
    """Tells the JupyterLab extension of each new text. That saves the last in the notebook."""

    def __init__(self, engine: Engine, path: str, widget: Any) -> None:
        self._widget = widget
        self._pacer = Pacer(self._send, engine.project.lock)
        self.text = ""
        super().__init__(engine, path)

    def show(self) -> None:
        if self.text:
            self._pacer.request_later()
        else:
            self.text = self._current()

    def freeze(self) -> None:
        self._pacer.close()

    def _send(self) -> None:
        if self.text != (text := self._current()):
            self.text = text
            self._widget.send({PANEL: text})

    def _current(self) -> str:
        said = self.obstacle() or self.worded(self.part(peeked(self.engine.fact(self.name))))
        return public(f"{self.path}: {said}", [self.engine], [self.name])
