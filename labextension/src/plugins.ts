import { analyse } from "./analyse";
import { grid } from "./grid";
import { teach } from "./teach";
import type { Plugin, Viewer } from "./views/slot";

/** The tabs after Graph, Compare and History. */
export const tabs: { label: string; mount: Plugin }[] = [{ label: "Analyse", mount: analyse }];

/** Viewers by `GraphNode.viewer`. One opens under the graph while its node is selected. */
export const viewers: Record<string, Viewer> = { table: grid };

/** Tools that sit over the graph's corner. */
export const overlays: Plugin[] = [teach];
