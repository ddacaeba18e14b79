/** Sizes nodes before layout. A size then holds, whatever values come later. */
import type { GraphNode } from "../protocol";
import { briefly } from "../views/value";
import type { Size } from "./geometry";
import type { Item } from "./scene";

const FONT = 'system-ui, -apple-system, "Segoe UI", "Noto Sans", sans-serif';
const HEIGHT = 54;
const ROW_HEIGHT = 24;
const SPARK_HEIGHT = 34;
const [MIN_WIDTH, MAX_WIDTH] = [128, 280];

const pen = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
pen.font = `600 13px ${FONT}`;

export function measure(item: Item, node: GraphNode | undefined): Size {
  const label = item.folded?.group.label ?? node?.label ?? "";
  const heading = pen.measureText(label).width + (node?.kind === "formula" ? 58 : 74);
  const words = node ? briefly(node) : "";
  const text = pen.measureText(words).width;
  // A number needs room for its change, and a status for its word.
  const beside = node?.status !== "fresh" ? 90 : /^\W*\d/.test(words) ? text * 0.75 + 46 : 30;
  const value = Math.min(text * (16 / 13) + beside, 220);
  const least = item.rows ? 230 : item.noted || item.folded || item.charted ? 184 : MIN_WIDTH;
  return {
    width: 2 * Math.round(Math.min(Math.max(heading, value, least), MAX_WIDTH) / 2),
    height:
      HEIGHT +
      (item.charted ? SPARK_HEIGHT : 0) +
      (item.noted ? ROW_HEIGHT : 0) +
      (item.rows ? item.rows * ROW_HEIGHT + 4 : 0),
  };
}
