"""Headless Chromium, and servers on loopback for it to visit."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

TIMEOUT = 60
expect.set_options(timeout=20_000)


@contextmanager
def chromium():
    """The Chromium on PATH when there is one, and Playwright's own otherwise. It reaches only loopback."""
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[offline])
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def serve(module, *arguments, folder, env=None):
    """Run `python -m module arguments --port N` in `folder`, and yield its address once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", module, *arguments, "--port", str(port)]
    log = folder / f".{module}.log"
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + TIMEOUT
        while not _listens(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{module} did not start:\n{log.read_text()}")
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait(TIMEOUT)


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def collect_errors(page):
    """A list that fills with the page's console errors and uncaught exceptions."""
    errors = []

    def note(text):
        # JupyterLab logs this by itself whenever a kernel restarts or a page closes.
        if "Canceled future for" not in text:
            errors.append(text)

    def on_console(log):
        if log.type == "error":
            note(f"{log.text} ({log.location['url']})")

    def on_exception(error):
        note(error.stack or error.message)

    page.on("console", on_console)
    page.on("pageerror", on_exception)
    yield errors
    page.remove_listener("console", on_console)
    page.remove_listener("pageerror", on_exception)
