/** The selected cells: a rectangle from where the selection began to the cursor. */

export interface Cell {
  row: number;
  column: number;
}

export interface Area {
  top: number;
  left: number;
  bottom: number;
  right: number;
}

export function areaOf(a: Cell, b: Cell): Area {
  return {
    top: Math.min(a.row, b.row),
    left: Math.min(a.column, b.column),
    bottom: Math.max(a.row, b.row),
    right: Math.max(a.column, b.column),
  };
}

export function covers(area: Area, row: number, column: number): boolean {
  return row >= area.top && row <= area.bottom && column >= area.left && column <= area.right;
}

export function clamp(value: number, last: number): number {
  return Math.max(0, Math.min(value, last));
}

/** Where a key takes the cursor, as in a spreadsheet. The result may lie outside the grid. */
export function destination(event: KeyboardEvent, from: Cell, page: number): Cell | null {
  const far = event.ctrlKey || event.metaKey;
  const step = far ? Number.POSITIVE_INFINITY : 1;
  const all = Number.POSITIVE_INFINITY;
  const moves: Record<string, [number, number]> = {
    ArrowUp: [-step, 0],
    ArrowDown: [step, 0],
    ArrowLeft: [0, -step],
    ArrowRight: [0, step],
    PageUp: [-page, 0],
    PageDown: [page, 0],
    Home: [far ? -all : 0, -all],
    End: [far ? all : 0, all],
  };
  const move = moves[event.key];
  return move ? { row: from.row + move[0], column: from.column + move[1] } : null;
}

/** A cell as a spreadsheet's clipboard has it. Text must not turn into a formula there. */
export function clipboardText(text: string, numeric: boolean): string {
  const safe = !numeric && /^[=+\-@]/.test(text) ? `'${text}` : text;
  return /["\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

/** The cells that pasted text goes into: a block has its own size, and one value fills the area. */
export function reachOf(text: string, area: Area): Area {
  const lines = text
    .replaceAll(/(?<=^|[\t\n])"(?:[^"]|"")*"/g, "")
    .replace(/\r?\n$/, "")
    .split("\n");
  const width = lines.reduce((widest, line) => Math.max(widest, line.split("\t").length), 1);
  if (lines.length === 1 && width === 1) return area;
  return { ...area, bottom: area.top + lines.length - 1, right: area.left + width - 1 };
}
