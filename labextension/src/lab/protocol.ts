/** What crosses the extension's comm, besides the panel's own messages. */
import type { Envelope } from "../hosts/link";
import type { Message, Request, Status } from "../protocol";

export interface Workbench {
  id: number;
  /** The variable that holds it. */
  name: string;
}

/** What one badge says. */
export interface Mark {
  /** The id of its node in the graph. */
  node: string;
  name: string;
  status: Status;
  version: number | null;
  /** The branch that this state is of, unless that is main. */
  branch: string | null;
  /** Whether it ran, or was edited, since the last message. */
  touched: boolean;
}

/** What one cell defined in one workbench. */
export interface Definitions {
  /** The texts that the cell had when it did. */
  sources: string[];
  marks: Record<string, Mark>;
}

/** What a change of the cells did to the workbenches. */
export interface Outcome {
  removed: string[];
  /** The names that are again as an earlier cell declared them. */
  reverted: string[];
  warnings: string[];
}

export type News =
  | { type: "announce" | "joined" | "dropped" }
  | { type: "workbenches"; build: string; workbenches: Workbench[] }
  | { type: "cells"; workbench: number; cells: Record<string, Definitions | null> }
  | { type: "marks"; workbench: number; cells: Record<string, Record<string, Mark>> }
  | ({ type: "reconciled" } & Outcome)
  | { type: "exported" }
  | { type: "failed"; error: string }
  | { type: "panel"; workbench: number; envelope: Envelope<Message> };

export type Order =
  | { op: "join" | "leave" }
  | { op: "follow"; workbench: number; branch: string }
  | { op: "cells"; notebook: string; cells: Record<string, string> }
  | { op: "export"; workbench: number }
  | { op: "panel"; workbench: number; envelope: Envelope<Request> };
