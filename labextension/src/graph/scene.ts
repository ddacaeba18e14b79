/** Decides what to draw: the graph after focusing, and with closed groups folded into one box. */
import type { Edge, GraphNode, Group } from "../protocol";
import type { Focus, Graph } from "../store";

const MAP_ROWS = 6;

export interface Item {
  id: string;
  group: string | undefined;
  /** For a closed group: itself, and the nodes inside it. */
  folded?: { group: Group; members: string[] };
  /** Whether it has a line for a note. */
  noted?: boolean;
  /** Whether it has room for a sparkline. */
  charted?: boolean;
  /** For an expanded map, how many items it has room for. */
  rows?: number;
}

export interface Scene {
  items: Item[];
  edges: Edge[];
  /** The open groups. */
  groups: Group[];
  /** The closed group that stands for a node. */
  hiddenIn: Map<string, string>;
}

/** The ids that can be reached from one node, itself included. */
export function reach(edges: Edge[], { id, direction }: Focus): Set<string> {
  const next = new Map<string, string[]>();
  for (const { from, to, kind } of edges) {
    if (kind === "link") continue;
    const [near, far] = direction === "downstream" ? [from, to] : [to, from];
    append(next, near, far);
  }
  const found = new Set([id]);
  for (const each of found) for (const neighbour of next.get(each) ?? []) found.add(neighbour);
  return found;
}

export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  if (!lists.get(key)?.push(value)) lists.set(key, [value]);
}

export function compose(
  graph: Graph,
  nodeOf: (id: string) => GraphNode | undefined,
  focus: Focus | null,
  opened: ReadonlyMap<string, boolean>,
): Scene {
  const groups = new Map(graph.groups.map((group) => [group.id, group]));
  const focused = focus && reach(graph.edges, focus);
  const items = new Map<string, Item>();
  const hiddenIn = new Map<string, string>();
  const open = new Set<Group>();

  for (const id of focused ? graph.ids.filter((id) => focused.has(id)) : graph.ids) {
    const node = nodeOf(id);
    const around: Group[] = [];
    for (let at = groups.get(node?.group ?? ""); at; at = groups.get(at.group ?? "")) {
      around.unshift(at);
    }
    const closed = around.find((group) => opened.get(group.id) === false);
    for (const group of closed ? around.slice(0, around.indexOf(closed)) : around) open.add(group);
    if (closed) {
      const folded = items.get(closed.id)?.folded ?? { group: closed, members: [] };
      folded.members.push(id);
      items.set(closed.id, { id: closed.id, group: closed.group, folded });
      hiddenIn.set(id, closed.id);
    } else {
      const isMap = node?.items !== undefined;
      const noted = isMap || node?.note !== undefined;
      const rows = isMap && opened.get(id) ? Math.min(node.items || 1, MAP_ROWS) : undefined;
      items.set(id, { id, group: node?.group, noted, rows, charted: node?.spark !== undefined });
    }
  }

  const edges = new Map<string, Edge>();
  for (const edge of graph.edges) {
    const from = hiddenIn.get(edge.from) ?? edge.from;
    const to = hiddenIn.get(edge.to) ?? edge.to;
    if (!items.has(from) || !items.has(to) || (from === to && from !== edge.from)) continue;
    edges.set(JSON.stringify([from, to, edge.kind, edge.label]), { ...edge, from, to });
  }
  return { items: [...items.values()], edges: [...edges.values()], groups: [...open], hiddenIn };
}
