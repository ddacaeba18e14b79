import { useLayoutEffect } from "preact/hooks";
import type { GraphNode } from "../protocol";
import type { Store } from "../store";

/** Whether a node is code, which an edit may invoke. */
export function isTask(store: Store, id: string): boolean {
  const kind = store.node(id).peek()?.kind;
  return kind === "formula" || kind === "agent";
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Sets a signal while a component shows, and puts back what it held, unless that has moved on. */
export function lend<T>(signal: { value: T; peek(): T }, value: T): () => void {
  const before = signal.peek();
  signal.value = value;
  return () => {
    if (signal.peek() === value) signal.value = before;
  };
}

/** Holds loans, made by `lend`, until the dependencies change. */
export function useLoans(make: () => (() => void)[], dependencies: unknown[]): void {
  useLayoutEffect(() => {
    const loans = make();
    return () => {
      for (const giveBack of loans) giveBack();
    };
  }, dependencies);
}

/** A node with its value before an edit. Nothing of the new value may show through. */
export function asItWas(node: GraphNode, old: Partial<GraphNode>): GraphNode {
  const { change: _change, short: _short, last: _last, ...kept } = node;
  return { ...kept, spark: node.spark && null, ...old };
}
