import { expect, test } from "vitest";
import {
  axisLabel,
  type Chart,
  colours,
  labelled,
  type Spark,
  sparkPath,
  tickTexts,
} from "../src/series/shapes";
import { asItWas } from "../src/teach/shared";
import { briefly, inFull } from "../src/views/value";
import { Kernel, node, patch } from "./kernel";

function sparkOf(heights: (number | null)[], fields: Partial<Spark> = {}): Spark {
  const positions = heights.map((_, at) => at);
  return { positions, lines: [{ heights, faint: false }], bars: false, zero: null, ...fields };
}

test("a gap breaks the line, and a point between gaps is a dot", () => {
  expect(sparkPath(sparkOf([0, 1000, null, 500, null]), 0)).toBe("M0,1000h0L250,0M750,500h0");
});

test("the points of a thinned line keep their places", () => {
  const spark = sparkOf([0, 0, 0], { positions: [0, 90, 100] });
  expect(sparkPath(spark, 0)).toBe("M0,1000h0L900,1000L1000,1000");
});

test("bars rise and fall from zero", () => {
  const spark = sparkOf([1000, 0], { bars: true, zero: 400 });
  expect(sparkPath(spark, 0)).toBe("M50,600V0h400V600ZM550,600V1000h400V600Z");
});

test("the line before an edit has the colour of the line after it", () => {
  const [a, b, ...before] = colours([false, false, true, true].map((faint) => ({ faint })));
  expect(before).toEqual([a, b]);
  expect(a).not.toBe(b);
});

test.each([
  [[-2.5e6, 0, 2.5e6], "$/yr", ["-$2.5M", "$0", "$2.5M"]],
  [[5_700_000, 5_700_500], "€", ["€5.7M", "€5.7005M"]],
  [[0.07, 0.075], "%", ["7 %", "7.5 %"]],
  [[500, 1500], "h", ["500", "1,500"]],
  [[0, 50_000], "", ["0", "50k"]],
])("ticks at %j in %s read as %j", (ticks, unit, texts) => {
  expect(tickTexts(ticks, unit)).toEqual(texts);
});

test("months are labelled by the quarter or the year, as there is room", () => {
  const positions = Array.from({ length: 36 }, (_, at) => at);
  const chart = { positions, labels: positions.map(() => "2027-01") } as Chart;
  expect(labelled(chart, 200)).toEqual([0, 12, 24]);
  expect(labelled(chart, 800)).toHaveLength(12);
});

test("a few bars keep their names, cut to fit", () => {
  const chart = { positions: [0, 1], labels: ["AI", "Networking"], bars: true } as Chart;
  expect(labelled(chart, 100).map((at) => axisLabel(chart, at, 100))).toEqual(["AI", "Netwo…"]);
});

test("a series reads as its last number, with the exact one at hand", () => {
  const series = { text: "36 values", last: { text: "$5,700,400", short: "$5.7M", label: "2029" } };
  expect([briefly(series), inFull(series)]).toEqual(["$5.7M", "36 values; 2029: $5,700,400"]);
});

test("a node makes room for its first sparkline, and keeps the room but not the line", () => {
  const kernel = new Kernel({ nodes: [node("cash")] });
  const first = kernel.store.graph.value;
  kernel.tell(patch({ nodes: [node("cash", { spark: sparkOf([0, 1]) })] }));
  const grown = kernel.store.graph.value;
  expect(grown).not.toBe(first);
  kernel.tell(patch({ nodes: [node("cash", { status: "failed" })] }));
  expect(kernel.store.node("cash").value?.spark).toBeNull();
  expect(kernel.store.graph.value).toBe(grown);
});

test("a node that a lesson steps back shows nothing of its new value", () => {
  const last = { text: "9", label: "2029" };
  const old = asItWas(node("cash", { short: "$1M", last, spark: sparkOf([1]) }), { text: "$5" });
  expect([briefly(old), old.spark]).toEqual(["$5", null]);
});
