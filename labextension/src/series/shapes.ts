/** Series as the kernel sends them, and the sums that turn them into shapes and labels. */

export interface Spark {
  /** Where each point stands among all labels. A long series has lost some. */
  positions: number[];
  /** Heights run from 0 to `HEIGHT`, and null is a gap. */
  lines: { heights: (number | null)[]; faint: boolean }[];
  /** Whether the labels have no order, as regions have none, so that a line would mislead. */
  bars: boolean;
  zero: number | null;
}

export interface Point {
  /** Null for what cannot be drawn, such as infinity. */
  number: number | null;
  text: string;
  address: string;
}

export interface Chart {
  positions: number[];
  labels: string[];
  /** How many labels there were before thinning. */
  total: number;
  bars: boolean;
  unit: string;
  /** A faint line is the one before the edit. */
  lines: { name: string; faint: boolean; points: (Point | null)[] }[];
}

export const HEIGHT = 1000;
export const WIDTH = 1000;
const COLOURS = 6;
/** About the width of a letter on an axis, and the room between labels, in pixels. */
export const [LETTER, LABEL_GAP] = [6.5, 8];
/** How much of a label's room its bars take. */
const FILLED = 0.8;

/** The CSS variable of each line's colour. Faint lines follow the others, in the same order. */
export function colours(lines: { faint: boolean }[]): string[] {
  const solid = lines.filter(({ faint }) => !faint).length;
  return lines.map((_, at) => colour(at % solid));
}

export function colour(at: number): string {
  return `--rfx-series-${at % COLOURS}`;
}

/** Where one of several bars starts, from its label's middle, and its width. A label is 1 wide. */
export function barOf(line: number, lines: number): [start: number, width: number] {
  return [FILLED * (line / lines - 0.5), FILLED / lines];
}

/** An SVG path. A point between two gaps is a dot, given round caps. */
export function sparkPath(spark: Spark, line: number): string {
  const { positions, bars, zero } = spark;
  const heights = spark.lines[line]?.heights ?? [];
  const round = (x: number) => Math.round(x * 10) / 10;
  if (bars) {
    const room = WIDTH / positions.length;
    const [start, width] = barOf(line, spark.lines.length);
    const bar = (height: number, at: number) =>
      `M${round((at + 0.5 + start) * room)},${HEIGHT - (zero ?? 0)}V${HEIGHT - height}h${round(width * room)}V${HEIGHT - (zero ?? 0)}Z`;
    return heights.map((height, at) => (height === null ? "" : bar(height, at))).join("");
  }
  const pitch = WIDTH / (positions.at(-1) || 1);
  const step = (height: number, at: number) => {
    const point = `${round((positions[at] ?? 0) * pitch)},${HEIGHT - height}`;
    return (heights[at - 1] ?? null) === null ? `M${point}h0` : `L${point}`;
  };
  return heights.map((height, at) => (height === null ? "" : step(height, at))).join("");
}

/** An axis' round numbers, as short as they can be and still differ. */
export function tickTexts(ticks: number[], unit: string): string[] {
  const sign = /^[$€£¥₹]/.exec(unit)?.[0] ?? "";
  const numbers = ticks.map((tick) => (unit === "%" ? tick * 100 : tick));
  const largest = Math.max(...numbers.map(Math.abs));
  const notation = largest >= 1e15 ? "scientific" : largest >= 1e4 ? "compact" : "standard";
  const format = new Intl.NumberFormat("en", { notation, maximumSignificantDigits: 12 });
  return numbers.map((number) => {
    const digits = format.format(Math.abs(number)).replace("K", "k");
    return `${number < 0 ? "-" : ""}${sign}${digits}${unit === "%" ? " %" : ""}`;
  });
}

/** The points whose labels an axis has room for, evenly spaced from the first on. */
export function labelled(chart: Chart, pixels: number): number[] {
  const { positions, labels } = chart;
  const longest = Math.min(Math.max(...labels.map(({ length }) => length)), letters(chart, pixels));
  const span = (positions.at(-1) ?? 0) + 1;
  const least = (span * (longest * LETTER + LABEL_GAP)) / pixels;
  // Months read best by the quarter or the year.
  const gap = [1, 2, 3, 6, 12].find((each) => each >= least) ?? 12 * Math.ceil(least / 12);
  let next = 0;
  return positions.flatMap((position, at) => {
    if (position < next) return [];
    next = position + gap;
    return [at];
  });
}

/** How long a label may be. A bar without its name says nothing, so names are cut before they go. */
function letters({ bars, labels }: Chart, pixels: number): number {
  const fitting = Math.floor((pixels / labels.length - LABEL_GAP) / LETTER);
  return bars && fitting >= 4 ? fitting : 12;
}

export function axisLabel(chart: Chart, at: number, pixels: number): string {
  const [label = "", most] = [chart.labels[at], letters(chart, pixels)];
  return label.length > most ? `${label.slice(0, most - 1)}…` : label;
}
