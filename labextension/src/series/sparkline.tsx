import { colours, HEIGHT, type Spark, sparkPath, WIDTH } from "./shapes";

/** A small chart with no axes. Without `withFaint`, the lines before an edit are left out. */
export function Sparkline({ spark, withFaint }: { spark: Spark; withFaint?: boolean }) {
  const lines = withFaint ? spark.lines : spark.lines.filter(({ faint }) => !faint);
  const tints = colours(lines);
  return (
    <svg
      class="rfx-spark"
      viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
      preserveAspectRatio="none"
      data-bars={spark.bars}
      aria-hidden="true"
    >
      {spark.zero !== null && <path data-zero d={`M0,${HEIGHT - spark.zero}H${WIDTH}`} />}
      {/* The first line is drawn last, to lie on top. */}
      {lines
        .map(({ faint }, at) => (
          <path
            key={at}
            d={sparkPath({ ...spark, lines }, at)}
            data-faint={faint}
            style={`color:var(${tints[at]})`}
          />
        ))
        .reverse()}
    </svg>
  );
}

export function Swatch({ colour, faint }: { colour: string | undefined; faint?: boolean }) {
  return <span class="rfx-swatch" data-faint={faint} style={`color:var(${colour})`} />;
}
