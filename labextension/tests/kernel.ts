/** The kernel's end of a store's transport, and the messages that it sends. */
import type { Edge, GraphNode, Head, Message, Patch, Request, State } from "../src/protocol";
import { Store } from "../src/store";

export class Kernel {
  /** The requests that have no reply yet, oldest first. */
  readonly requests: Request[] = [];
  private readonly listeners = new Set<(message: Message) => void>();
  readonly store = new Store(
    {
      send: (request) => this.requests.push(request),
      listen: (listener) => {
        this.listeners.add(listener);
        return () => this.listeners.delete(listener);
      },
    },
    false,
  );

  constructor(first: Partial<State> = {}) {
    this.tell(state(first));
  }

  tell(message: Message | { type: string; [field: string]: unknown }): void {
    for (const listener of this.listeners) listener(message as Message);
  }

  /** Replies to the oldest request, waits for what follows from that, and returns the request. */
  async reply(outcome: { result?: unknown; error?: string } = {}): Promise<Request> {
    await settled();
    const request = this.requests.shift();
    if (!request) throw new Error("Nothing was requested.");
    this.tell({ type: "reply", id: request.id, ...outcome });
    await settled();
    return request;
  }
}

export function settled(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve));
}

export function head(fields: Partial<Head> = {}): Head {
  const flags = { replaced: false, canUndo: false, canRedo: false };
  return { branch: "main", branches: [], commit: 0, past: null, ...flags, ...fields };
}

export function node(id: string, fields: Partial<GraphNode> = {}): GraphNode {
  return { id, label: id, kind: "formula", status: "fresh", version: 0, text: "", ...fields };
}

/** Edges from pairs such as "hours cost". */
export function reads(...pairs: string[]): Edge[] {
  return pairs.map((pair) => {
    const [from = "", to = ""] = pair.split(" ");
    return { from, to, kind: "reads" };
  });
}

export function patch(fields: Partial<Patch>): Patch {
  const lists = { nodes: [], controls: [], questions: [], failures: [] };
  const run = { edited: [], ran: [], caption: "" };
  return { type: "patch", head: head(), run, ...lists, ...fields };
}

export function state(fields: Partial<State>): State {
  return { ...patch({}), type: "state", edges: [], groups: [], total: 0, ...fields };
}
