/** The form as it stands: what the user has typed, and the model's suggestions for the rest. */
import type { Analysis, Choices, Form, Input, Row } from "./model";

export type Cell = "low" | "middle" | "high";

/** An uncertain column, in percent of what it is now. */
const SHARES = { low: "90", middle: "100", high: "110" };

export function formOf(analysis: Analysis, choices: Choices): Form {
  const kind = analysis.kind.value;
  const isUsed = (row: Input, at: number) =>
    kind === "goal" ? row.name === sought(analysis, choices) : isTicked(analysis, row, at);
  return {
    kind,
    output: choices.output,
    rows: choices.inputs.filter(isUsed).map((input) => rowOf(analysis, input)),
    target: analysis.get(`target ${choices.output}`, kind === "goal" ? "0" : ""),
    side: analysis.get("side", "above") as Form["side"],
    draws: analysis.get("draws", "10,000"),
    other: JSON.parse(other(analysis)),
    spread: analysis.get("spread", ""),
    each: analysis.get("each", "false") === "true",
    costly: false,
  };
}

export function rowOf(analysis: Analysis, input: Input): Row {
  const kind = analysis.kind.value;
  const isBySpread = kind === "tornado" && (input.cells > 0 || spreadOf(analysis) !== "");
  function usual(key: Cell): string {
    if (kind === "goal" || isBySpread) return "";
    if (kind === "sweep" && key === "middle") return "11";
    return (kind === "simulate" && input.cells > 0 ? SHARES : input)[key];
  }
  const cell = (key: Cell) => analysis.get(`${key} ${input.name}`, usual(key));
  return { name: input.name, low: cell("low"), middle: cell("middle"), high: cell("high") };
}

/** A tornado's spread, as bare digits. */
export function spreadOf(analysis: Analysis): string {
  return analysis.get("spread", "").replace(/[±%\s]/g, "");
}

export function isTicked(analysis: Analysis, { name, cells }: Input, at: number): boolean {
  const kind = analysis.kind.value;
  const usual = kind === "sweep" ? at === 0 : kind === "tornado" || cells === 0;
  return analysis.get(`use ${name}`, String(usual)) === "true";
}

export function sought(analysis: Analysis, { inputs }: Choices): string {
  const name = analysis.get("by", "");
  return (inputs.find((input) => input.name === name) ?? inputs[0])?.name ?? "";
}

/** The branch or commit to explain, as JSON: a name and a number must not be confused. */
export function other(analysis: Analysis): string {
  const head = analysis.store.head.value;
  const first = head?.branches.find(({ name }) => name !== head.branch)?.name;
  return analysis.get("other", JSON.stringify(first ?? head?.branch));
}
