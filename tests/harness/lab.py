"""A real JupyterLab on loopback, and notebooks opened in it."""

import json
import os
import secrets
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import dedent
from urllib.parse import urlsplit

import nbformat

from tests.harness.browser import TIMEOUT, chromium, collect_errors, serve
from tests.harness.wheel import installed_wheel

SUBSHELLS = ["disabled", "perCommTarget"]
_PANEL = "jupyterapp.shell.currentWidget"
# Parts of JupyterLab that never meet this package, and that cost time with every page or notebook.
_UNUSED = [
    "@jupyterlab/debugger-extension",
    "@jupyterlab/extensionmanager-extension",
    "@jupyterlab/lsp-extension",
    "@jupyterlab/notebook-extension:language-server",
    "@jupyterlab/fileeditor-extension:language-server",
    "@jupyterlab/terminal-extension",
    "@jupyter-notebook/lab-extension",
    "@voila-dashboards/jupyterlab-preview",
]
_CLEAR_PAGE = """async () => {
    const {commands, shell, serviceManager} = jupyterapp;
    for (const widget of [...shell.widgets("main")]) if (widget.context) widget.dispose();
    shell.collapseRight();
    await commands.execute("apputils:dismiss-notification");
    await serviceManager.sessions.shutdownAll();
}"""
# JupyterLab saves its layout late, and a reload before that would reopen an earlier notebook.
_LAYOUT_SAVED = """async name => {
    const workspace = location.pathname.split("/")[3];
    const saved = async () => (await jupyterapp.serviceManager.workspaces.fetch(workspace)).data;
    while ((await saved())["layout-restorer:data"]?.main?.current !== `notebook:${name}`)
        await new Promise(done => setTimeout(done, 50));
}"""


def private_environment(folder, token):
    """Keeps a Jupyter server apart from the user's own settings and files."""
    return os.environ | {
        "JUPYTER_TOKEN": token,
        "JUPYTER_CONFIG_DIR": str(folder / ".config"),
        "JUPYTER_DATA_DIR": str(folder / ".data"),
        "JUPYTER_RUNTIME_DIR": str(folder / ".runtime"),
        "IPYTHONDIR": str(folder / ".ipython"),
    }


@contextmanager
def jupyterlab(browser, folder, *more_options):
    """Serve `folder` with private settings, and with nothing that asks the network."""
    token = secrets.token_hex()
    env = private_environment(folder, token)
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--expose-app-in-browser",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with serve("jupyterlab", *options, *more_options, folder=folder, env=env) as url:
        lab = Lab(browser, folder, url, token)
        try:
            yield lab
        finally:
            lab.close_notebooks()


@contextmanager
def installed_jupyterlab():
    """A browser and a JupyterLab with the wheel installed, for scripts. Tests have the `lab` fixture."""
    with (
        TemporaryDirectory() as wheel,
        TemporaryDirectory() as folder,
        installed_wheel(Path(wheel)),
        chromium() as browser,
        jupyterlab(browser, Path(folder)) as lab,
    ):
        yield lab


class Lab:
    """Opens notebooks. Loading JupyterLab costs more than most tests do, so its pages are used again."""

    def __init__(self, browser, folder, url, token):
        self.browser, self.folder, self.url, self.token = browser, folder, url, token
        self.notebooks = []
        self._numbers = count(1)
        self._kept = {}  # a page for each pair of subshell setting and theme

    def open(
        self, cells, *, run=True, subshells="disabled", theme="light", size=(1400, 1000), own_page=False
    ):
        """Open a new notebook of these code cells (or a copy of the notebook at a path), and run it.

        With `own_page` it gets a page that is loaded for it and closed with it.
        """
        self.configure("apputils-extension/kernels-settings", commsOverSubshells=subshells)
        self.configure("apputils-extension/themes", theme=f"JupyterLab {theme.title()}")
        self.configure("apputils-extension/notification", fetchNews="false", checkForUpdates=False)
        self.configure("notebook-extension/tracker", windowingMode="none")
        name = self.write(cells)
        viewport = {"width": size[0], "height": size[1]}
        page = None if own_page else self._kept.get((subshells, theme))
        if page and all(page is not notebook.page for notebook in self.notebooks):
            self.notebooks.append(notebook := Notebook(self, page, name))
            page.set_viewport_size(viewport)
            notebook.command("docmanager:open", path=name)
        else:
            page = self.browser.new_page(viewport=viewport)
            self.notebooks.append(notebook := Notebook(self, page, name))
            page.goto(f"{self.url}/lab/workspaces/{notebook.path.stem}/tree/{name}?token={self.token}")
            if not own_page:
                self._kept.setdefault((subshells, theme), page)
        notebook.wait_for_kernel()
        page.evaluate("jupyterapp.shell.collapseLeft()")
        if run:
            notebook.run_all()
        return notebook

    def write(self, cells):
        """Put a notebook in the served folder, and return its name."""
        if isinstance(cells, os.PathLike):
            content = nbformat.read(cells, as_version=4)
        else:
            sources = (dedent(cell).strip() for cell in cells)
            content = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(each) for each in sources])
            content.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        name = f"notebook{next(self._numbers)}.ipynb"
        nbformat.write(content, self.folder / name)
        return name

    def configure(self, plugin, **settings):
        path = self.folder / f".config/lab/user-settings/@jupyterlab/{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))

    def disable_extensions(self, *names):
        """Pages that load from now on lack these extensions, besides those that no test needs."""
        path = self.folder / ".config/labconfig/page_config.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        config = {"disabledExtensions": dict.fromkeys([*names, *_UNUSED], True), "buildCheck": False}
        path.write_text(json.dumps(config))

    def close_notebooks(self, *, keep_pages=False):
        """Close every notebook and shut down every kernel. The pages close too, unless they are kept."""
        if not keep_pages:
            for page in self._kept.values():
                page.close()
            self._kept.clear()
        while self.notebooks:
            notebook = self.notebooks.pop()
            if notebook.page in self._kept.values():
                notebook.page.mouse.move(0, 0)
                notebook.page.evaluate(_CLEAR_PAGE)
            else:
                notebook.page.close()
            notebook.stop_collecting()
        for session in json.loads(self._request("GET", "sessions")):
            self._request("DELETE", f"sessions/{session['id']}")

    def _request(self, method, path):
        with closing(HTTPConnection(urlsplit(self.url).netloc, timeout=TIMEOUT)) as connection:
            connection.request(method, f"/api/{path}", headers={"Authorization": f"token {self.token}"})
            return connection.getresponse().read()


class Notebook:
    def __init__(self, lab, page, name):
        self.page = page
        self.path = lab.folder / name
        self._listening = ExitStack()
        self.errors = self._listening.enter_context(collect_errors(page))

    def stop_collecting(self):
        self._listening.close()

    def add_style(self, css):
        """Add a style sheet, which goes when the notebook does."""
        script = "(panel, css) => { panel.appendChild(document.createElement('style')).textContent = css }"
        self.page.locator(".jp-NotebookPanel:visible").evaluate(script, css)

    def cell(self, index):
        return self.page.locator(".jp-NotebookPanel:visible .jp-Cell").nth(index)

    def output(self, index):
        return self.cell(index).locator(".jp-Cell-outputArea")

    def command(self, name, **arguments):
        """Execute a JupyterLab command, and wait for it."""
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def select(self, index):
        self.command_on(index, None)

    def command_on(self, index, name, *, wait=True):
        """Select a cell and execute a command in one go, so that no late change of focus comes between."""
        self.page.evaluate(
            f"""async ([index, name, wait]) => {{
                const notebook = {_PANEL}.content;
                notebook.deselectAll();
                notebook.activeCellIndex = index < 0 ? notebook.widgets.length + index : index;
                const done = name && jupyterapp.commands.execute(name);
                if (wait) await done;
            }}""",
            [index, name, wait],
        )

    def write(self, index, source):
        """Replace a cell's text, without running it."""
        self.select(index)
        script = f"source => {_PANEL}.content.activeCell.model.sharedModel.setSource(source)"
        self.page.evaluate(script, dedent(source).strip())

    def run(self, index, source=None, *, wait=True):
        """Run a cell, with new text if given, and return its output area."""
        if source is not None:
            self.write(index, source)
        self.command_on(index, "notebook:run-cell", wait=wait)
        return self.output(index)

    def add(self, source, *, wait=True):
        """Append a cell and run it, and return its output area."""
        self.command_on(-1, "notebook:insert-cell-below")
        return self.run(self.page.evaluate(f"{_PANEL}.content.activeCellIndex"), source, wait=wait)

    def evaluate(self, expression):
        """What a Python expression prints as, without touching the notebook."""
        script = f"""async code => {{
            const request = {{code: '', silent: true, user_expressions: {{value: code}}}};
            const reply = await {_PANEL}.sessionContext.session.kernel.requestExecute(request).done;
            return reply.content.user_expressions.value;
        }}"""
        result = self.page.evaluate(script, expression)
        assert result["status"] == "ok", "\n".join(result["traceback"])
        return result["data"]["text/plain"]

    def run_all(self):
        self.command("notebook:run-all-cells")
        script = f"""{_PANEL}.model.toJSON().cells.flatMap(cell => cell.outputs ?? [])
            .flatMap(output => output.traceback ?? [])"""
        traceback = self.page.evaluate(script)
        assert not traceback, "\n".join(traceback)

    def delete(self, index):
        self.select(index)
        self.command("notebook:delete-cell")

    def save(self):
        """Save the notebook, and return its path."""
        self.page.evaluate(f"{_PANEL}.context.save()")
        return self.path

    def reload(self):
        self.save()
        self.page.evaluate(_LAYOUT_SAVED, self.path.name)
        self.page.reload()
        self.wait_for_kernel()

    def restart(self):
        self.page.evaluate(f"{_PANEL}.sessionContext.restartKernel()")
        self.wait_for_kernel()

    def wait_for_kernel(self):
        kernel = f"window.{_PANEL.replace('.', '?.')}?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.connectionStatus === 'connected'", timeout=60_000)
        self.page.evaluate(f"Promise.all([jupyterapp.restored, {kernel}.info]).then(() => null)")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")
