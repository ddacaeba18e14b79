import { render } from "preact";
import type { Viewer } from "../views/slot";
import { GridModel, type Page } from "./model";
import { Sheet } from "./sheet";
import "./grid.css";

/** Shows a table, and edits it if it is an input. */
export const grid: Viewer = (element, store, id) => {
  const model = new GridModel(store, id);
  const unsubscribe = store.onChange((ids) => {
    if (ids === null || ids.has(id)) model.fetch();
  });
  model.fetch();
  render(<Grid model={model} />, element);
  return () => {
    model.closed = true;
    unsubscribe();
    render(null, element);
  };
};

function Grid({ model }: { model: GridModel }) {
  const page = model.page.value;
  return (
    <div class="rfx-grid">
      {page && <Tools model={model} page={page} />}
      {page && page.totalConflicts > 0 && <Conflicts model={model} page={page} />}
      {page && page.columns.length > 0 && <Sheet model={model} page={page} />}
      {page && <CellBar model={model} page={page} />}
      <Foot model={model} />
    </div>
  );
}

/** The cell under the cursor: its address, its exact value, and what can be done with it. */
function CellBar({ model, page }: { model: GridModel; page: Page }) {
  const { store } = model;
  const { row: at, column } = model.cursor.value;
  const [row, heading] = [model.row(at), page.columns[column]];
  const [address, flag] = [row?.addresses[column], row?.flags[column]];
  if (page.count === 0) return null;
  return (
    <div class="rfx-grid-cell rfx-row">
      <bdi class="rfx-address rfx-name">{address}</bdi>
      {row?.worded[column] && <bdi class="rfx-value">{row.cells[column]}</bdi>}
      {flag && <span class="rfx-tag">{flag}</span>}
      {address && store.editable.value && flag && (
        <button type="button" class="rfx-link" onClick={() => store.reset(address)}>
          Reset
        </button>
      )}
      {address && store.editable.value && heading?.numeric && !heading.key && (
        <button
          type="button"
          class="rfx-link"
          onClick={() => store.analyse(address, page.editable ? "input" : "output")}
        >
          {page.editable ? "Vary this" : "Analyse this"}
        </button>
      )}
    </div>
  );
}

function Foot({ model }: { model: GridModel }) {
  const { unsent } = model;
  const refusals = unsent.refusals.value;
  const problem = model.error.value || unsent.newRow.value?.error || model.page.value?.notice;
  return (
    <div class="rfx-grid-foot" role="status" data-problem={!!problem || refusals.length > 0}>
      {(problem || refusals.length === 0) && <p>{problem || hint(model)}</p>}
      {[...refusals].reverse().map(({ place, error }) => (
        <p key={place}>
          <span>{error}</span>
          <button type="button" class="rfx-link" onClick={() => unsent.discard([place])}>
            Discard
          </button>
        </p>
      ))}
    </div>
  );
}

function hint(model: GridModel): string {
  const page = model.page.value;
  if (!page) return "Loading…";
  if (model.unsent.newRow.value) return "Enter or Add row adds the row, and Escape cancels.";
  if (page.count === 0) return page.total > 0 ? "No row matches the filter." : "There are no rows.";
  return model.editable.value
    ? "Type to change a cell, or paste from a spreadsheet."
    : "Read-only.";
}

function Tools({ model, page }: { model: GridModel; page: Page }) {
  const { top, bottom } = model.area.value;
  const number = (count: number) => count.toLocaleString("en");
  const facts = [
    `${page.count < page.total ? `${number(page.count)} of ` : ""}${number(page.total)} ${page.total === 1 ? "row" : "rows"}`,
    page.columns.length < page.totalColumns &&
      `the first ${page.columns.length} of ${number(page.totalColumns)} columns`,
    page.source,
  ];
  const example = page.columns.find(({ numeric }) => numeric)?.name;
  return (
    <div class="rfx-grid-tools">
      <span class="rfx-title rfx-name">{model.name}</span>
      <span class="rfx-aside">{facts.filter(Boolean).join(" · ")}</span>
      <input
        type="search"
        class="rfx-field"
        aria-label="Filter rows"
        placeholder={example ? `Filter: text, or ${example} > 1` : "Filter"}
        onInput={(event) => model.filter(event.currentTarget.value)}
      />
      {model.editable.value && (
        <>
          <AddRow model={model} />
          <button
            type="button"
            class="rfx-button"
            disabled={page.count === 0}
            onClick={async () => {
              if (await model.edit("grid.delete", { area: model.area.peek() })) {
                model.moveTo({ row: top, column: model.cursor.peek().column });
              }
            }}
          >
            {bottom > top ? `Delete ${number(bottom - top + 1)} rows` : "Delete row"}
          </button>
        </>
      )}
    </div>
  );
}

/** Opens a new row, and confirms it once something is typed there. */
function AddRow({ model }: { model: GridModel }) {
  const { newRow } = model.unsent;
  const isFilled = newRow.value?.texts.some((text) => text !== "");
  const act = () => {
    if (isFilled) model.addRow();
    else if (!newRow.peek()?.sending) newRow.value = { texts: [] };
  };
  const cancel = () => {
    newRow.value = null;
  };
  return (
    <>
      {newRow.value && (
        <button type="button" class="rfx-button" disabled={newRow.value.sending} onClick={cancel}>
          Cancel
        </button>
      )}
      <button
        type="button"
        class={isFilled ? "rfx-button rfx-primary" : "rfx-button"}
        onClick={act}
      >
        Add row
      </button>
    </>
  );
}

function Conflicts({ model, page }: { model: GridModel; page: Page }) {
  const more = page.totalConflicts - page.conflicts.length;
  const settle = (id: string, mine: boolean) => () => model.edit("grid.resolve", { id, mine });
  return (
    <ul class="rfx-grid-conflicts" aria-label="Edits that the changed source overruled">
      {page.conflicts.map(({ id, text, restorable }) => (
        <li key={id}>
          <span>{text}</span>
          {model.editable.value && restorable && (
            <button type="button" class="rfx-link" onClick={settle(id, true)}>
              Use my edit
            </button>
          )}
          {model.editable.value && (
            <button type="button" class="rfx-link" onClick={settle(id, false)}>
              Dismiss
            </button>
          )}
        </li>
      ))}
      {more > 0 && <li>and {more.toLocaleString("en")} more</li>}
    </ul>
  );
}
