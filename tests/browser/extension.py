"""The parts that the JupyterLab extension adds to a page, and a notebook to try them on."""

from playwright.sync_api import expect

LEDGER = [
    "from reactifact_nb import Workbench\nwb = Workbench()",
    "wb.inputs(hours=10, rate=50.0, tax_rate=0.08, discount_rate=0.05)",
    "@wb.formula\ndef labor_cost(hours, rate):\n    return hours * rate",
    """
    wb.formula("tax", lambda labor_cost, tax_rate: labor_cost * tax_rate)
    wb.formula("discount", lambda labor_cost, discount_rate: labor_cost * discount_rate);
    """,
    "@wb.formula\ndef total(labor_cost, tax, discount):\n    return labor_cost + tax - discount",
]


def sidebar_of(page):
    return page.get_by_role("region", name="Workbench", exact=True)


def open_sidebar(page):
    page.locator('.lm-TabBar-tab[data-id="reactifact-nb-sidebar"]').click()
    return sidebar_of(page)


def badge(within, name):
    return within.locator(f'[data-badge="{name}"]:visible')


def expect_badges(cell, *texts):
    expect(cell.locator("[data-badge]")).to_have_text(list(texts))


def use_palette(page, label):
    page.evaluate("jupyterapp.commands.execute('apputils:activate-command-palette')")
    palette = page.locator(".jp-ModalCommandPalette")
    palette.locator("input").fill(label)
    palette.locator(".lm-CommandPalette-item", has_text=label).click()
