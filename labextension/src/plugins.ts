import { analyse } from "./analyse";
import { grid } from "./grid";
import type { Store } from "./store";
import { teach } from "./teach";

/** Fills an element, and returns the function that cleans up. */
export type Plugin = (element: HTMLElement, store: Store) => () => void;

/** Shows one artifact's value, and returns the function that cleans up. */
export type Viewer = (element: HTMLElement, store: Store, id: string) => () => void;

/** The tabs after Graph, Compare and History. */
export const tabs: { label: string; mount: Plugin }[] = [{ label: "Analyse", mount: analyse }];

/** Viewers by `GraphNode.viewer`. One opens under the graph while its node is selected. */
export const viewers: Record<string, Viewer> = { table: grid };

/** Tools that sit over the graph's corner. */
export const overlays: Plugin[] = [teach];
