import { batch, computed, type Signal, signal } from "@preact/signals";
import { Connection } from "./connection";
import { Keyed } from "./keyed";
import type {
  Control,
  Edge,
  Failure,
  GraphNode,
  Group,
  Head,
  Message,
  Patch,
  Question,
  Run,
  State,
  Transport,
} from "./protocol";

export interface Graph {
  ids: string[];
  edges: Edge[];
  groups: Group[];
  total: number;
}

export interface Focus {
  id: string;
  direction: "upstream" | "downstream";
}

export interface Dialog {
  kind: "new" | "rename" | "delete" | "merge";
}

type ChangeListener = (ids: ReadonlySet<string> | null) => void;

/** One view's copy of the kernel's state, and what the user has chosen to look at. */
export class Store {
  readonly connection: Connection;

  readonly head = signal<Head | null>(null);
  readonly graph = signal<Graph>({ ids: [], edges: [], groups: [], total: 0 });
  /** Every control as first sent; `control(name)` follows its value. */
  readonly controls = signal<Control[]>([]);
  readonly questions = signal<Question[]>([]);
  readonly run = signal<Run>({ edited: [], ran: [], caption: "" });
  readonly failures = signal<Failure[]>([]);
  readonly closed = signal(false);
  readonly replaced = computed(() => !!this.head.value?.replaced);
  readonly editable = computed(
    () =>
      !this.readOnly &&
      !this.closed.value &&
      !this.replaced.value &&
      this.head.value?.past === null,
  );

  readonly tab = signal("Graph");
  readonly dialog = signal<Dialog | null>(null);
  readonly alert = signal("");
  readonly dark = signal(false);
  readonly selected = signal<string | null>(null);
  readonly hovered = signal<string | null>(null);
  readonly focus = signal<Focus | null>(null);
  /** The groups and maps that the user has opened (true) or closed (false). */
  readonly opened = signal<ReadonlyMap<string, boolean>>(new Map());
  readonly spotlight = signal<ReadonlySet<string> | null>(null);
  /** Nodes that a host points at, such as those of the selected cell. */
  readonly pointed = signal<readonly string[]>([]);
  readonly marks = signal<ReadonlyMap<string, string>>(new Map());
  /** A cell that the Analyse tab is to take up next. */
  readonly toAnalyse = signal<{ address: string; as: "input" | "output" } | null>(null);
  /** Sees a click on a node first, and returns true to keep it from selecting. */
  onPick: ((id: string) => boolean) | null = null;

  readonly dispose: () => void;
  private readonly nodes = new Keyed<GraphNode>();
  private readonly values = new Keyed<Control>();
  private readonly changeListeners = new Set<ChangeListener>();

  constructor(
    private readonly transport: Transport,
    readonly readOnly: boolean,
  ) {
    this.connection = new Connection(transport);
    this.dispose = transport.listen((message) => this.receive(message));
  }

  node(id: string): Signal<GraphNode | undefined> {
    return this.nodes.at(id);
  }

  control(name: string): Signal<Control | undefined> {
    return this.values.at(name);
  }

  request<T>(op: string, args: object = {}): Promise<T> {
    return this.connection.request(op, args);
  }

  /** Makes a request, and shows its error, if any, in the panel's alert. */
  act<T>(op: string, args: object = {}): Promise<T | undefined> {
    this.alert.value = "";
    return this.request<T>(op, args).catch((error: Error) => {
      this.alert.value = error.message;
      return undefined;
    });
  }

  /** Shows a node in the graph, first fetching its part of a model that is too large to draw whole. */
  async reveal(id: string): Promise<void> {
    if (this.tab.peek() !== "History") this.tab.value = "Graph";
    if (!this.node(id).peek()) await this.act("reveal", { name: id });
    const opened = new Map(this.opened.peek());
    const parents = new Map(this.graph.peek().groups.map((group) => [group.id, group.group]));
    for (let group = this.node(id).peek()?.group; group; group = parents.get(group)) {
      opened.set(group, true);
    }
    batch(() => {
      this.opened.value = opened;
      this.selected.value = id;
    });
  }

  analyse(address: string, as: "input" | "output"): void {
    this.toAnalyse.value = { address, as };
    this.tab.value = "Analyse";
  }

  /** Drops an override or a pin of the branch on show. */
  reset(address: string): Promise<unknown> {
    return this.act("reset", { name: address, branch: this.head.peek()?.branch });
  }

  setOpen(id: string, open: boolean): void {
    this.opened.value = new Map(this.opened.peek()).set(id, open);
  }

  /** Calls back with the changed ids after a patch, and with null after a whole new state. */
  onChange(listener: ChangeListener): () => void {
    this.changeListeners.add(listener);
    return () => this.changeListeners.delete(listener);
  }

  /** Calls back with each event of one type that a plug-in's kernel side pushes. */
  onEvent<T>(type: string, listener: (event: T) => void): () => void {
    return this.transport.listen((message) => {
      if (message.type === type) listener(message as T);
    });
  }

  private receive(message: Message): void {
    if (message.type === "reply") this.connection.settle(message);
    else if (message.type === "closed") this.closed.value = true;
    else if (message.type === "state" || message.type === "patch") {
      batch(() => {
        if (message.type === "state") this.replace(message);
        else this.patch(message);
        // An edit ends the preview under a resting pointer, which would hide what has just run.
        if (message.head.commit !== this.head.peek()?.commit) this.hovered.value = null;
        this.head.value = message.head;
        this.run.value = message.run;
        this.failures.value = message.failures;
        if (JSON.stringify(message.questions) !== JSON.stringify(this.questions.peek())) {
          this.questions.value = message.questions;
        }
      });
      const ids = message.type === "patch" ? new Set(message.nodes.map((node) => node.id)) : null;
      for (const listener of this.changeListeners) listener(ids);
    }
  }

  private replace({ nodes, edges, groups, total, controls }: State): void {
    this.nodes.replace(nodes.map((node) => [node.id, node]));
    this.values.replace(controls.map((control) => [control.name, control]));
    this.graph.value = { ids: nodes.map((node) => node.id), edges, groups, total };
    this.controls.value = controls;
    this.closed.value = false;
    if (!this.node(this.selected.peek() ?? "").peek()) this.selected.value = null;
    if (!this.node(this.focus.peek()?.id ?? "").peek()) this.focus.value = null;
  }

  private patch({ nodes, controls }: Patch): void {
    let grew = false;
    for (const node of nodes) {
      // A node makes room for its first note or sparkline, and keeps it, so the layout stays put.
      const old = this.node(node.id).peek();
      const [hadNote, hadSpark] = [old?.note !== undefined, old?.spark !== undefined];
      grew ||= (!hadNote && node.note !== undefined) || (!hadSpark && node.spark !== undefined);
      const room = { ...(hadNote && { note: "" }), ...(hadSpark && { spark: null }) };
      this.nodes.set(node.id, { ...room, ...node });
    }
    if (grew) this.graph.value = { ...this.graph.peek() };
    for (const control of controls) this.values.set(control.name, control);
  }
}
