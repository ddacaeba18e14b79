import { batch, computed, signal } from "@preact/signals";
import type { Worded } from "../protocol";
import type { Store } from "../store";
import { type Area, areaOf, type Cell, clamp, clipboardText, covers, reachOf } from "./selection";
import { Unsent } from "./unsent";

export interface Column {
  name: string;
  numeric: boolean;
  key: boolean;
}

export interface Row {
  label: string;
  /** As they are typed and copied. */
  cells: string[];
  /** By column, for numbers with a unit. */
  worded: Record<number, Worded>;
  addresses: string[];
  flags: Record<number, "pinned" | "override">;
  /** Columns whose text is cut short, and so cannot be edited here. */
  cut: number[];
}

/** An edit that the table's changed source has overruled. */
export interface Conflict {
  id: string;
  text: string;
  restorable: boolean;
}

/** Some rows of the sorted and filtered table. */
export interface Page {
  /** Changes whenever row numbers come to mean other rows, so that no edit lands in a wrong one. */
  layout: number;
  start: number;
  rows: Row[];
  count: number;
  total: number;
  columns: Column[];
  totalColumns: number;
  /** The name of the rows' labels, if they have one. A new row then needs a label. */
  index: string;
  editable: boolean;
  source: string;
  conflicts: Conflict[];
  totalConflicts: number;
  /** Why the artifact has no rows to show, or why the filter was ignored. */
  notice: string;
}

/** Rows fetched above and below the visible ones, so that short scrolls wait for nothing. */
const MARGIN = 15;

/** One grid's state, and its requests to the kernel. */
export class GridModel {
  readonly page = signal<Page | null>(null);
  readonly error = signal("");
  readonly search = signal("");
  readonly sort = signal<{ column: number; descending: boolean } | null>(null);
  readonly first = signal(0);
  readonly visible = signal(8);
  readonly cursor = signal<Cell>({ row: 0, column: 0 });
  readonly anchor = signal<Cell>({ row: 0, column: 0 });
  /** The layout in which the user began to type into the cursor's cell. */
  readonly typing = signal<number | null>(null);
  readonly unsent: Unsent;
  readonly area = computed(() => areaOf(this.anchor.value, this.cursor.value));
  readonly editable = computed(() => this.store.editable.value && !!this.page.value?.editable);

  /** How many edits the rows on show do not have yet. */
  pending = 0;
  closed = false;

  private fetching: Promise<void> | null = null;
  private outdated = false;

  constructor(
    readonly store: Store,
    readonly name: string,
  ) {
    this.unsent = Unsent.of(store, name);
  }

  row(at: number): Row | undefined {
    const page = this.page.value;
    return page?.rows[at - page.start];
  }

  /** Names a cell by its row's key or label, which sorting and filtering leave alone. */
  placeOf({ row, column }: Cell): string {
    const [columns, found] = [this.page.peek()?.columns ?? [], this.row(row)];
    const key = found?.cells.filter((_, at) => columns[at]?.key) ?? [];
    const branch = this.store.head.peek()?.branch;
    return JSON.stringify([branch, key.length > 0 ? key : found?.label, columns[column]?.name]);
  }

  /** Fetches the visible rows, with one request in flight and the latest wish waiting. */
  fetch(): Promise<void> {
    this.outdated = true;
    this.fetching ??= this.catchUp();
    return this.fetching;
  }

  private async catchUp(): Promise<void> {
    while (this.outdated) {
      this.outdated = false;
      const first = this.first.peek();
      await this.store
        .request<Page>("grid.rows", {
          name: this.name,
          start: Math.max(0, first - MARGIN),
          stop: first + this.visible.peek() + MARGIN,
          search: this.search.peek(),
          sort: this.sort.peek()?.column ?? null,
          descending: this.sort.peek()?.descending ?? false,
        })
        .then(
          (page) => this.show(page),
          (error: Error) => {
            this.error.value = error.message;
          },
        );
    }
    this.fetching = null;
  }

  scrollTo(row: number): void {
    const page = this.page.peek();
    if (!page) return;
    const first = clamp(row, page.count - this.visible.peek());
    const last = Math.min(first + this.visible.peek(), page.count - 1);
    this.first.value = first;
    if (page.count > 0 && !(this.row(first) && this.row(last))) this.fetch();
  }

  moveTo({ row, column }: Cell, extend = false): void {
    const page = this.page.peek();
    if (!page) return;
    const cell = {
      row: clamp(row, page.count - 1),
      column: clamp(column, page.columns.length - 1),
    };
    batch(() => {
      const from = this.cursor.peek();
      if (cell.row !== from.row || cell.column !== from.column) this.error.value = "";
      this.cursor.value = cell;
      if (!extend) this.anchor.value = cell;
      const lowest = cell.row - this.visible.peek() + 1;
      this.scrollTo(Math.max(lowest, Math.min(this.first.peek(), cell.row)));
    });
  }

  /** Goes from ascending to descending to the table's own order. */
  sortBy(column: number): void {
    const now = this.sort.peek();
    const again = now?.column === column;
    this.sort.value = again && now.descending ? null : { column, descending: again };
    this.rearrange();
  }

  filter(search: string): void {
    this.search.value = search;
    this.rearrange();
  }

  /** The selection as tab-separated text, if all of it is loaded. */
  selectedText(): string | null {
    const { top, left, bottom, right } = this.area.peek();
    const columns = this.page.peek()?.columns ?? [];
    const lines = [];
    for (let at = top; at <= bottom; at++) {
      const row = this.row(at);
      if (!row || row.cut.some((column) => column >= left && column <= right)) return null;
      const cells = row.cells.map((text, column) =>
        clipboardText(text, !!columns[column]?.numeric),
      );
      lines.push(cells.slice(left, right + 1).join("\t"));
    }
    return lines.join("\n");
  }

  /** Makes one edit, which is one commit. Tells whether the kernel took it. */
  async edit(op: string, args: object): Promise<boolean> {
    this.error.value = "";
    const error = await this.send(op, args);
    this.error.value ||= error;
    return !error;
  }

  /** Types or pastes into an area. If that is refused, its first cell says so from then on. */
  async write(op: string, area: Area, text: string, layout?: number): Promise<void> {
    const place = this.placeOf({ row: area.top, column: area.left });
    const reach = op === "grid.paste" ? reachOf(text, area) : area;
    const places = [place, ...this.loadedIn(reach).map((cell) => this.placeOf(cell))];
    const error = await this.send(op, { area, text, layout: layout ?? this.page.peek()?.layout });
    if (error) this.unsent.refuse({ place, error, text: op === "grid.fill" ? text : undefined });
    else this.unsent.discard(places);
  }

  /** Adds the new row, once however often it is confirmed. If it is refused, it stays as typed. */
  async addRow(): Promise<void> {
    const [draft, page] = [this.unsent.newRow.peek(), this.page.peek()];
    if (!draft || draft.sending || !page) return;
    this.unsent.newRow.value = { texts: draft.texts, sending: true };
    const label = page.index ? (draft.texts[0] ?? "") : "";
    const texts = page.columns.map((_, at) => draft.texts[page.index ? at + 1 : at] ?? "");
    const error = await this.send("grid.add", { label, texts });
    this.unsent.newRow.value = error ? { texts: draft.texts, error } : null;
    if (!error) this.moveTo({ row: Number.POSITIVE_INFINITY, column: 0 });
  }

  /** Gives up the refused edit under the cursor, or else the latest. Tells whether there was one. */
  dismiss(): boolean {
    const { unsent, error } = this;
    const refusal =
      unsent.refusalAt(this.placeOf(this.cursor.peek())) ?? unsent.refusals.peek().at(-1);
    if (error.peek()) error.value = "";
    else if (refusal) unsent.discard([refusal.place]);
    else return false;
    return true;
  }

  /** Sends an edit, and returns why it was refused, if it was. */
  private async send(op: string, args: object): Promise<string> {
    this.pending++;
    const error = await this.store
      .request(op, { name: this.name, layout: this.page.peek()?.layout, ...args })
      .then(
        () => "",
        (reason: Error) => reason.message,
      );
    if (error && this.closed) this.store.alert.value = error;
    await this.fetch();
    this.pending--;
    return error;
  }

  private loadedIn(area: Area): Cell[] {
    const { start = 0, rows = [] } = this.page.peek() ?? {};
    return rows
      .flatMap(({ cells }, at) => cells.map((_, column) => ({ row: start + at, column })))
      .filter(({ row, column }) => covers(area, row, column));
  }

  private rearrange(): void {
    this.error.value = "";
    this.moveTo({ row: 0, column: this.cursor.peek().column });
    this.fetch();
  }

  private show(page: Page): void {
    batch(() => {
      this.page.value = page;
      const inside = ({ row, column }: Cell) => row < page.count && column < page.columns.length;
      if (inside(this.cursor.peek()) && inside(this.anchor.peek()))
        this.scrollTo(this.first.peek());
      else this.moveTo(this.cursor.peek());
    });
  }
}
