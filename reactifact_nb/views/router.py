"""Routes the messages of one comm, which several views of a workbench may share."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints

from ..engine.core import Engine
from ..errors import InvalidValue
from . import assets
from .requests import Json, checked, reply_to
from .session import Session

MOST_VIEWS = 32
"""A browser that crashes never says goodbye, so the view that was used longest ago makes room."""


class _Envelope(BaseModel):
    asset: assets.Asset | None = None
    view: Annotated[str, StringConstraints(max_length=64)] = ""
    message: Any = None


class Views:
    """Gives each view a `Session`, and serves the bundles. Only its open views keep the workbench alive."""

    def __init__(self, engine: Engine, send: Callable[[Json, list[bytes]], Any]) -> None:
        self.engine = weakref.ref(engine)
        self.sessions: dict[str, Session] = {}
        self._send = send

    def receive(self, content: object) -> None:
        try:
            envelope = checked(_Envelope, content)
        except InvalidValue as error:
            self._tell("", reply_to(None) | {"error": str(error)})
        else:
            if envelope.asset is not None:
                self._send({"asset": envelope.asset}, [assets.read(envelope.asset)])
            else:
                self._route(envelope.view, envelope.message)

    def _route(self, view: str, message: object) -> None:
        op = message.get("op") if isinstance(message, dict) else None
        if op == "close":
            return self._drop(view)
        session, engine = self.sessions.pop(view, None), self.engine()
        if session is None and op == "open" and engine is not None:
            session = Session(engine, partial(self._tell, view))
        if session is None:
            return self._tell(view, reply_to(message) | {"error": "This view is closed. Display it again."})
        self.sessions[view] = session
        if len(self.sessions) > MOST_VIEWS:
            self._dismiss(next(iter(self.sessions)))
        return session.receive(message)

    def _tell(self, view: str, message: Json) -> None:
        self._send({"view": view, "message": message}, [])

    def _drop(self, view: str) -> None:
        if session := self.sessions.pop(view, None):
            session.close()

    def _dismiss(self, view: str) -> None:
        self._drop(view)
        self._tell(view, {"type": "closed"})

    def close(self) -> None:
        for view in list(self.sessions):
            self._dismiss(view)
