import { Notification } from "@jupyterlab/apputils";
import { Signal } from "@lumino/signaling";
import { expect, test, vi } from "vitest";
import { listCells } from "../src/lab/listing";
import type { News, Order, Outcome } from "../src/lab/protocol";
import { settled } from "./kernel";

// The real package needs a page to load.
vi.mock("@jupyterlab/apputils", () => ({
  Notification: { info: vi.fn((text) => text), warning: vi.fn(), dismiss: vi.fn() },
}));

class Cell {
  readonly changed = new Signal<Cell, object>(this);

  constructor(
    readonly id: string,
    private source: string,
    readonly cell_type = "code",
  ) {}

  getSource(): string {
    return this.source;
  }

  type(source: string): void {
    this.source = source;
    this.changed.emit({ sourceChange: [] });
  }
}

async function open(cells: Cell[], ready = Promise.resolve()) {
  vi.clearAllMocks();
  const changed = new Signal<object, void>({});
  const sharedModel = { cells, undo: vi.fn() };
  const model = { sharedModel, cells: { changed }, deletedCells: [] as string[] };
  const lists: Record<string, string>[] = [];
  let tell = (_: News) => {};
  const line = {
    send: (order: Order) => order.op === "cells" && lists.push(order.cells),
    listen(listener: typeof tell) {
      tell = listener;
    },
  };
  listCells({ ready, model, sessionContext: {} } as never, line as never);
  await settled();
  function rearrange(...now: Cell[]) {
    model.deletedCells.push(
      ...sharedModel.cells.flatMap((old) => (now.includes(old) ? [] : old.id)),
    );
    sharedModel.cells = now;
    changed.emit();
    return settled();
  }
  const reconcile = (outcome: Partial<Outcome>) =>
    tell({ type: "reconciled", removed: [], reverted: [], warnings: [], ...outcome });
  return { model, lists, rearrange, reconcile, tell };
}

test("a notebook that is still loading does not report that it has no cells", async () => {
  const { lists } = await open([], new Promise(() => {}));
  expect(lists).toEqual([]);
});

test("the code cells are listed at first, and again for each new kernel", async () => {
  const { lists, tell } = await open([
    new Cell("a", "x = 1"),
    new Cell("b", "# Notes", "markdown"),
  ]);
  tell({ type: "joined" });
  expect(lists).toEqual([{ a: "x = 1" }, { a: "x = 1" }]);
});

test("typing is sent only before a rearrangement, and a split is one change", async () => {
  const first = new Cell("a", "x");
  const { lists, rearrange } = await open([first]);
  first.type("x\ny");
  await settled();
  expect(lists).toHaveLength(1);
  first.type("x");
  await rearrange(first, new Cell("b", "y"));
  expect(lists.slice(1)).toEqual([{ a: "x\ny" }, { a: "x", b: "y" }]);
});

test("a deletion can be undone from its notice, and is then no longer reported", async () => {
  const [first, second] = [new Cell("a", "x"), new Cell("b", "y")];
  const { model, rearrange, reconcile } = await open([first, second]);
  await rearrange(first);
  reconcile({ removed: ["tax"] });
  const [text, options] = vi.mocked(Notification.info).mock.lastCall ?? [];
  options?.actions?.[0]?.callback({} as MouseEvent);
  expect(model.sharedModel.undo).toHaveBeenCalledOnce();
  await rearrange(first, second);
  expect(model.deletedCells).toEqual([]);
  expect(Notification.dismiss).toHaveBeenCalledWith(text);
});

test.each([
  ["ab", "a and b"],
  ["abcd", "a, b, c, and d"],
  ["abcde", "a, b, c, and 2 others"],
])("a notice names %s as %j, and has no Undo unless a cell was deleted", async (names, listed) => {
  (await open([])).reconcile({ removed: [...names] });
  expect(vi.mocked(Notification.info).mock.calls).toMatchObject([
    [`Removed ${listed} from the workbench.`, { actions: [] }],
  ]);
});
