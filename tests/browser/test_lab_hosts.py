"""The installed wheel in the other hosts of JupyterLab extensions: Jupyter Notebook and Voilà."""

import re
import secrets
import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.extension import LEDGER, badge, sidebar_of
from tests.browser.gestures import enter, node
from tests.harness import ROOT
from tests.harness.browser import collect_errors, serve
from tests.harness.lab import Lab, Notebook, private_environment

pytestmark = pytest.mark.usefixtures("wheel")

# Jupyter Notebook 7.7 logs these while it loads its own settings, also without this package.
NOTEBOOKS_OWN = re.compile(
    r"(reading 'schema'|Cannot convert undefined or null).*/static/notebook/", re.DOTALL
)


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1400, "height": 1000})
    with collect_errors(page) as errors:
        yield page
    page.close()
    assert not [error for error in errors if not NOTEBOOKS_OWN.search(error)]


def test_jupyter_notebook_has_the_badges_the_sidebar_and_the_inline_panel(browser, page, tmp_path):
    token = secrets.token_hex()
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser"]
    with serve("notebook", *options, folder=tmp_path, env=private_environment(tmp_path, token)) as url:
        server = Lab(browser, tmp_path, url, token)
        nb = Notebook(server, page, server.write([*LEDGER, "wb"]))
        page.goto(f"{url}/tree?token={token}")
        expect(page.get_by_text(nb.path.name)).to_be_visible()
        page.goto(f"{url}/notebooks/{nb.path.name}")
        nb.wait_for_kernel()
        nb.run_all()

        badge(page, "total").click()
        enter(sidebar_of(page), "tax_rate", "0.12")
        expect(node(sidebar_of(page), "total")).to_contain_text("535")
        expect(node(nb.output(5), "total")).to_contain_text("535")
        expect(badge(page, "total")).to_have_text("total v1")
        expect(sidebar_of(page)).to_be_in_viewport(ratio=0.99)
        page.goto("about:blank")


def test_the_cloud_cost_notebook_is_an_app_under_voila(page, tmp_path):
    shutil.copytree(ROOT / "notebooks", tmp_path, dirs_exist_ok=True)
    # Voilà's page links an icon font on the web, and cannot load Jupyter Notebook's extension.
    page.route("**/fontawesome-free*/**", lambda route: route.fulfill(content_type="text/css", body=""))
    options = [
        "--no-browser",
        "--Voila.ip=127.0.0.1",
        "--VoilaConfiguration.extension_denylist=@jupyter-notebook/lab-extension",
    ]
    env = private_environment(tmp_path, secrets.token_hex())
    with serve("voila", "cloud_cost.ipynb", *options, folder=tmp_path, env=env) as url:
        page.goto(url, timeout=120_000)
        panel = page.locator(".rfx").first
        expect(node(panel, "total")).to_have_attribute("data-version", "0", timeout=60_000)
        enter(panel, "growth", "35")
        expect(node(panel, "total")).not_to_have_attribute("data-version", "0")
        expect(node(panel, "total")).to_have_attribute("data-status", "fresh")
        expect(node(panel, "budget")).to_have_attribute("data-version", "0")
        expect(page.get_by_text("There was an error when executing")).to_have_count(0)
        page.goto("about:blank")
