import { useState } from "preact/hooks";
import { download } from "../download";
import type { Change, GraphNode, Worded } from "../protocol";
import { ComparedSeries } from "../series/compared";
import { colour, type Spark } from "../series/shapes";
import { Sparkline, Swatch } from "../series/sparkline";
import type { Store } from "../store";
import { Icon, IconButton } from "../views/icons";
import { useQuery } from "../views/query";
import { briefly, Delta, inFull, Name, Value } from "../views/value";

interface Cell extends Worded, Pick<GraphNode, "status" | "flag"> {
  differs: boolean;
  change?: Change;
  percent?: string;
}

interface Row {
  name: string;
  section: string;
  /** One for each branch; null where it lacks the artifact. */
  cells: (Cell | null)[];
  /** A series has a line for each branch. */
  spark?: Spark;
}

interface Comparison {
  rows: Row[];
  /** How many rows are the same everywhere, and how many were left out for length. */
  same: number;
  omitted: number;
  branches: string[];
}

export function Compare({ store }: { store: Store }) {
  const [everything, setEverything] = useState(false);
  const { data, error } = useQuery<Comparison>(store, "compare", { everything });
  if (!data || data.branches.length < 2) {
    const hint = "Add a scenario, change its inputs, and see it here beside main.";
    return (
      <div class="rfx-page">
        <p class="rfx-empty">{error ?? (data ? hint : "Comparing…")}</p>
      </div>
    );
  }
  const sections = [...new Set(data.rows.map((row) => row.section))];
  const hasCharts = data.rows.some((row) => row.spark);
  return (
    <div class="rfx-page rfx-compare">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div class="rfx-compared" tabIndex={0}>
        <table class="rfx-table" style={{ "--branches": data.branches.length }}>
          <thead>
            <tr>
              <th scope="col">
                <span class="rfx-unseen">Artifact</span>
              </th>
              {data.branches.map((branch, at) => (
                <Heading
                  key={branch}
                  store={store}
                  branch={branch}
                  tint={hasCharts ? colour(at) : undefined}
                />
              ))}
            </tr>
          </thead>
          {sections.map((section) => (
            <tbody key={section}>
              <tr>
                <th scope="rowgroup" class="rfx-heading" colSpan={data.branches.length + 1}>
                  <span>{section}</span>
                </th>
              </tr>
              {data.rows
                .filter((row) => row.section === section)
                .map((row) => (
                  <Line key={row.name} store={store} row={row} branches={data.branches} />
                ))}
            </tbody>
          ))}
        </table>
      </div>
      <div class="rfx-actions">
        <p class="rfx-muted">
          {data.rows.length === 0 && "Nothing differs. "}
          {data.omitted > 0 && `${data.omitted} more rows are in wb.compare(). `}
          {data.same > 0 && (
            <button type="button" class="rfx-link" onClick={() => setEverything(!everything)}>
              {everything ? "Hide" : "Show"} {data.same} unchanged
            </button>
          )}
        </p>
        {!store.readOnly && (
          <>
            <Download store={store} format="csv" label="CSV" />
            <Download store={store} format="xlsx" label="Excel" />
          </>
        )}
      </div>
    </div>
  );
}

function Download({ store, format, label }: { store: Store; format: string; label: string }) {
  async function save() {
    const content = await store.act<string>("compare.file", { format });
    if (content === undefined) return;
    download(`compare.${format}`, [Uint8Array.from(atob(content), (byte) => byte.charCodeAt(0))]);
  }
  return (
    <button type="button" class="rfx-button" aria-label={`Download ${label}`} onClick={save}>
      <Icon name="download" />
      {label}
    </button>
  );
}

function Heading({ store, branch, tint }: { store: Store; branch: string; tint?: string }) {
  const head = store.head.value;
  const follows = head?.branches.find(({ name }) => name === branch)?.follows;
  return (
    <th scope="col">
      <button
        type="button"
        aria-pressed={branch === head?.branch}
        onClick={() => store.act("switch", { branch })}
      >
        {tint && <Swatch colour={tint} />} <bdi>{branch}</bdi>
      </button>
      {follows && (
        <small class="rfx-muted">
          follows <bdi>{follows}</bdi>
        </small>
      )}
    </th>
  );
}

function Line({ store, row, branches }: { store: Store; row: Row; branches: string[] }) {
  const { name, spark } = row;
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <tr data-row={name}>
        <th scope="row">
          {spark ? (
            <button
              type="button"
              class="rfx-series-opener"
              aria-expanded={isOpen}
              onClick={() => setOpen(!isOpen)}
            >
              <Icon name={isOpen ? "down" : "right"} />
              <Name name={name} />
              <Sparkline spark={spark} />
            </button>
          ) : (
            <Name name={name} />
          )}
        </th>
        {branches.map((branch, at) => {
          const cell = row.cells[at];
          if (!cell) {
            return (
              <td key={branch} class="rfx-muted">
                absent
              </td>
            );
          }
          return (
            <td key={branch} data-differs={cell.differs} data-flag={cell.flag} title={cell.flag}>
              <span class="rfx-row">
                {cell.flag && <span class="rfx-tag">{cell.flag}</span>}
                {cell.flag && store.editable.value && (
                  <IconButton
                    name="reset"
                    label={`Reset ${name} in ${branch}`}
                    act={() => store.act("reset", { name, branch })}
                  />
                )}
                {cell.status === "fresh" ? <Wrapped value={cell} /> : <Value node={cell} />}
              </span>
              {cell.last && (at === 0 || cell.last.label !== row.cells[0]?.last?.label) && (
                <small class="rfx-muted">
                  <bdi>{cell.last.label}</bdi>
                </small>
              )}
              {cell.change && (
                <small>
                  <Delta change={cell.change} /> <span class="rfx-muted">{cell.percent}</span>
                </small>
              )}
            </td>
          );
        })}
      </tr>
      {spark && isOpen && (
        <tr class="rfx-opened">
          <td colSpan={branches.length + 1}>
            <ComparedSeries store={store} name={name} />
          </td>
        </tr>
      )}
    </>
  );
}

/** A value on as many lines as it takes, with each number in one piece. */
function Wrapped({ value }: { value: Worded }) {
  const parts = briefly(value).split(/(-?\p{Sc}?\d[\d,.]*(?:e-?\d+|[MBT]\b)?)/u);
  return (
    <bdi class="rfx-value" title={inFull(value)}>
      {parts.map((part, at) => (
        <span key={at} class={at % 2 ? "rfx-digits" : undefined}>
          {part}
        </span>
      ))}
    </bdi>
  );
}
