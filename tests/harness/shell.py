"""A real IPython shell inside the test's process. It runs cells as `Kernel` does, and restarts in no time."""

import atexit
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from textwrap import dedent
from typing import NamedTuple

from IPython.core.interactiveshell import InteractiveShell
from ipywidgets import Widget
from traitlets.config import Config

from reactifact_nb.jupyter.cell_hooks import _notebook_of, current_notebook
from reactifact_nb.storage import close_project

_QUIET = Config(
    {"HistoryManager": {"enabled": False}, "InteractiveShell": {"ast_node_interactivity": "none"}}
)


class Printed(NamedTuple):
    stdout: str
    stderr: str


class Shell:
    def __init__(self):
        self._main = sys.modules["__main__"]
        self._shell = InteractiveShell.instance(config=_QUIET)

    def run(self, code, *, cell=None, raises=False):
        """Run a cell. With no `cell` id it is run as nbclient does."""
        with redirect_stdout(StringIO()) as stdout, redirect_stderr(StringIO()) as stderr:
            result = self._shell.run_cell(dedent(code), store_history=True, cell_id=cell)
        assert result.success != raises, stdout.getvalue() + stderr.getvalue()
        assert "Error in callback" not in stdout.getvalue(), stdout.getvalue()
        return Printed(stdout.getvalue(), stderr.getvalue())

    def value(self, expression):
        """The value of an expression. No cell runs, so an edit that it makes is one by hand."""
        return eval(expression, self._shell.user_ns)

    def restart(self):
        self.close()
        self.__init__()

    def close(self):
        for link in current_notebook().links:
            close_project(link.project)
        # Nothing may keep the old workbenches alive, or each later read would still check their globals.
        Widget.close_all()
        _notebook_of.cache_clear()
        self._shell.user_ns.clear()
        self._shell.last_execution_result = None
        atexit.unregister(self._shell.atexit_operations)
        self._shell.cleanup()
        InteractiveShell.clear_instance()
        sys.modules["__main__"] = self._main
