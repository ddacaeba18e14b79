import { expect, test } from "vitest";
import { formOf } from "../src/analyse/filled";
import { Analysis, type Choices, type Form } from "../src/analyse/model";
import { head, Kernel, patch } from "./kernel";

function start(kind: Form["kind"]) {
  const kernel = new Kernel();
  const analysis = new Analysis(kernel.store);
  analysis.run({ kind } as Form);
  return { kernel, analysis };
}

test("the result of an earlier run is never shown for a later one", () => {
  const { kernel, analysis } = start("sweep");
  analysis.run({ kind: "tornado" } as Form);
  kernel.tell({ type: "analyse.done", job: 1, result: { summary: "swept" } });
  expect(analysis.result.value).toBeNull();
  kernel.tell({ type: "analyse.done", job: 2, result: { summary: "ranked" } });
  expect(analysis.result.value?.summary).toBe("ranked");
  expect(analysis.progress.value).toBeNull();
});

test.each([
  ["sweep", {}, false],
  ["sweep", { commit: 1 }, true],
  ["sweep", { branch: "rush" }, true],
  ["explain", {}, true],
] as const)(
  "%s, after a patch that moves the head by %o, is outdated: %s",
  (kind, now, outdated) => {
    const { kernel, analysis } = start(kind);
    expect(analysis.outdated.value).toBe(false);
    kernel.tell(patch({ head: head(now) }));
    expect(analysis.outdated.value).toBe(outdated);
  },
);

const CELL = { name: "a[eu]", low: "1", middle: "2", high: "3", unit: "", cells: 0 };
const COLUMN = { ...CELL, name: "a[*]", cells: 9 };
const CHOICES = { output: "cash", inputs: [CELL, COLUMN] } as Choices;

function rowsOf(analysis: Analysis, kind: Form["kind"]): string[] {
  analysis.kind.value = kind;
  return formOf(analysis, CHOICES).rows.map((row) => Object.values(row).join("|"));
}

test("a cell that another view sends is the one to sweep and to seek", () => {
  const { store } = new Kernel();
  const analysis = new Analysis(store);
  analysis.set("use a[*]", "true");
  analysis.kind.value = "explain";
  store.analyse("a[eu]", "input");
  analysis.takeUp();
  expect([store.tab.value, analysis.kind.value]).toEqual(["Analyse", "sweep"]);
  expect([analysis.added.value, store.toAnalyse.value]).toEqual([["a[eu]"], null]);
  expect(rowsOf(analysis, "sweep")).toEqual(["a[eu]|1|11|3"]);
  expect(rowsOf(analysis, "goal")).toEqual(["a[eu]|||"]);
});

test("a spread takes the place of suggested ranges, but not of typed ones", () => {
  const analysis = new Analysis(new Kernel().store);
  expect(rowsOf(analysis, "tornado")).toEqual(["a[eu]|1|2|3", "a[*]|||"]);
  analysis.set("spread", "20");
  analysis.set("low a[*]", "0");
  expect(rowsOf(analysis, "tornado")).toEqual(["a[eu]|||", "a[*]|0||"]);
});

test("a column is uncertain only when it is ticked, and then in percent of now", () => {
  const analysis = new Analysis(new Kernel().store);
  expect(rowsOf(analysis, "simulate")).toEqual(["a[eu]|1|2|3"]);
  analysis.set("use a[*]", "true");
  expect(rowsOf(analysis, "simulate")[1]).toBe("a[*]|90|100|110");
});
