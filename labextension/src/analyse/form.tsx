import { Select, submitting } from "../views/forms";
import { useQuery } from "../views/query";
import { Name } from "../views/value";
import { Box, Line } from "./fields";
import { type Cell, formOf, isTicked, other, rowOf, sought, spreadOf } from "./filled";
import { Finder } from "./finder";
import type { Analysis, Choices, Input, Kind } from "./model";

const KINDS: Record<Kind, { label: string; asks: string }> = {
  sweep: { label: "Sweep", asks: "How does a result change over a range?" },
  tornado: { label: "Tornado", asks: "Which input moves a result most?" },
  goal: { label: "Goal seek", asks: "Which value of an input meets a target?" },
  simulate: { label: "Simulate", asks: "What do uncertain inputs do to a result?" },
  explain: { label: "Explain", asks: "Why does a result differ elsewhere?" },
};

const COLUMNS: Partial<Record<Kind, Partial<Record<Cell, string>>>> = {
  sweep: { low: "From", high: "To", middle: "Steps" },
  tornado: { low: "Low", high: "High" },
  simulate: { low: "Low", middle: "Likely", high: "High" },
};

interface Props {
  analysis: Analysis;
  choices: Choices;
}

/** The form: what to ask of the model. It is not `ready` while its choices are of another result. */
export function Question({ analysis, choices, ready }: Props & { ready: boolean }) {
  const kind = analysis.kind.value;
  const running = analysis.progress.value !== null;
  const run = () => ready && analysis.run(formOf(analysis, choices));
  return (
    <form class="rfx-ask" {...submitting(run)}>
      <fieldset class="rfx-kinds" aria-label="Analysis">
        {Object.entries(KINDS).map(([each, { label }]) => (
          <button
            key={each}
            type="button"
            aria-pressed={each === kind}
            onClick={() => {
              analysis.kind.value = each as Kind;
            }}
          >
            {label}
          </button>
        ))}
      </fieldset>
      <div class="rfx-ask-fields">
        <p class="rfx-muted">{KINDS[kind].asks}</p>
        <Line label="Result">
          <Select
            label="Result"
            value={choices.result}
            options={choices.outputs}
            choose={(name) => {
              analysis.output.value = name;
            }}
          />
        </Line>
        {choices.parts.length > 0 && <Part analysis={analysis} choices={choices} />}
        {kind === "tornado" && (
          <Line label="Spread ±" unit="%">
            <Box
              analysis={analysis}
              id="spread"
              label="Spread"
              placeholder="each input's own range"
            />
          </Line>
        )}
        {kind === "goal" && <Goal analysis={analysis} choices={choices} />}
        {kind === "explain" && <Other analysis={analysis} />}
        {kind === "simulate" && <Draws analysis={analysis} choices={choices} />}
        {kind !== "explain" && choices.inputs.some(({ cells }) => cells > 0) && (
          <Finder
            store={analysis.store}
            output={choices.output}
            inputs
            label="Find a cell to vary"
            choose={(address) => analysis.vary(address)}
          />
        )}
        {COLUMNS[kind] && <Ranges analysis={analysis} choices={choices} />}
        {kind === "simulate" && <Each analysis={analysis} choices={choices} />}
      </div>
      <div class="rfx-actions">
        <button type="submit" class="rfx-button rfx-primary" disabled={!ready}>
          Run
        </button>
        {running && (
          <button
            type="button"
            class="rfx-button"
            onClick={() => analysis.store.act("analyse.stop")}
          >
            Stop
          </button>
        )}
      </div>
    </form>
  );
}

function Part({ analysis, choices }: Props) {
  const choose = (address: string) => {
    analysis.output.value = address;
  };
  return (
    <>
      <Line label="Part">
        <Select
          label="Part of the result"
          value={choices.output}
          options={choices.parts}
          choose={choose}
        />
      </Line>
      {choices.moreParts && (
        <Finder
          store={analysis.store}
          output={choices.output}
          inputs={false}
          label="Find another part"
          choose={choose}
        />
      )}
    </>
  );
}

/** What an input's numbers mean. */
function noteOn({ cells, unit }: Input, kind: Kind): string {
  if (cells === 0) return unit;
  const count = `${cells.toLocaleString("en")} ${cells === 1 ? "cell" : "cells"}`;
  if (kind === "simulate") return `${count}, in % of now`;
  return [kind === "sweep" ? `${count}, set alike` : count, unit].filter(Boolean).join(", ");
}

function Ranges({ analysis, choices }: Props) {
  const columns = Object.entries(COLUMNS[analysis.kind.value] ?? {}) as [Cell, string][];
  if (!choices.inputs.length)
    return <p class="rfx-muted">It depends on no input that is a number.</p>;
  const kind = analysis.kind.value;
  const areAllTicked = choices.inputs.every((input, at) => isTicked(analysis, input, at));
  const tickAll = () => {
    for (const { name } of choices.inputs) analysis.set(`use ${name}`, String(!areAllTicked));
  };
  const spread = spreadOf(analysis);
  const blank = (cell: Cell) => (spread ? `${cell === "low" ? "-" : "+"}${spread}%` : "auto");
  return (
    <table class="rfx-ranges">
      <thead>
        <tr>
          <th scope="col">
            <span class="rfx-row">
              {kind !== "sweep" && (
                <input
                  type="checkbox"
                  aria-label="Vary all"
                  checked={areAllTicked}
                  onChange={tickAll}
                />
              )}
              Input
            </span>
          </th>
          {columns.map(([cell, label]) => (
            <th key={cell} scope="col">
              {label}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {choices.inputs.map((input, at) => {
          const [row, ticked] = [rowOf(analysis, input), isTicked(analysis, input, at)];
          return (
            <tr key={input.name}>
              <td>
                <label class="rfx-row" title={input.name}>
                  <input
                    type="checkbox"
                    aria-label={`Vary ${input.name}`}
                    checked={ticked}
                    onChange={() => analysis.set(`use ${input.name}`, String(!ticked))}
                  />
                  <span>
                    <Name name={input.name} /> <bdi class="rfx-muted">{noteOn(input, kind)}</bdi>
                  </span>
                </label>
              </td>
              {columns.map(([cell, label]) => (
                <td key={cell}>
                  <Box
                    analysis={analysis}
                    id={`${cell} ${input.name}`}
                    label={`${label} of ${input.name}`}
                    usual={row[cell]}
                    placeholder={kind === "tornado" ? blank(cell) : ""}
                    disabled={!ticked}
                  />
                </td>
              ))}
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

function Goal({ analysis, choices }: Props) {
  const by = sought(analysis, choices);
  return (
    <>
      <Line label="Target" unit={choices.unit}>
        <Box analysis={analysis} id={`target ${choices.output}`} label="Target" usual="0" />
      </Line>
      <Line label="By changing">
        <Select
          label="By changing"
          value={by}
          options={choices.inputs.map(({ name }) => name)}
          choose={(name) => analysis.set("by", name)}
        />
      </Line>
      <Line label="Between" unit={choices.inputs.find(({ name }) => name === by)?.unit}>
        <Box analysis={analysis} id={`low ${by}`} label="Search from" placeholder="any" />
        <Box analysis={analysis} id={`high ${by}`} label="Search to" placeholder="any" />
      </Line>
    </>
  );
}

function Draws({ analysis, choices }: Props) {
  return (
    <>
      <Line label="Chance" unit={choices.unit}>
        <Select
          label="Side of the threshold"
          value={analysis.get("side", "above")}
          options={["above", "below"]}
          choose={(side) => analysis.set("side", side)}
        />
        <Box
          analysis={analysis}
          id={`target ${choices.output}`}
          label="Threshold"
          placeholder="optional"
        />
      </Line>
      <Line label="Draws">
        <Box analysis={analysis} id="draws" label="Draws" usual="10,000" />
      </Line>
    </>
  );
}

function Each({ analysis, choices }: Props) {
  const isUncertainColumn = (input: Input, at: number) =>
    input.cells > 0 && isTicked(analysis, input, at);
  if (!choices.inputs.some(isUncertainColumn)) return null;
  return (
    <label class="rfx-row">
      <input
        type="checkbox"
        checked={analysis.get("each", "") === "true"}
        onChange={(event) => analysis.set("each", String(event.currentTarget.checked))}
      />
      Draw each cell of a column by itself
    </label>
  );
}

function Other({ analysis }: { analysis: Analysis }) {
  const head = analysis.store.head.value;
  type Steps = { commits: { id: number; message: string }[] };
  const { data } = useQuery<Steps>(analysis.store, "history", { count: 30 });
  return (
    <Line label="Differs on">
      <select
        class="rfx-field"
        aria-label="Differs on"
        value={other(analysis)}
        onChange={(event) => analysis.set("other", event.currentTarget.value)}
      >
        <optgroup label="Branches">
          {head?.branches.map(({ name }) => (
            <option key={name} value={JSON.stringify(name)}>
              {name}
            </option>
          ))}
        </optgroup>
        <optgroup label="Commits">
          {data?.commits.map(({ id, message }) => (
            <option key={id} value={String(id)}>{`${id}: ${message}`}</option>
          ))}
        </optgroup>
      </select>
    </Line>
  );
}
