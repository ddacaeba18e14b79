import { expect, test } from "vitest";
import { GridModel, type Page } from "../src/grid/model";
import { areaOf } from "../src/grid/selection";
import { head, Kernel, patch } from "./kernel";

const PRICES = [
  ["007", "=Bolt", "-1.5"],
  ["010", "Nut", "4"],
  ["123", "Washer", "9"],
];

function pageOf(rows = PRICES, fields: Partial<Page> = {}): Page {
  return {
    layout: 1,
    start: 0,
    rows: rows.map((cells, at) => ({
      label: String(at),
      cells,
      cut: [],
      worded: {},
      addresses: [],
      flags: {},
    })),
    count: rows.length,
    total: rows.length,
    columns: [
      { name: "sku", numeric: false, key: true },
      { name: "item", numeric: false, key: false },
      { name: "price", numeric: true, key: false },
    ],
    totalColumns: 3,
    index: "",
    editable: true,
    source: "",
    conflicts: [],
    totalConflicts: 0,
    notice: "",
    ...fields,
  };
}

async function open(page = pageOf()) {
  const kernel = new Kernel();
  const grid = new GridModel(kernel.store, "prices");
  const show = (next: Page) => {
    grid.fetch();
    return kernel.reply({ result: next });
  };
  /** Answers an edit, and the fetch that follows it. */
  async function answer(error?: string) {
    const request = await kernel.reply({ error });
    await kernel.reply({ result: page });
    return request;
  }
  function type(row: number, text: string, error?: string) {
    grid.write("grid.fill", areaOf({ row, column: 2 }, { row, column: 2 }), text);
    return answer(error);
  }
  const refused = (row: number) => grid.unsent.refusalAt(grid.placeOf({ row, column: 2 }))?.text;
  await show(page);
  return { kernel, grid, show, answer, type, refused };
}

test("fast scrolling has one request out, and then asks for where it ended", async () => {
  const large = pageOf(PRICES, { count: 1000 });
  const { kernel, grid } = await open({ ...large, rows: Array(23).fill(large.rows[0]) });
  expect(kernel.requests).toEqual([]);
  for (const row of [100, 200, 5000]) grid.scrollTo(row);
  expect(grid.first.value).toBe(992);
  expect(kernel.requests).toMatchObject([{ args: { start: 85 } }]);
  await kernel.reply({ result: { ...large, start: 85 } });
  expect(kernel.requests).toMatchObject([{ args: { start: 977 } }]);
});

test("the cursor stays inside the table, also when that shrinks", async () => {
  const { grid, show } = await open();
  grid.moveTo({ row: Infinity, column: -Infinity });
  expect(grid.cursor.value).toEqual({ row: 2, column: 0 });
  await show(pageOf(PRICES.slice(0, 1)));
  expect(grid.area.value).toEqual({ top: 0, left: 0, bottom: 0, right: 0 });
});

test("a heading sorts up, then down, then not at all", async () => {
  const { kernel, grid } = await open();
  for (const args of [
    { sort: 2, descending: false },
    { sort: 2, descending: true },
    { sort: null, descending: false },
  ]) {
    grid.sortBy(2);
    expect(await kernel.reply({ result: pageOf() })).toMatchObject({ args });
  }
});

test("a selection is copied only if all of its text is here", async () => {
  const { grid, show } = await open();
  grid.moveTo({ row: 0, column: 1 });
  grid.moveTo({ row: 1, column: 2 }, true);
  expect(grid.selectedText()).toBe("'=Bolt\t-1.5\nNut\t4");
  await show(pageOf(PRICES, { rows: pageOf().rows.map((row) => ({ ...row, cut: [1] })) }));
  expect(grid.selectedText()).toBeNull();
});

test("an edit names the layout in which it was typed", async () => {
  const { grid, show, answer } = await open();
  await show(pageOf(PRICES.toReversed(), { layout: 2 }));
  grid.write("grid.fill", grid.area.value, "3", 1);
  expect(await answer()).toMatchObject({ args: { name: "prices", layout: 1, text: "3" } });
});

test("refused text stays with its row, on its branch, while the grid is closed too", async () => {
  const { kernel, grid, show, type, refused } = await open();
  await type(0, "1,250", "It is not a number.");
  await show(pageOf(PRICES.toReversed()));
  expect([refused(0), refused(2)]).toEqual([undefined, "1,250"]);
  kernel.tell(patch({ head: head({ branch: "rush" }) }));
  expect(refused(2)).toBeUndefined();
  expect(new GridModel(kernel.store, "prices").unsent).toBe(grid.unsent);
  expect(new GridModel(kernel.store, "notes").unsent.refusals.value).toEqual([]);
});

test("a paste corrects the refused cells that it covers, and no others", async () => {
  const { grid, answer, type, refused } = await open();
  await type(1, "four", "No.");
  await type(2, "nine", "No.");
  grid.write("grid.paste", areaOf({ row: 0, column: 2 }, { row: 0, column: 2 }), "1\n2");
  await answer();
  expect([refused(1), refused(2)]).toEqual([undefined, "nine"]);
});

test("dismissing gives up the refusal under the cursor first, and then the latest", async () => {
  const { grid, type, refused } = await open();
  for (const [row, text] of ["a", "b", "c"].entries()) await type(row, text, "No.");
  grid.moveTo({ row: 1, column: 2 });
  grid.dismiss();
  expect([0, 1, 2].map(refused)).toEqual(["a", undefined, "c"]);
  grid.dismiss();
  expect([0, 1, 2].map(refused)).toEqual(["a", undefined, undefined]);
  expect([grid.dismiss(), grid.dismiss()]).toEqual([true, false]);
});

test("a refusal that comes after the grid has closed shows in the panel", async () => {
  const { kernel, grid, type } = await open();
  grid.closed = true;
  await type(0, "free", "It is not a number.");
  expect(kernel.store.alert.value).toBe("It is not a number.");
});

test("a new row is sent once, and stays as typed if it is refused", async () => {
  const { kernel, grid, answer } = await open(pageOf(PRICES, { index: "id" }));
  const texts = ["r4", "200", "Pin"];
  grid.unsent.newRow.value = { texts };
  grid.addRow();
  grid.addRow();
  expect((await answer("No price.")).args).toMatchObject({
    label: "r4",
    texts: ["200", "Pin", ""],
  });
  expect(kernel.requests).toEqual([]);
  expect(grid.unsent.newRow.value).toEqual({ texts, error: "No price." });
  grid.addRow();
  await answer();
  expect(grid.unsent.newRow.value).toBeNull();
});
