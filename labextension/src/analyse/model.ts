import { batch, computed, signal } from "@preact/signals";
import type { Store } from "../store";

export type Kind = "sweep" | "tornado" | "goal" | "simulate" | "explain";

/** An input's numbers as they are typed. In a sweep, `middle` is the number of steps. */
export interface Row {
  name: string;
  low: string;
  middle: string;
  high: string;
}

export interface Input extends Row {
  unit: string;
  /** How many cells a column has. It is 0 for a single number. */
  cells: number;
}

export interface Choices {
  outputs: string[];
  /** Which of `outputs` the `output` is, or is a part of. */
  result: string;
  /** The result's series and cells, and whether there are more, which only a search finds. */
  parts: string[];
  moreParts: boolean;
  output: string;
  unit: string;
  inputs: Input[];
}

export interface Form {
  kind: Kind;
  output: string;
  rows: Row[];
  target: string;
  side: "above" | "below";
  draws: string;
  other: string | number;
  spread: string;
  each: boolean;
  costly: boolean;
}

export interface Look {
  dark: boolean;
  width: number;
}

export interface Result {
  summary: string;
  chart: { png: string; width: number; height: number };
  table: { header: string[]; rows: string[][]; omitted: number };
  /** The value that a goal seek found. */
  root: string | null;
}

interface Progress {
  job: number;
  done: number;
  total: number;
}

const MOST_ADDED = 50;

/** What the user has typed, and the last result. It outlives a switch to another tab. */
export class Analysis {
  readonly kind = signal<Kind>("sweep");
  readonly output = signal<string | null>(null);
  /** The cells that the user has asked for, the latest first. */
  readonly added = signal<string[]>([]);
  /** Only what was changed: everything else follows the model. */
  readonly typed = signal<Record<string, string>>({});
  readonly progress = signal<Progress | null>(null);
  readonly result = signal<Result | null>(null);
  readonly error = signal("");
  readonly ran = signal<Form | null>(null);
  private readonly ranAt = signal("");
  readonly outdated = computed(() => this.ranAt.value !== this.place());
  private look: Look = { dark: false, width: 720 };
  private drawnAs = "";
  private job = 0;

  constructor(readonly store: Store) {
    store.onEvent<Progress>("analyse.progress", (event) => {
      if (event.job === this.job) this.progress.value = event;
    });
    store.onEvent<{ job: number; result?: Result; error?: string }>("analyse.done", (event) => {
      if (event.job === this.job) this.finish(event.result ?? null, event.error ?? "");
    });
    store.onChange(() => {
      // An explanation also reads another branch, whose commits leave this head as it is.
      if (this.ran.peek()?.kind === "explain") this.ranAt.value = "";
    });
  }

  get(key: string, otherwise: string): string {
    return this.typed.value[`${this.kind.value} ${key}`] ?? otherwise;
  }

  set(key: string, text: string): void {
    this.typed.value = { ...this.typed.peek(), [`${this.kind.peek()} ${key}`]: text };
  }

  /** Lists an input first, and chooses it for each analysis. A sweep then has no other. */
  vary(address: string): void {
    const kept = Object.entries(this.typed.peek()).filter(([key]) => !key.startsWith("sweep use "));
    batch(() => {
      const others = this.added.peek().filter((each) => each !== address);
      this.added.value = [address, ...others].slice(0, MOST_ADDED);
      this.typed.value = {
        ...Object.fromEntries(kept),
        [`tornado use ${address}`]: "true",
        [`simulate use ${address}`]: "true",
        "goal by": address,
      };
      if (this.kind.peek() === "explain") this.kind.value = "sweep";
    });
  }

  /** Takes up the cell that another view has sent here, if any. */
  takeUp(): void {
    const sent = this.store.toAnalyse.peek();
    if (sent?.as === "input") this.vary(sent.address);
    else if (sent) this.output.value = sent.address;
    this.store.toAnalyse.value = null;
  }

  run(form: Form): void {
    const job = ++this.job;
    this.drawnAs = JSON.stringify(this.look);
    batch(() => {
      this.ran.value = form;
      this.ranAt.value = this.place();
      this.result.value = null;
      this.error.value = "";
      this.progress.value = { job, done: 0, total: 0 };
    });
    this.store.request("analyse.run", { job, form, look: this.look }).catch((error: Error) => {
      if (job === this.job) this.finish(null, error.message);
    });
  }

  /** Draws the result again if the theme or the room for it has changed. */
  async show(look: Look): Promise<void> {
    this.look = look;
    const [job, wanted] = [this.job, JSON.stringify(look)];
    if (!this.result.peek() || wanted === this.drawnAs) return;
    this.drawnAs = wanted;
    const result = await this.store.request<Result>("analyse.draw", { look }).catch(() => null);
    if (result && job === this.job) this.result.value = result;
  }

  private finish(result: Result | null, error: string): void {
    batch(() => {
      this.progress.value = null;
      this.result.value = result;
      this.error.value = error;
    });
    this.show(this.look);
  }

  private place(): string {
    const head = this.store.head.value;
    return JSON.stringify([head?.branch, head?.commit]);
  }
}
