import { expect, test, vi } from "vitest";
import { head, Kernel, node, patch, state } from "./kernel";

const ledger = () => new Kernel({ nodes: [node("tax"), node("total")] });

test("a patch redraws only its own nodes, and keeps the layout", () => {
  const kernel = ledger();
  const { store } = kernel;
  const [graph, redrawn, changed] = [store.graph.value, vi.fn(), vi.fn()];
  store.node("tax").subscribe(redrawn);
  redrawn.mockClear();
  store.onChange(changed);
  kernel.tell(patch({ nodes: [node("total", { text: "535" })] }));
  expect(store.node("total").value?.text).toBe("535");
  expect(redrawn).not.toHaveBeenCalled();
  expect(changed.mock.calls).toEqual([[new Set(["total"])]]);
  expect(store.graph.value).toBe(graph);
});

test("a node makes room for its first note, and keeps the room", () => {
  const kernel = ledger();
  const { store } = kernel;
  const plain = store.graph.value;
  kernel.tell(patch({ nodes: [node("tax", { note: "12 tokens" })] }));
  const roomy = store.graph.value;
  expect(roomy).not.toBe(plain);
  kernel.tell(patch({ nodes: [node("tax")] }));
  expect(store.node("tax").value?.note).toBe("");
  expect(store.graph.value).toBe(roomy);
});

test("a new state drops the nodes that are gone, with their selection and focus", () => {
  const kernel = ledger();
  const { store } = kernel;
  store.selected.value = "tax";
  store.focus.value = { id: "total", direction: "upstream" };
  kernel.tell(state({ nodes: [node("total")] }));
  expect(store.node("tax").value).toBeUndefined();
  expect(store.selected.value).toBeNull();
  expect(store.focus.value?.id).toBe("total");
  kernel.tell(state({}));
  expect(store.focus.value).toBeNull();
});

test("only a new commit ends the preview under the pointer", () => {
  const kernel = ledger();
  kernel.store.hovered.value = "tax";
  kernel.tell(patch({}));
  expect(kernel.store.hovered.value).toBe("tax");
  kernel.tell(patch({ head: head({ commit: 1 }) }));
  expect(kernel.store.hovered.value).toBeNull();
});

test.each([
  ["the past", patch({ head: head({ past: 0 }) })],
  ["a replaced workbench", patch({ head: head({ replaced: true }) })],
  ["a closed view", { type: "closed" as const }],
])("%s cannot be edited", (_, message) => {
  const kernel = ledger();
  expect(kernel.store.editable.value).toBe(true);
  kernel.tell(message);
  expect(kernel.store.editable.value).toBe(false);
});

test("a refused action shows its error until the next one", async () => {
  const kernel = ledger();
  kernel.store.act("undo");
  await kernel.reply({ error: "There is nothing to undo." });
  expect(kernel.store.alert.value).toBe("There is nothing to undo.");
  kernel.store.act("redo");
  expect(kernel.store.alert.value).toBe("");
});

test("revealing a node that is not on show fetches it and opens the groups around it", async () => {
  const kernel = ledger();
  const revealed = kernel.store.reveal("deep");
  kernel.tell(
    state({
      nodes: [node("deep", { group: "inner" })],
      groups: [
        { id: "outer", label: "", kind: "submodel" },
        { id: "inner", label: "", kind: "submodel", group: "outer" },
      ],
    }),
  );
  expect(await kernel.reply()).toMatchObject({ op: "reveal", args: { name: "deep" } });
  await revealed;
  expect(Object.fromEntries(kernel.store.opened.value)).toEqual({ inner: true, outer: true });
  expect(kernel.store.selected.value).toBe("deep");
});
