import { useState } from "preact/hooks";
import { download } from "../download";
import type { Change, GraphNode } from "../protocol";
import type { Store } from "../store";
import { Icon, IconButton } from "../views/icons";
import { useQuery } from "../views/query";
import { Delta, Name, Value } from "../views/value";

interface Cell extends Pick<GraphNode, "status" | "text" | "flag"> {
  differs: boolean;
  change?: Change;
  percent?: string;
}

interface Row {
  name: string;
  section: string;
  /** One for each branch; null where it lacks the artifact. */
  cells: (Cell | null)[];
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
              {data.branches.map((branch) => (
                <Heading key={branch} store={store} branch={branch} />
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

function Heading({ store, branch }: { store: Store; branch: string }) {
  const head = store.head.value;
  const follows = head?.branches.find(({ name }) => name === branch)?.follows;
  return (
    <th scope="col">
      <button
        type="button"
        aria-pressed={branch === head?.branch}
        onClick={() => store.act("switch", { branch })}
      >
        <bdi>{branch}</bdi>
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
  const { name } = row;
  return (
    <tr data-row={name}>
      <th scope="row">
        <Name name={name} />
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
              {cell.status === "fresh" ? <Wrapped text={cell.text} /> : <Value node={cell} />}
            </span>
            {cell.change && (
              <small>
                <Delta change={cell.change} /> <span class="rfx-muted">{cell.percent}</span>
              </small>
            )}
          </td>
        );
      })}
    </tr>
  );
}

/** A value on as many lines as it takes, with each number in one piece. */
function Wrapped({ text }: { text: string }) {
  const parts = text.split(/(-?\p{Sc}?\d[\d,.]*(?:e-?\d+)?)/u);
  return (
    <bdi class="rfx-value">
      {parts.map((part, at) => (
        <span key={at} class={at % 2 ? "rfx-digits" : undefined}>
          {part}
        </span>
      ))}
    </bdi>
  );
}
