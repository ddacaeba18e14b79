import { append } from "./scene";

const MOST_COLUMNS_CROSSED = 5000;

/**
 * Graphviz adds a hidden node wherever an edge crosses a column, so an input that feeds each step
 * of a long chain would take it minutes. This tells which edges to give it: all, or if that is too
 * dear, those between neighbouring columns. The rest are still drawn.
 */
export function affordable(edges: [string, string][]): (tail: string, head: string) => boolean {
  const children = new Map<string, string[]>();
  const unmet = new Map<string, number>();
  for (const [tail, head] of edges) {
    append(children, tail, head);
    unmet.set(head, (unmet.get(head) ?? 0) + 1);
  }
  const columns = new Map<string, number>();
  const columnOf = (id: string) => columns.get(id) ?? 0;
  const ready = [...children.keys()].filter((id) => !unmet.has(id));
  for (const id of ready) {
    for (const child of children.get(id) ?? []) {
      columns.set(child, Math.max(columnOf(child), columnOf(id) + 1));
      unmet.set(child, (unmet.get(child) ?? 0) - 1);
      if (unmet.get(child) === 0) ready.push(child);
    }
  }
  // Graphviz moves an input that has one reader next to it, so that edge crosses nothing.
  const crossed = (tail: string, head: string) =>
    !unmet.has(tail) && children.get(tail)?.length === 1
      ? 0
      : Math.max(columnOf(head) - columnOf(tail) - 1, 0);
  const total = edges.reduce((sum, edge) => sum + crossed(...edge), 0);
  return (tail, head) => total <= MOST_COLUMNS_CROSSED || crossed(tail, head) === 0;
}
