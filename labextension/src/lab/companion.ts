import type { ISessionContext } from "@jupyterlab/apputils";
import { batch, computed, type Signal, signal } from "@preact/signals";
import { attach, type Channel } from "../hosts/link";
import { Keyed } from "../keyed";
import type { Store } from "../store";
import { Line } from "./line";
import type { Definitions, News, Workbench } from "./protocol";

/** The panel of one workbench. It lives on while the sidebar shows something else. */
export interface View {
  element: HTMLElement;
  ready: Promise<Store>;
  /** Null until the model is on show. */
  store: Signal<Store | null>;
  dispose(): void;
}

/** What the extension knows of one notebook's kernel: its workbenches, and what each cell defined. */
export class Companion {
  readonly line: Line;
  readonly workbenches = signal<Workbench[]>([]);
  /** The choice is kept by name, so that it outlasts a restart or a cell that runs again. */
  readonly chosen = signal<string | null>(null);
  readonly current = computed(() => {
    const all = this.workbenches.value;
    return all.find(({ name }) => name === this.chosen.value) ?? all[0] ?? null;
  });

  private readonly cells = new Map<number, Keyed<Definitions | null>>();
  private readonly views = new Map<number, View>();
  private build = "";

  constructor(session: ISessionContext) {
    this.line = new Line(session, () => this.list([]));
    this.line.listen((news) => batch(() => this.receive(news)));
  }

  choose(workbench: number): void {
    this.chosen.value = this.workbenches.peek().find(({ id }) => id === workbench)?.name ?? null;
  }

  /** A workbench's panel, which is opened on first use. */
  view(workbench: number): View {
    const view = this.views.get(workbench) ?? this.open(workbench);
    this.views.set(workbench, view);
    return view;
  }

  /** What a cell defined in a workbench. */
  definitions(cell: string, workbench: number): Definitions | null {
    return this.cells.get(workbench)?.at(cell).value ?? null;
  }

  private open(workbench: number): View {
    const channel: Channel = {
      send: (envelope) => this.line.send({ op: "panel", workbench, envelope }),
      listen: (listener) =>
        this.line.listen((news, buffers) => {
          if (news.type === "panel" && news.workbench === workbench) {
            listener(news.envelope, buffers);
          }
        }),
    };
    const element = document.createElement("div");
    const { ready, dispose } = attach(element, channel, this.build);
    const store = signal<Store | null>(null);
    ready.then((opened) => {
      store.value = opened;
      // Badges show the branch that the sidebar does.
      let followed = opened.head.peek()?.branch;
      opened.onChange(() => {
        const branch = opened.head.peek()?.branch;
        if (branch && branch !== followed) this.line.send({ op: "follow", workbench, branch });
        followed = branch;
      });
    });
    return { element, ready, store, dispose };
  }

  private receive(news: News): void {
    if (news.type === "workbenches") {
      this.build = news.build;
      this.list(news.workbenches);
    } else if (news.type === "cells") {
      const cells = this.cells.get(news.workbench);
      for (const [id, cell] of Object.entries(news.cells)) cells?.set(id, cell);
    } else if (news.type === "marks") {
      const cells = this.cells.get(news.workbench);
      for (const [id, marks] of Object.entries(news.cells)) {
        const cell = cells?.at(id).peek();
        if (cell) cells?.set(id, { ...cell, marks: { ...cell.marks, ...marks } });
      }
    }
  }

  private list(workbenches: Workbench[]): void {
    const ids = new Set(workbenches.map(({ id }) => id));
    for (const id of ids) this.cells.set(id, this.cells.get(id) ?? new Keyed());
    for (const id of [...this.cells.keys()].filter((id) => !ids.has(id))) {
      this.views.get(id)?.dispose();
      this.views.delete(id);
      this.cells.delete(id);
    }
    this.workbenches.value = workbenches;
  }
}
