import { beforeAll, expect, test, vi } from "vitest";
import type { Box } from "../src/graph/geometry";
import { neighbour } from "../src/graph/keys";
import { layOut, startLayout } from "../src/graph/layout";
import { compose, reach, type Scene } from "../src/graph/scene";
import { affordable } from "../src/graph/spans";
import type { Edge, Group } from "../src/protocol";
import type { Focus } from "../src/store";
import { node, reads } from "./kernel";

const LEDGER = reads("hours cost", "cost tax", "cost discount", "tax total", "discount total");
const FEES: Group = { id: "fees", label: "fees", kind: "submodel" };

/** A scene in which `tax` and `discount` are in the group `fees`. */
function sceneOf(edges: Edge[], { focus = null as Focus | null, open = true } = {}): Scene {
  const ids = [...new Set(edges.flatMap(({ from, to }) => [from, to]))];
  const nodeOf = (id: string) => node(id, /^(tax|discount)$/.test(id) ? { group: "fees" } : {});
  const graph = { ids, edges, groups: [FEES], total: ids.length };
  return compose(graph, nodeOf, focus, new Map([["fees", open]]));
}

async function place(edges: Edge[], downward = false) {
  const scene = sceneOf(edges);
  const sizes = scene.items.map(({ id }) => ({ width: 100 + 10 * id.length, height: 54 }));
  const layout = await layOut(scene, sizes, downward);
  return { ...layout, box: (id: string) => layout.boxes.get(id) as Box };
}

// The real worker's code and the real Graphviz run, only in this thread.
beforeAll(async () => {
  const scope = { onmessage(_: { data: string; ports: MessagePort[] }) {} };
  class InlineWorker {
    postMessage = (data: string, ports: MessagePort[]) => scope.onmessage({ data, ports });
  }
  vi.stubGlobal("self", scope).stubGlobal("Worker", InlineWorker);
  await import("../src/graph/worker");
  await startLayout(async () => "");
});

test("an edit reaches along reads and around loops, but not along links", () => {
  const loop: Edge = { from: "total", to: "tax", kind: "back" };
  const link: Edge = { from: "total", to: "hours", kind: "link" };
  const reached = reach([...LEDGER, loop, link], { id: "discount", direction: "downstream" });
  expect(reached).toEqual(new Set(["discount", "total", "tax"]));
});

test("a focus keeps one side of a node", () => {
  const { items, edges } = sceneOf(LEDGER, { focus: { id: "tax", direction: "upstream" } });
  expect(items.map(({ id }) => id)).toEqual(["hours", "cost", "tax"]);
  expect(edges).toEqual(reads("hours cost", "cost tax"));
});

test("a closed group is one box, with one edge to each neighbour and none to itself", () => {
  const { items, edges, groups } = sceneOf([...LEDGER, ...reads("tax discount")], { open: false });
  expect(items.find(({ id }) => id === "fees")?.folded?.members).toEqual(["tax", "discount"]);
  expect(edges).toEqual(reads("hours cost", "cost fees", "fees total"));
  expect(groups).toEqual([]);
});

test.each([
  [false, "x", "width"],
  [true, "y", "height"],
] as const)("a node comes after all that it reads (downward: %s)", async (downward, at, size) => {
  const { box, routes } = await place(LEDGER, downward);
  expect(routes).toHaveLength(LEDGER.length);
  for (const { from, to, start } of routes) {
    const end = box(from)[at] + box(from)[size];
    expect(box(to)[at]).toBeGreaterThan(end);
    expect(start[downward ? 1 : 0]).toBe(end);
  }
});

test("a column's boxes are equally wide, apart, and inside their group", async () => {
  const { box } = await place(LEDGER);
  const [tax, discount, fees] = [box("tax"), box("discount"), box("fees")];
  expect([tax.x, tax.width]).toEqual([discount.x, discount.width]);
  expect(Math.abs(tax.y - discount.y)).toBeGreaterThan(tax.height);
  expect(Math.min(tax.y, discount.y)).toBeGreaterThan(fees.y);
  expect(Math.max(tax.y, discount.y) + tax.height).toBeLessThan(fees.y + fees.height);
});

test("no name or label can break the layout", async () => {
  const [from, to] = ['"]; } a -> {', "<b>\\"];
  const { boxes } = await place([{ from, to, kind: "link", label: from }]);
  expect([...boxes.keys()]).toEqual([from, to]);
});

test("arrow keys lead to the nearest node that way, and stop at the edge", async () => {
  const layout = await place(LEDGER);
  expect(neighbour(layout, "cost", "ArrowLeft")).toBe("hours");
  expect(neighbour(layout, "tax", "ArrowRight")).toBe("total");
  expect(neighbour(layout, "hours", "ArrowLeft")).toBe("hours");
  expect(neighbour(layout, "hours", "Enter")).toBeNull();
});

test.each([
  [10, true],
  [200, false],
])("an input that feeds a chain of %i has its long edges laid out: %s", (length, laidOut) => {
  const edges = Array.from({ length }, (_, at): [string, string][] => [
    [`n${at}`, `n${at + 1}`],
    ["rate", `n${at + 1}`],
  ]);
  const isLaidOut = affordable(edges.flat());
  expect([isLaidOut("n3", "n4"), isLaidOut("rate", `n${length}`)]).toEqual([true, laidOut]);
});
