import { expect, test } from "vitest";
import { Analysis, type Form } from "../src/analyse/model";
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
