"""Writes a workbench as one HTML file: the panel's own views, over a recording in place of a kernel."""

from __future__ import annotations

import gzip
import json
from base64 import b64encode
from datetime import datetime
from hashlib import sha256
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

from ...agents import completion
from ...engine.core import Engine
from ...engine.project import Project
from ...errors import InvalidValue
from ...query.public import public
from .. import assets, fallback
from .diagrams import one_line
from .recording import record


def export(engine: Engine, path: Path, title: str | None, code: bool) -> Path:
    if path.suffix.lower() not in (".html", ".htm"):
        # It also keeps a slip from replacing a notebook, or the workbench's own file.
        raise InvalidValue(f"{str(path)!r} must end in .html, or no browser will open it.")
    if not path.parent.is_dir():
        raise InvalidValue(f"There is no folder {str(path.parent)!r} to write {path.name!r} in.")
    _await_results(engine.project)
    with engine.reading():
        engines = list(engine.project.engines.values())
        names = {name for each in engines for name in each.state}
        content = record(engine, code), path.stem if title is None else title
        recording, title = public(content, engines, names)
        table = fallback.table(engine)
    script = assets.read("offline.js")
    page = Template(files(__package__).joinpath("page.html").read_text("utf-8")).substitute(
        title=escape(one_line(title)),
        date=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z"),
        table=table,
        recording=_packed(json.dumps(recording).encode()),
        layout=_packed(assets.read("layout.js")),
        script=script.decode(),
        digest=b64encode(sha256(script).digest()).decode(),
    )
    with TemporaryDirectory(dir=path.parent) as folder:  # a failed write leaves the last export whole
        draft = Path(folder, path.name)
        draft.write_bytes(page.encode())
        draft.replace(path)
    return path


def _await_results(project: Project[Engine]) -> None:
    """Let runs that are under way finish, on every branch."""
    for engine in list(project.engines.values()):
        with engine.reading():
            busy = engine.is_busy
        if busy:
            completion.settle(engine)


def _packed(content: bytes) -> str:
    return b64encode(gzip.compress(content, 6)).decode()
