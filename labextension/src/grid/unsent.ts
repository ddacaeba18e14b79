/** What was typed into a grid and is not in its table. It is kept while the grid is closed. */
import { signal } from "@preact/signals";
import type { Store } from "../store";

/** An edit that the kernel refused. It stays until it is corrected or discarded. */
export interface Refusal {
  /** Its cell, by branch, row and column, however the rows are sorted. */
  place: string;
  /** What was typed. A refused paste has none. */
  text?: string;
  error: string;
}

export interface NewRow {
  texts: string[];
  error?: string;
  sending?: boolean;
}

export class Unsent {
  readonly refusals = signal<Refusal[]>([]);
  readonly newRow = signal<NewRow | null>(null);

  private static readonly kept = new WeakMap<Store, Map<string, Unsent>>();

  static of(store: Store, table: string): Unsent {
    const tables = Unsent.kept.get(store) ?? new Map<string, Unsent>();
    const unsent = tables.get(table) ?? new Unsent();
    Unsent.kept.set(store, tables.set(table, unsent));
    return unsent;
  }

  refusalAt(place: string): Refusal | undefined {
    return this.refusals.value.find((refusal) => refusal.place === place);
  }

  refuse(refusal: Refusal): void {
    this.discard([refusal.place]);
    this.refusals.value = [...this.refusals.peek(), refusal];
  }

  discard(places: string[]): void {
    this.refusals.value = this.refusals.peek().filter(({ place }) => !places.includes(place));
  }
}
