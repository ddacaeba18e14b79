import { useState } from "preact/hooks";
import type { Store } from "../store";
import { Select } from "../views/forms";
import { useQuery } from "../views/query";
import { LargeChart } from "./chart";
import type { Chart } from "./shapes";

function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** One series on all branches: the chart, and its numbers beneath. */
export function ComparedSeries({ store, name }: { store: Store; name: string }) {
  const { data, error } = useQuery<(Chart & { title: string })[]>(store, "compare.charts", {
    name,
  });
  const [column, setColumn] = useState("");
  const chart = data?.find(({ title }) => title === column) ?? data?.[0];
  if (!data || !chart) return <p class="rfx-muted">{error ?? "Loading…"}</p>;
  return (
    <div class="rfx-compared-series" ref={bringIntoView}>
      {data.length > 1 && (
        <Select
          label={`Column of ${name}`}
          value={chart.title}
          options={data.map(({ title }) => title)}
          choose={setColumn}
        />
      )}
      <LargeChart chart={chart} label={name} height={170} dark={store.dark.value} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div class="rfx-series-numbers" tabIndex={0}>
        <table aria-label={`Values of ${name}`}>
          <thead>
            <tr>
              <td />
              {chart.lines.map((line) => (
                <th key={line.name}>
                  <bdi>{line.name}</bdi>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {chart.labels.map((label, at) => (
              <tr key={at}>
                <th>
                  <bdi>{label}</bdi>
                </th>
                {chart.lines.map((line) => (
                  <td key={line.name} title={line.points[at]?.address}>
                    <bdi>{line.points[at]?.text}</bdi>
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {chart.labels.length < chart.total && (
        <p class="rfx-muted">
          These are the {chart.labels.length} peaks and troughs of{" "}
          {chart.total.toLocaleString("en")} values. wb.compare(of=…) has all.
        </p>
      )}
    </div>
  );
}
