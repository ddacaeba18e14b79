import { useEffect, useRef } from "preact/hooks";
import { Icon } from "../views/icons";
import type { Analysis, Result } from "./model";

const WIDTH_STEP = 40;
const SETTLE_MS = 200;

/** The progress, the error or the result of the last analysis. */
export function Answer({ analysis }: { analysis: Analysis }) {
  const room = useRoom(analysis);
  const form = analysis.ran.value;
  const isShown = form?.kind === analysis.kind.value;
  const [progress, error, result] = [
    analysis.progress.value,
    analysis.error.value,
    analysis.result.value,
  ];
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard has to be able to scroll it
    <section class="rfx-finding" ref={room} aria-label="Finding" tabIndex={0}>
      {!isShown && <p class="rfx-empty">Press Run. The model stays as it is.</p>}
      {isShown && progress && (
        <label class="rfx-empty">
          <span>
            <progress
              max={progress.total || 1}
              {...(progress.total > 1 && { value: progress.done })}
            />
            <br />
            {progress.total > 1
              ? `${progress.done.toLocaleString("en")} of ${progress.total.toLocaleString("en")} points`
              : "Working…"}
          </span>
        </label>
      )}
      {isShown && error && (
        <p class="rfx-finding-note" data-is="failed" role="alert">
          <Icon name="failed" />
          <span>{error}</span>
          {error.includes("allow_costly") && (
            <button
              type="button"
              class="rfx-button"
              onClick={() => analysis.run({ ...form, costly: true })}
            >
              Run it anyway
            </button>
          )}
        </p>
      )}
      {isShown && result && <Finding analysis={analysis} result={result} />}
    </section>
  );
}

function Finding({ analysis, result }: { analysis: Analysis; result: Result }) {
  const { chart, table, root, summary } = result;
  const [form, outdated] = [analysis.ran.value, analysis.outdated.value];
  return (
    <>
      {outdated && (
        <p class="rfx-finding-note" role="status">
          <Icon name="stale" />
          <span>The model has changed since this ran.</span>
          <button
            type="button"
            class="rfx-button"
            onClick={() => form && analysis.run({ ...form, costly: false })}
          >
            Run again
          </button>
        </p>
      )}
      <div class="rfx-finding-summary">
        <p role="status">{summary}</p>
        {root !== null && !outdated && (
          <button
            type="button"
            class="rfx-button"
            onClick={() => analysis.store.act("analyse.apply")}
          >
            Set to {root}
          </button>
        )}
      </div>
      <img
        src={`data:image/png;base64,${chart.png}`}
        width={chart.width}
        height={chart.height}
        alt={`Chart: ${summary}`}
        data-outdated={outdated}
      />
      {table.rows.length > 0 && (
        <details>
          <summary>Numbers</summary>
          <table class="rfx-table">
            <thead>
              <tr>
                {table.header.map((name) => (
                  <th key={name} scope="col">
                    {name}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {table.rows.map((row, at) => (
                <tr key={at}>
                  {row.map((text, column) => (
                    <td key={table.header[column]}>
                      <bdi>{text}</bdi>
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
          {table.omitted > 0 && (
            <p class="rfx-muted">and {table.omitted.toLocaleString("en")} more rows</p>
          )}
        </details>
      )}
    </>
  );
}

/** Tells the analysis of the theme, and of the width of the element that gets this ref. */
function useRoom(analysis: Analysis) {
  const element = useRef<HTMLElement>(null);
  const dark = analysis.store.dark.value;
  useEffect(() => {
    const room = element.current as HTMLElement;
    let timer = 0;
    function measure() {
      // The outer width, in steps, so that a scroll bar or a small resize draws nothing anew.
      const width = Math.floor((room.offsetWidth - 32) / WIDTH_STEP) * WIDTH_STEP;
      if (width > 0) analysis.show({ dark, width: Math.min(Math.max(width, 280), 920) });
    }
    const observer = new ResizeObserver(() => {
      clearTimeout(timer);
      timer = setTimeout(measure, SETTLE_MS);
    });
    observer.observe(room);
    measure();
    return () => {
      clearTimeout(timer);
      observer.disconnect();
    };
  }, [dark]);
  return element;
}
