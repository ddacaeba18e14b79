import "uplot/dist/uPlot.min.css";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { axisLabel, barOf, type Chart, colours, LETTER, labelled, tickTexts } from "./shapes";
import { Swatch } from "./sparkline";

const FONT = '11px system-ui, -apple-system, "Segoe UI", "Noto Sans", sans-serif';
const FAINT = "59";

interface Props {
  chart: Chart;
  label: string;
  height: number;
  dark: boolean;
}

/** A chart with axes. Under it are the values at the pointer, or else the last ones. */
export function LargeChart({ chart, label, height, dark }: Props) {
  const room = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const latest = useRef(chart);
  latest.current = chart;
  const [pointed, setPointed] = useState<number | null>(null);
  const form = JSON.stringify([chart.bars, chart.lines.map(({ faint }) => faint), dark, height]);

  useLayoutEffect(() => {
    const element = room.current as HTMLElement;
    const settings = options(() => latest.current, getComputedStyle(element), setPointed);
    const size = () => ({ width: Math.max(element.clientWidth, 100), height });
    const made = new uPlot({ ...settings, ...size() }, dataOf(chart), element);
    plot.current = made;
    const observer = new ResizeObserver(() => made.setSize(size()));
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [form]);
  useLayoutEffect(() => plot.current?.setData(dataOf(chart)), [chart]);

  const last = chart.labels.findLastIndex((_, at) => chart.lines.some(({ points }) => points[at]));
  return (
    <figure class="rfx-chart">
      <div
        ref={room}
        role="img"
        aria-label={`Chart of ${label}`}
        style={{ height: `${height}px` }}
      />
      <Readout chart={chart} at={pointed ?? last} />
    </figure>
  );
}

function Readout({ chart, at }: { chart: Chart; at: number }) {
  const tints = colours(chart.lines);
  const addresses = chart.lines.map(({ points }) => points[at]?.address);
  const isShared = new Set(addresses.filter(Boolean)).size === 1;
  return (
    <figcaption>
      <div class="rfx-row">
        <bdi class="rfx-value">{chart.labels[at]}</bdi>
        {isShared && <bdi class="rfx-address">{addresses.find(Boolean)}</bdi>}
      </div>
      {chart.lines.map(({ name, faint, points }, line) => (
        <div class="rfx-row" key={line}>
          <Swatch colour={tints[line]} faint={faint} />
          <bdi class="rfx-name">{isShared || faint ? name : (addresses[line] ?? name)}</bdi>{" "}
          <bdi class="rfx-exact">{points[at]?.text ?? "no value"}</bdi>
        </div>
      ))}
    </figcaption>
  );
}

function xsOf({ bars, positions }: Chart): number[] {
  return bars ? positions.map((_, at) => at) : positions;
}

/** uPlot draws its series in order, so they are reversed for the first to lie on top. */
function dataOf(chart: Chart): uPlot.AlignedData {
  const lines = chart.lines.map(({ points }) => points.map((point) => point?.number ?? null));
  return [xsOf(chart), ...lines.reverse()];
}

function options(
  now: () => Chart,
  style: CSSStyleDeclaration,
  point: (at: number | null) => void,
): Omit<uPlot.Options, "width" | "height"> {
  const { bars, lines } = now();
  const tints = colours(lines).map((name) => style.getPropertyValue(name));
  const axis = {
    font: FONT,
    stroke: style.getPropertyValue("--rfx-muted"),
    ticks: { show: false },
  };
  const margin = bars ? 0.5 : 0;
  const series = lines.map(({ faint }, at): uPlot.Series => {
    const tint = `${tints[at]}${faint ? FAINT : ""}`;
    if (bars)
      return { fill: tint, width: 0, points: { show: false }, paths: barsOf(at, lines.length) };
    return {
      stroke: tint,
      width: 2,
      points: { show: true, size: 4, fill: tint, filter: lonePoints },
    };
  });
  return {
    legend: { show: false },
    padding: [8, bars ? 4 : 26, 0, 0],
    cursor: {
      y: false,
      drag: { x: false, y: false },
      points: bars ? { show: false } : { size: 7 },
    },
    hooks: { setCursor: [({ cursor }) => point(cursor.idx ?? null)] },
    scales: {
      x: { time: false, range: (_, low, high) => [low - margin, high + margin] },
      y: bars
        ? {
            range: (_, low, high) => uPlot.rangeNum(Math.min(low, 0), Math.max(high, 0), 0.1, true),
          }
        : {},
    },
    series: [{}, ...series.reverse()],
    axes: [
      {
        ...axis,
        size: 24,
        grid: { show: false },
        splits(plot) {
          const xs = xsOf(now());
          return labelled({ ...now(), positions: xs }, pixelsOf(plot)).map((at) => xs[at] ?? 0);
        },
        values: (plot, xs) =>
          xs.map((x) => axisLabel(now(), xsOf(now()).indexOf(x), pixelsOf(plot))),
      },
      {
        ...axis,
        space: 28,
        grid: { stroke: style.getPropertyValue("--rfx-line"), width: 1 },
        values: (_, ticks) => tickTexts(ticks, now().unit),
        size: (_, texts) => 12 + LETTER * Math.max(3, ...(texts ?? []).map(({ length }) => length)),
      },
    ],
  };
}

function pixelsOf(plot: uPlot): number {
  return plot.bbox.width / uPlot.pxRatio;
}

function barsOf(line: number, lines: number): uPlot.Series.PathBuilder | undefined {
  const [start, width] = barOf(line, lines);
  const x0 = { unit: 1, values: ({ data }: uPlot) => Array.from(data[0], (x) => x + start) };
  return uPlot.paths.bars?.({ disp: { x0, size: { unit: 1, values: () => [width] } } });
}

/** The points between two gaps, which no line would show. */
function lonePoints({ data }: uPlot, line: number): number[] {
  const numbers = Array.from<number | null | undefined>(data[line] ?? []);
  const isGap = (at: number) => (numbers[at] ?? null) === null;
  return numbers.flatMap((_, at) => (!isGap(at) && isGap(at - 1) && isGap(at + 1) ? [at] : []));
}
