/** biome-ignore-all lint/a11y/useSemanticElements: a table element cannot scroll a million rows */
/** biome-ignore-all lint/a11y/useFocusableInteractive: the cursor's text box holds the focus */
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { briefly } from "../views/value";
import { Cursor } from "./cursor";
import type { GridModel, Page, Row } from "./model";
import { NewRow } from "./new-row";
import { covers } from "./selection";

const ROW_HEIGHT = 26;
/** Browsers cap an element's height. Past this, a pixel of scrolling passes several rows. */
const MOST_SCROLL = 8_000_000;

/** The header and the visible rows, which stay in place while an empty tall box scrolls. */
export function Sheet({ model, page }: { model: GridModel; page: Page }) {
  const scroller = useRef<HTMLDivElement>(null);
  const box = useRef<HTMLTextAreaElement>(null);
  const [first, visible, cursor] = [model.first.value, model.visible.value, model.cursor.value];
  const draft = model.editable.value ? model.unsent.newRow.value : null;
  const adding = draft !== null;

  // Widths are kept while the rows change, so that nothing shifts under the pointer.
  const widths = useMemo(() => widthsOf(page), [page.columns.map(({ name }) => name).join("\n")]);
  const edge = (column: number) =>
    widths.slice(0, column + 1).reduce((sum, width) => sum + width, 0);
  const hidden = Math.max(0, page.count - visible);
  const pitch = Math.min(ROW_HEIGHT, MOST_SCROLL / Math.max(1, hidden));

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const observer = new ResizeObserver(() => {
      const rows = Math.floor(element.clientHeight / ROW_HEIGHT) - (adding ? 2 : 1);
      model.visible.value = Math.max(1, rows);
      model.scrollTo(model.first.peek());
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [adding]);

  useLayoutEffect(() => {
    const element = scroller.current;
    if (element && Math.round(element.scrollTop / pitch) !== first)
      element.scrollTop = first * pitch;
  }, [first, pitch]);

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const least = edge(cursor.column + 1) - element.clientWidth;
    const most = edge(cursor.column) - edge(0);
    element.scrollLeft = Math.min(most, Math.max(least, element.scrollLeft));
  }, [cursor]);

  const wasAdding = useRef(false);
  useLayoutEffect(() => {
    const focused = document.activeElement;
    const isFocusLost = focused === document.body || !!focused?.closest(".rfx-grid-tools button");
    if (wasAdding.current && !adding && isFocusLost) box.current?.focus({ preventScroll: true });
    wasAdding.current = adding;
  }, [adding]);

  const pick = (event: MouseEvent, row: number, column: number) => {
    event.preventDefault();
    box.current?.blur(); // commits what was being typed
    model.moveTo({ row, column }, event.shiftKey);
    box.current?.focus({ preventScroll: true });
  };

  const shown = Array.from(
    { length: Math.min(visible + 1, page.count - first) },
    (_, at) => first + at,
  );
  const sort = model.sort.value;
  const offset = cursor.row - first;
  return (
    <div
      class="rfx-grid-scroller"
      ref={scroller}
      style={{ "--rfx-columns": widths.map((width) => `${width}px`).join(" ") }}
      onScroll={(event) => model.scrollTo(Math.round(event.currentTarget.scrollTop / pitch))}
    >
      <div class="rfx-grid-window" style={{ width: `${edge(page.columns.length)}px` }}>
        <div
          role="grid"
          aria-label={model.name}
          aria-rowcount={page.count + 1}
          aria-readonly={!model.editable.value}
        >
          <div role="row" class="rfx-grid-row rfx-grid-head" aria-rowindex={1}>
            <div role="columnheader" class="rfx-grid-label">
              {page.index || <span class="rfx-unseen">Row</span>}
            </div>
            {page.columns.map(({ name, numeric, key }, column) => {
              const order =
                sort?.column !== column ? undefined : sort.descending ? "descending" : "ascending";
              return (
                <div role="columnheader" key={column} aria-sort={order} data-numeric={numeric}>
                  <button
                    type="button"
                    title={`Sort by ${name}`}
                    onClick={() => model.sortBy(column)}
                  >
                    <span class="rfx-name">{name}</span>
                    {key && <span class="rfx-grid-key">key</span>}
                    {order && <span aria-hidden="true">{sort?.descending ? "▼" : "▲"}</span>}
                  </button>
                </div>
              );
            })}
          </div>
          {shown.map((at) => (
            <div role="row" class="rfx-grid-row" key={at - first} aria-rowindex={at + 2}>
              <div role="rowheader" class="rfx-grid-label" title={model.row(at)?.label}>
                {model.row(at)?.label}
              </div>
              {page.columns.map(({ numeric }, column) => {
                const refusal = model.unsent.refusalAt(model.placeOf({ row: at, column }));
                const row = model.row(at);
                const [text, flag] = [refusal?.text || shownIn(row, column), row?.flags[column]];
                const exact = row?.worded[column]?.text ?? (text.length > 24 ? text : undefined);
                return (
                  <div
                    role="gridcell"
                    key={column}
                    title={refusal?.error ?? exact}
                    data-flag={flag}
                    aria-invalid={refusal && true}
                    data-numeric={numeric}
                    aria-selected={covers(model.area.value, at, column)}
                    onMouseDown={(event) => pick(event, at, column)}
                    onMouseEnter={(event) => {
                      const dragging =
                        event.buttons === 1 && document.activeElement === box.current;
                      if (dragging && model.typing.peek() === null)
                        model.moveTo({ row: at, column }, true);
                    }}
                  >
                    {text}
                  </div>
                );
              })}
            </div>
          ))}
        </div>
        {page.count > 0 && (
          <Cursor
            model={model}
            box={box}
            style={{
              top: `${(Math.max(0, Math.min(offset, visible)) + 1) * ROW_HEIGHT}px`,
              left: `${edge(cursor.column)}px`,
              width: `${widths[cursor.column + 1]}px`,
              ...(offset < 0 || offset > visible ? { opacity: "0", pointerEvents: "none" } : {}),
            }}
          />
        )}
        {draft && <NewRow model={model} page={page} draft={draft} />}
      </div>
      <div style={{ height: `${Math.ceil(hidden * pitch)}px` }} />
    </div>
  );
}

function shownIn(row: Row | undefined, column: number): string {
  const worded = row?.worded[column];
  return worded ? briefly(worded) : (row?.cells[column] ?? "");
}

/** Pixels for the row labels, then for each column. */
function widthsOf({ rows, columns, total, index }: Page): number[] {
  const fit = (texts: string[], least: number) =>
    Math.min(320, Math.max(least, 24 + 8 * Math.max(...texts.map((text) => text.length))));
  return [
    fit([String(total), index, ...rows.map(({ label }) => label)], 44),
    ...columns.map(({ name, key }, column) =>
      fit([`${name}${key ? " key" : ""} ▲`, ...rows.map((row) => shownIn(row, column))], 96),
    ),
  ];
}
