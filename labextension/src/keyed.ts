import { batch, type Signal, signal } from "@preact/signals";

/** A map with a signal for each key, so that a change redraws only the keys that it touches. */
export class Keyed<T> {
  private readonly signals = new Map<string, Signal<T | undefined>>();
  private filled = new Set<string>();

  at(key: string): Signal<T | undefined> {
    let found = this.signals.get(key);
    if (!found) {
      found = signal();
      this.signals.set(key, found);
    }
    return found;
  }

  set(key: string, value: T): void {
    this.at(key).value = value;
    this.filled.add(key);
  }

  replace(entries: Iterable<readonly [string, T]>): void {
    const before = this.filled;
    this.filled = new Set();
    batch(() => {
      for (const [key, value] of entries) this.set(key, value);
      for (const key of before) if (!this.filled.has(key)) this.at(key).value = undefined;
    });
  }
}
