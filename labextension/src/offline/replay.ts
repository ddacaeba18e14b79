/** Answers the views from a recording of a kernel's answers. */
import type { CommitId, Head, Message, Request, State, Transport } from "../protocol";

/** A state whose lists hold positions in the recording's `parts`, since most parts repeat. */
type Packed = Omit<State, Listed> & Record<Listed, number[]>;
type Listed = "nodes" | "edges" | "controls";

export interface Recording {
  parts: unknown[];
  /** The first is the one that was exported. */
  branches: {
    state: Packed;
    details: [name: string, part: number][];
    cells: [name: string, part: number][];
    items: [name: string, items: unknown[]][];
  }[];
  history: unknown;
  compare: [differing: unknown, everything: unknown];
  charts: [name: string, charts: unknown][];
  past: Record<CommitId, Packed>;
}

type Args = { branch: string; commit: CommitId | null; name: string; everything: boolean };

const PAST_DETAILS = {
  facts: [["Details", "This file has them for the latest state only."]],
  texts: [],
  reads: [],
  versions: [],
  pin: null,
};

export function replay({ parts, branches, history, compare, charts, past }: Recording): Transport {
  const listeners = new Set<(message: Message) => void>();
  const tell = (message: Message) => {
    for (const listener of listeners) listener(message);
  };
  let branch = kept(branches[0]);
  let commit: CommitId | null = null;

  function show(packed: Packed, at: CommitId | null): void {
    commit = at;
    const head: Head = { ...branch.state.head, past: at };
    const list = (name: Listed) => packed[name].map((part) => parts[part]);
    const lists = { nodes: list("nodes"), edges: list("edges"), controls: list("controls") };
    tell({ ...packed, ...lists, head } as State);
  }

  const named = <T>(pairs: [string, T][], name: string) => kept(new Map(pairs).get(name));
  const operations: Record<string, (args: Args) => unknown> = {
    open: () => show(branch.state, null),
    switch(args) {
      branch = kept(branches.find(({ state }) => state.head.branch === args.branch));
      show(branch.state, null);
    },
    travel: (args) =>
      show(args.commit === null ? branch.state : kept(past[args.commit]), args.commit),
    details: ({ name }) => (commit === null ? parts[named(branch.details, name)] : PAST_DETAILS),
    items: ({ name }) => named(commit === null ? branch.items : [], name),
    cells: ({ name }) => parts[named(commit === null ? branch.cells : [], name)],
    "compare.charts": ({ name }) => named(charts, name),
    history: () => history,
    compare: ({ everything }) => compare[everything ? 1 : 0],
  };

  function answer({ id, op, args }: Request): void {
    try {
      tell({ type: "reply", id, result: kept(operations[op])(args as Args) });
    } catch (error) {
      tell({ type: "reply", id, error: (error as Error).message });
    }
  }

  return {
    send: (request) => queueMicrotask(() => answer(request)),
    listen(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

function kept<T>(found: T | undefined): T {
  if (found === undefined) throw new Error("That was not exported with this file.");
  return found;
}
