"""What an open panel adds to an edit, and how soon a large graph shows."""

from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from reactifact_nb import Workbench
from reactifact_nb.notebook.panel import assets
from reactifact_nb.notebook.panel.session import Session
from tests.benchmarks.harness import measure, report
from tests.harness.browser import chromium
from tests.harness.lab import jupyterlab

LAYERS, WIDTH, ROUNDS = 20, 100, 3
EDGES = [
    (f"n{layer - 1}_{(i + step) % WIDTH}", f"n{layer}_{i}")
    for layer in range(1, LAYERS)
    for i in range(WIDTH)
    for step in (0, 1)
]

MODEL = f"""
from reactifact_nb import Workbench
wb = Workbench()
wb.inputs(**{{f"n0_{{i}}": i for i in range({WIDTH})}})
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


def edit_through_panel(size):
    """An edit that touches ten formulas, from its message to its patch."""
    wb = Workbench()
    for chain in range(size // 10):
        wb.input(f"c{chain}_0", 0)
        for i in range(1, 11):
            wb.formula(f"c{chain}_{i}", lambda x: x + 1, consumes=[f"c{chain}_{i - 1}"])
    session, values = Session(wb, lambda message: None), count(1)
    session.receive({"id": 0, "op": "open"})
    return lambda: session.receive(
        {"id": 1, "op": "edit", "args": {"name": "c0_0", "text": str(next(values))}}
    )


def first_showing():
    dot = "digraph { rankdir=LR node [shape=box] " + " ".join(f"{a} -> {b}" for a, b in EDGES) + "}"
    bare, shown = [], []
    with TemporaryDirectory() as scratch, chromium() as browser, jupyterlab(browser, Path(scratch)) as lab:
        for _ in range(ROUNDS):
            notebook = lab.open([MODEL, "None"])
            bare.append(notebook.page.evaluate(BARE, [assets.read("layout.js").decode(), dot]))
            notebook.reload()
            notebook.write(1, "wb")
            shown.append(notebook.page.evaluate(SHOWN))
            lab.close_notebooks()
    return {"bare Graphviz": median(bare), "the panel": median(shown)}


def main():
    edits = {f"{size:,} formulas": edit_through_panel(size) for size in (100, 100_000)}
    report("An edit in the panel, in the kernel", {"10 formulas run": measure(edits)})
    report("From running the cell to the first nodes", {"2,000 nodes": first_showing()})


if __name__ == "__main__":
    main()
