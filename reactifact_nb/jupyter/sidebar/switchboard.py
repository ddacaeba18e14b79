"""The one comm that every page with the extension talks through."""

from __future__ import annotations

from functools import cache, partial
from typing import TYPE_CHECKING, Any

import comm

from ..cell_hooks import Notebook, current_notebook

if TYPE_CHECKING:
    from .client import Client

COMM = "reactifact_nb.sidebar"
MOST_CLIENTS = 16
"""A browser that crashes never says goodbye, so the page that was heard longest ago makes room."""


class Switchboard:
    """Does nothing until a page joins, so a notebook without the extension pays nothing."""

    def __init__(self, notebook: Notebook) -> None:
        self._notebook = notebook
        self._clients: dict[str, Client] = {}
        # Opening it would log an error in a front end without the extension. Its messages are ignored there.
        self.comm = comm.create_comm(target_name=COMM, comm_id=COMM, primary=False)
        self.comm.on_msg(self._receive)
        comm.get_comm_manager().register_comm(self.comm)

    def _receive(self, message: Any) -> None:
        from .client import Client

        match message["content"]["data"]:
            case {"client": str(id), "op": "join"}:
                self._drop(id)
                self._clients[id] = Client(self._notebook, partial(self._send, id))
                if len(self._clients) > MOST_CLIENTS:
                    self._drop(oldest := next(iter(self._clients)))
                    self._send(oldest, {"type": "dropped"}, [])
            case {"client": str(id), "op": "leave"}:
                self._drop(id)
            case {"client": str(id), **order} if id in self._clients:
                self._clients[id] = client = self._clients.pop(id)
                client.receive(order)
                if order.get("op") == "cells":
                    for each in self._clients.values():
                        each.refresh()

    def _send(self, id: str, news: dict[str, Any], buffers: list[bytes]) -> None:
        self.comm.send({"client": id, **news}, buffers=buffers)

    def _drop(self, id: str) -> None:
        if client := self._clients.pop(id, None):
            client.close()


_switchboard_of = cache(Switchboard)


def announce() -> None:
    """Tell pages with the extension that this kernel has a workbench."""
    if notebook := current_notebook():
        _switchboard_of(notebook).comm.send({"type": "announce"})
