"""What a user does in the panel, and audits of what is then on screen."""

from tests.harness import ROOT

AXE = ROOT / "labextension/node_modules/axe-core/axe.min.js"


def node(panel, name):
    return panel.locator(f'[data-artifact="{name}"]')


def press(panel, label):
    panel.get_by_role("button", name=label, exact=True).click()


def open_tab(panel, label):
    panel.get_by_role("tab", name=label).click()


def enter(panel, name, text):
    box = panel.get_by_role("spinbutton", name=name, exact=True)
    box.fill(text)
    box.press("Enter")


def violations(element):
    """What axe-core finds serious or critical inside an element."""
    if not element.page.evaluate("'axe' in window"):
        element.page.evaluate(AXE.read_text() + ";null")
    found = element.evaluate("async root => (await axe.run(root, {resultTypes: ['violations']})).violations")
    return [
        f"{rule['id']}: {place['html'][:160]}: {place['failureSummary'][:260]}"
        for rule in found
        if rule["impact"] in ("serious", "critical")
        for place in rule["nodes"]
    ]


def cut_off(element):
    """The controls that stick out of an element's sides, where no scrolling can reach them."""
    return element.evaluate(
        """root => {
            const scrolls = at => at !== root &&
                (/auto|scroll/.test(getComputedStyle(at).overflowX) || scrolls(at.parentElement));
            const frame = root.getBoundingClientRect();
            return [...root.querySelectorAll("button, input, select, textarea")].filter(control => {
                const {left, right, width} = control.getBoundingClientRect();
                return width && (left < frame.left || right > frame.right) && !scrolls(control.parentElement);
            }).map(control => control.outerHTML.slice(0, 160));
        }"""
    )
