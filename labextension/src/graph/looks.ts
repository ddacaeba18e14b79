import { effect, type Signal } from "@preact/signals";
import { Keyed } from "../keyed";
import type { Store } from "../store";

/** How each node is highlighted. Keyed, so that an edit redraws only the nodes that it lights. */
export class Looks {
  readonly lit = new Keyed<"edited" | "ran">();
  readonly selected = new Keyed<true>();
  readonly spotlit = new Keyed<true>();
  readonly pointed = new Keyed<true>();
  readonly marks = new Keyed<string>();
  /** The one node that Tab reaches. Arrow keys move on from there. */
  readonly cursor = new Keyed<true>();
  readonly dispose: () => void;

  constructor(store: Store, cursor: Signal<string | null>) {
    const each = <T>(ids: Iterable<string>, value: T) => [...ids].map((id) => [id, value] as const);
    const only = (id: string | null) => each(id === null ? [] : [id], true as const);
    const stops = [
      effect(() => {
        const { edited, ran } = store.run.value;
        this.lit.replace([...each(ran, "ran" as const), ...each(edited, "edited" as const)]);
      }),
      effect(() => this.selected.replace(only(store.selected.value))),
      effect(() => this.spotlit.replace(each(store.spotlight.value ?? [], true as const))),
      effect(() => this.pointed.replace(each(store.pointed.value, true as const))),
      effect(() => this.marks.replace(store.marks.value)),
      effect(() => this.cursor.replace(only(cursor.value))),
    ];
    this.dispose = () => {
      for (const stop of stops) stop();
    };
  }
}
