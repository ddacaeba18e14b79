import { expect, test } from "vitest";
import { assignLanes } from "../src/scenarios/lanes";

/** The rows of a history, from each commit's parents, oldest first. */
function rowsOf(...parents: number[][]) {
  return assignLanes(parents.map((parents, id) => ({ id, parents })).reverse());
}

test("a merged branch has a lane of its own, from the fork to the merge", () => {
  const rows = rowsOf([], [0], [0], [1, 2]);
  expect(rows.map(({ lane }) => lane)).toEqual([0, 1, 0, 0]);
  expect(rows[0]?.strands.map(([, below]) => below)).toEqual([0, 1]);
  expect(rows[3]?.strands.map(([above]) => above)).toEqual([0, 1]);
});

test("a lane is used again once its branch has ended", () => {
  const rows = rowsOf([], [0], [0, 1], [2], [2, 3]);
  expect(rows.map(({ lane }) => lane)).toEqual([0, 1, 0, 1, 0]);
});
