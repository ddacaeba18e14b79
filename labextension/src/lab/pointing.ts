/** Keeps a notebook and its graph pointing at the same thing. */
import type { Notebook } from "@jupyterlab/notebook";
import { computed, signal } from "@preact/signals";
import type { Store } from "../store";

export interface Pair {
  notebook: Notebook;
  element: HTMLElement;
  store: Store;
  nodesOf(cell: string): string[];
}

/** Choosing a node goes to the cell that defined it. Returns how to stop. */
export function jumpToCells({ notebook, element, store, nodesOf }: Pair): () => void {
  function jump(id: string) {
    const index = notebook.widgets.findIndex((cell) => nodesOf(cell.model.id).includes(id));
    if (index < 0) return;
    notebook.deselectAll();
    notebook.activeCellIndex = index;
    // It rejects when a later scroll overtakes it.
    notebook.scrollToItem(index, "smart").catch(() => {});
  }
  let last = store.selected.peek();
  const stop = store.selected.subscribe((id) => {
    if (id !== null && id !== last) jump(id);
    last = id;
  });
  const onClick = (event: Event) => {
    const node = (event.target as Element).closest(".rfx-card")?.parentElement;
    if (last !== null && node?.dataset.id === last) jump(last);
  };
  element.addEventListener("click", onClick, { capture: true });
  return () => {
    stop();
    element.removeEventListener("click", onClick, { capture: true });
  };
}

/** The nodes of the selected cells are ringed. Returns how to stop. */
export function highlightNodes({ notebook, element, store, nodesOf }: Pair): () => void {
  const cells = signal<string[]>([]);
  const onSelect = () => {
    const selected = notebook.widgets.filter((cell) => notebook.isSelectedOrActive(cell));
    cells.value = selected.map((cell) => cell.model.id);
  };
  onSelect();
  notebook.activeCellChanged.connect(onSelect);
  notebook.selectionChanged.connect(onSelect);

  // As text, so that an edit, which changes only versions, does not scroll the graph.
  const nodes = computed(() => JSON.stringify(cells.value.flatMap(nodesOf)));
  const stop = nodes.subscribe((text) => {
    store.pointed.value = JSON.parse(text);
    requestAnimationFrame(() => scrollToRing(element));
  });
  return () => {
    stop();
    notebook.activeCellChanged.disconnect(onSelect);
    notebook.selectionChanged.disconnect(onSelect);
  };
}

function scrollToRing(element: HTMLElement): void {
  // While the user works in the sidebar, the graph stays where they put it.
  if (element.contains(document.activeElement)) return;
  element.querySelector("[data-pointed]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}
