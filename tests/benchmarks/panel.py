"""What an open panel adds to an edit, how soon a large graph shows, and how it follows a drag."""

from ast import literal_eval
from itertools import count
from statistics import median

from playwright.sync_api import expect

from reactifact_nb import Workbench
from reactifact_nb.views import assets
from reactifact_nb.views.session import Session
from tests.benchmarks.harness import duration, measure, report, table
from tests.harness.lab import installed_jupyterlab

LAYERS, WIDTH, ROUNDS = 20, 100, 3
EDGES = [
    (f"n{layer - 1}_{(i + step) % WIDTH}", f"n{layer}_{i}")
    for layer in range(1, LAYERS)
    for i in range(WIDTH)
    for step in (0, 1)
]

MODEL = f"""
from IPython.display import Pretty
from reactifact_nb import Workbench
from reactifact_nb.values.formatting import format_value
wb = Workbench()
last = wb.__getitem__
for i in range({WIDTH}):
    wb.input(f"n0_{{i}}", i, type=int, ge=0, le=1000)
for layer in range(1, {LAYERS}):
    for i in range({WIDTH}):
        reads = [f"n{{layer - 1}}_{{(i + step) % {WIDTH}}}" for step in (0, 1)]
        wb.formula(f"n{{layer}}_{{i}}", lambda a, b: (a + b) / 2, consumes=reads)
"""

# Both sides are a page's first layout, so both pay for starting the worker.
BARE = """async ([source, dot]) => {
    const start = performance.now(), {port1, port2} = new MessageChannel();
    new Worker(URL.createObjectURL(new Blob([source]))).postMessage(dot, [port2]);
    await new Promise(resolve => { port1.onmessage = resolve });
    return (performance.now() - start) / 1000;
}"""
SHOWN = """async () => {
    const start = performance.now();
    jupyterapp.commands.execute('notebook:run-cell');
    while (!document.querySelector('[data-artifact]')) await new Promise(requestAnimationFrame);
    return (performance.now() - start) / 1000;
}"""


# A move each frame for two seconds, as a mouse makes them. The last value comes once, at the end.
MOVES = 120
DRAG = """async ([slider, values, farthest]) => {
    const find = id => slider.closest('.rfx').querySelector(`[data-artifact="${id}"]`);
    const [near, far] = [find('n0_0'), find(farthest)];
    const [value, lag] = [near.querySelector('.rfx-value'), () => near.dataset.version - far.dataset.version];
    const nextFrame = () => new Promise(requestAnimationFrame), times = [];
    const [firstVersion, usualLag] = [near.dataset.version, lag()];
    for (const each of values) {
        await nextFrame();
        times.push(performance.now());
        slider.value = each;
        slider.dispatchEvent(new Event('input', {bubbles: true}));
    }
    slider.dispatchEvent(new Event('change', {bubbles: true}));
    const end = times.at(-1), seconds = (end - times[0]) / 1000;
    const until = async done => {
        while (!done() && performance.now() < end + 30000) await nextFrame();
        return (performance.now() - end) / 1000;
    };
    const updates = near.dataset.version - firstVersion;
    const inSight = await until(() => value.textContent === String(values.at(-1)));
    return [values.length / seconds, updates / seconds, inSight, await until(() => lag() === usualLag)];
}"""
ON_PAGE = """nodes => Object.fromEntries(nodes.map(node =>
    [node.dataset.artifact, [node.querySelector('.rfx-value').textContent, Number(node.dataset.version)]]))"""
IN_KERNEL = "Pretty(str({name: [format_value(last(name)), wb.artifact(name).version] for name in wb}))"
FAN_OUT = f"""
for i in range({WIDTH}):
    wb.formula(f"n1_{{i}}", lambda a, b: (a + b) / 2, consumes=["n0_0", f"n0_{{i or 1}}"])
"""
SPARKLINES = """
import numpy as np, pandas as pd
from IPython.display import Pretty
from reactifact_nb import Workbench
from reactifact_nb.values.formatting import format_value
wb = Workbench()
last = lambda name: np.ravel(wb[name])[-1].item()
wb.input("n0_0", 0, type=int, ge=0, le=1000)
wb.input("months", pd.Series(np.arange(36.0), pd.period_range("2027-01", periods=36, freq="M")))
for i in range(6):
    wb.formula(f"n1_{i}", lambda n0_0, months: np.sin(months / 5 + n0_0 / 50) * n0_0)
    for layer in range(2, 6):
        wb.formula(f"n{layer}_{i}", lambda a: a.cumsum(), consumes=[f"n{layer - 1}_{i}"])
"""
# A model, how many nodes it has, and the last that a drag reaches.
DRAGGED = {
    "210 of 1,900 formulas run": (MODEL, LAYERS * WIDTH, "n19_0"),
    "all 1,900 formulas run": (MODEL + FAN_OUT, LAYERS * WIDTH, "n19_0"),
    "30 sparklines of 36 months": (SPARKLINES, 32, "n5_0"),
}


def edit_through_panel(size):
    """An edit that touches ten formulas, from its message to its patch."""
    wb = Workbench()
    for chain in range(size // 10):
        wb.input(f"c{chain}_0", 0)
        for i in range(1, 11):
            wb.formula(f"c{chain}_{i}", lambda x: x + 1, consumes=[f"c{chain}_{i - 1}"])
    session, values = Session(wb.engine, lambda message: None), count(1)
    session.receive({"id": 0, "op": "open"})
    return lambda: session.receive(
        {"id": 1, "op": "edit", "args": {"name": "c0_0", "text": str(next(values))}}
    )


def first_showing(lab):
    dot = "digraph { rankdir=LR node [shape=box] " + " ".join(f"{a} -> {b}" for a, b in EDGES) + "}"
    bare, shown = [], []
    for _ in range(ROUNDS):
        notebook = lab.open([MODEL, "None"])
        bare.append(notebook.page.evaluate(BARE, [assets.read("layout.js").decode(), dot]))
        notebook.reload()
        notebook.write(1, "wb")
        shown.append(notebook.page.evaluate(SHOWN))
        lab.close_notebooks()
    return {"bare Graphviz": median(bare), "the panel": median(shown)}


def drags(lab, model, size, farthest):
    """The medians of what `DRAG` measures. A lost input is an error."""
    notebook = lab.open([model, "wb"])
    nodes = notebook.page.locator("[data-artifact]")
    expect(nodes).to_have_count(size, timeout=60_000)
    slider = notebook.page.locator('[aria-label="n0_0"]').element_handle()
    results = []
    for turn in range(ROUNDS):
        values = list(range(turn * MOVES + 1, (turn + 1) * MOVES + 1))
        results.append(notebook.page.evaluate(DRAG, [slider, values, farthest]))
        assert notebook.evaluate("wb['n0_0']") == slider.input_value() == str(values[-1])
        assert nodes.evaluate_all(ON_PAGE) == literal_eval(notebook.evaluate(IN_KERNEL))
    lab.close_notebooks()
    return map(median, zip(*results, strict=True))


def main():
    edits = {f"{size:,} formulas": edit_through_panel(size) for size in (100, 100_000)}
    report("An edit in the panel, in the kernel", {"10 formulas run": measure(edits)})
    with installed_jupyterlab() as lab:
        report("From running the cell to the first nodes", {"2,000 nodes": first_showing(lab)})
        rows = [
            [case, f"{frames:.0f}", f"{updates:.0f}", *map(duration, settling)]
            for case, model in DRAGGED.items()
            for frames, updates, *settling in [drags(lab, *model)]
        ]
    header = ["", "frames a second", "updates a second", "to settle, in sight", "everywhere"]
    table("Dragging a slider", header, rows)


if __name__ == "__main__":
    main()
