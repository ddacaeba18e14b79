"""The built browser bundles."""

from __future__ import annotations

from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Literal

from ..errors import ReactifactError

Asset = Literal["widget.js", "panel.js", "layout.js", "offline.js"]


@cache
def read(name: Asset) -> bytes:
    try:
        return (files("reactifact_nb") / "static" / name).read_bytes()
    except FileNotFoundError:
        raise ReactifactError(
            "The panel is not built. In labextension/, run: npm ci && npm run build"
        ) from None


@cache
def build() -> str:
    """Tells one build of the views from another, since one page may talk to several kernels."""
    return sha256(read("panel.js")).hexdigest()[:12]
