/** What crosses the wire. Values travel as text: the kernel alone formats and parses them. */
import type { Spark } from "./series/shapes";

export type Status = "fresh" | "stale" | "running" | "waiting" | "skipped" | "failed" | "blocked";

export interface Change {
  /** The sign of the difference. */
  up: boolean;
  text: string;
}

/** A value in words. */
export interface Worded {
  text: string;
  /** A large amount in a few digits. */
  short?: string;
  /** A series' last number, which stands for it. */
  last?: Worded & { label: string };
}

export interface GraphNode extends Worded {
  id: string;
  label: string;
  kind: "input" | "formula" | "agent" | "artifact" | "collection" | "memory" | "tool" | "loop";
  status: Status;
  version: number | null;
  change?: Change;
  /** Null where a series has nothing to draw for now, and keeps its room. */
  spark?: Spark | null;
  /** One line under the value: tokens, cost, streamed text, a loop's outcome. */
  note?: string;
  /** How the value departs from the model: a pin, or a scenario's override. */
  flag?: "pinned" | "override" | "file refused";
  group?: string;
  /** How many items a map has. */
  items?: number;
  viewer?: string;
}

export interface Edge {
  from: string;
  to: string;
  kind: "reads" | "link" | "back";
  label?: string;
}

export interface Group {
  id: string;
  label: string;
  kind: "submodel" | "loop";
  group?: string;
}

export interface Control {
  /** An input's name, or `name.field`. */
  name: string;
  artifact: string;
  kind: "number" | "text" | "lines" | "bool" | "choice" | "date" | "fixed";
  /** The value as it is typed; for a choice, the index of its option. */
  text: string;
  unit?: string;
  hint?: string;
  step?: number;
  bounds?: [number, number];
  options?: string[];
}

export interface Question {
  id: string;
  /** Changes whenever the question does. */
  digest: string;
  text: string;
  fields: Control[];
}

export interface Branch {
  name: string;
  /** The branch that a scenario follows. */
  follows: string | null;
}

export type CommitId = number;

export interface Head {
  branch: string;
  branches: Branch[];
  commit: CommitId;
  /** The past commit on show, if any. */
  past: CommitId | null;
  /** Whether the notebook has gone on to another workbench. */
  replaced: boolean;
  canUndo: boolean;
  canRedo: boolean;
}

export interface Run {
  edited: string[];
  ran: string[];
  caption: string;
}

/** A formula or an agent that is failed now, whichever edit broke it. */
export interface Failure {
  id: string;
  name: string;
}

/** Everything on show. Sent on opening, and when the branch or the structure changes. */
export interface State {
  type: "state";
  head: Head;
  nodes: GraphNode[];
  edges: Edge[];
  groups: Group[];
  /** The size of the model, of which `nodes` may be a part. */
  total: number;
  controls: Control[];
  questions: Question[];
  run: Run;
  failures: Failure[];
}

/** What changed since the last message. */
export interface Patch {
  type: "patch";
  head: Head;
  nodes: GraphNode[];
  controls: Control[];
  questions: Question[];
  run: Run;
  failures: Failure[];
}

export interface Reply {
  type: "reply";
  id: number | null;
  result?: unknown;
  error?: string;
}

/** The kernel has stopped serving this view. */
export interface Closed {
  type: "closed";
}

export type Message = State | Patch | Reply | Closed;

export interface Request {
  id: number;
  op: string;
  args: object;
}

/** How a host connects the views to a kernel, or to a recording of one. */
export interface Transport {
  send(request: Request): void;
  listen(listener: (message: Message) => void): () => void;
}
