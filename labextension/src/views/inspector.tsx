import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { GraphNode, Worded } from "../protocol";
import { Cells } from "../series/cells";
import { LargeChart } from "../series/chart";
import { type Chart, HEIGHT } from "../series/shapes";
import { Sparkline } from "../series/sparkline";
import type { Focus, Store } from "../store";
import { Refusal } from "./forms";
import { Icon, IconButton } from "./icons";
import { useQuery } from "./query";
import { Badge, Delta, Value } from "./value";

interface Version extends Worded {
  version: number;
  number: number | null;
}

interface Details {
  chart?: Chart | null;
  /** Whether the value has numbers inside to list. */
  hasCells?: boolean;
  /** Short labelled facts: why it ran, its time, its type, its notes. */
  facts: [label: string, text: string][];
  /** Long texts: the whole value, the traceback, printed output, attempts, the source. */
  texts: [label: string, text: string][];
  reads: string[];
  /** Newest first. */
  versions: Version[];
  /** What to offer as the pinned value, or null where a pin cannot be typed. */
  pin: string | null;
}

export function Inspector({ store, id }: { store: Store; id: string }) {
  const node = store.node(id).value;
  const { data, error } = useQuery<Details>(store, "details", { name: id });
  if (!node) return null;
  return (
    <div class="rfx-inspector">
      <div class="rfx-row rfx-title">
        <Icon name={node.kind} />
        <bdi class="rfx-name">{node.label}</bdi>
        <Badge node={node} />
        <IconButton
          name="close"
          label="Close the inspector"
          act={() => {
            store.selected.value = null;
          }}
        />
      </div>
      <div class="rfx-headline">
        <Value node={node} /> {node.change && <Delta change={node.change} />}
        <bdi class="rfx-aside">{node.last?.label ?? (node.short && node.text)}</bdi>
      </div>
      {data?.chart && node.status === "fresh" && (
        <LargeChart chart={data.chart} label={id} height={140} dark={store.dark.value} />
      )}
      <div class="rfx-actions">
        <FocusButton store={store} id={id} direction="upstream" />
        <FocusButton store={store} id={id} direction="downstream" />
        {data && store.editable.value && <Pin store={store} node={node} offer={data.pin} />}
      </div>
      {error && <p class="rfx-error">{error}</p>}
      {data?.hasCells && node.status === "fresh" && (
        <Section label="Values">
          <Cells key={store.head.value?.branch} store={store} name={id} />
        </Section>
      )}
      {data && <Particulars store={store} details={data} />}
    </div>
  );
}

function Particulars({ store, details }: { store: Store; details: Details }) {
  const { facts, texts, reads, versions } = details;
  return (
    <>
      <div class="rfx-facts">
        {facts.map(([label, text]) => (
          <div key={label}>
            <span class="rfx-muted">{label}</span> <bdi>{text}</bdi>
          </div>
        ))}
      </div>
      {texts.map(([label, text]) => (
        <Section key={label} label={label}>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
          <pre data-text={label} tabIndex={0}>
            {text}
          </pre>
        </Section>
      ))}
      {reads.length > 0 && (
        <Section label="Reads">
          {reads.map((name) => (
            <Read key={name} store={store} name={name} />
          ))}
        </Section>
      )}
      {versions.length > 1 && (
        <Section label="Versions">
          <Trend versions={versions} />
          {versions.map((each) => (
            <div class="rfx-row rfx-entry" key={each.version}>
              <Badge node={each} /> <Value node={{ ...each, status: "fresh" }} />
            </div>
          ))}
        </Section>
      )}
    </>
  );
}

function Section({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <details open>
      <summary class="rfx-heading">{label}</summary>
      {children}
    </details>
  );
}

function Read({ store, name }: { store: Store; name: string }) {
  const node = store.node(name).value;
  return (
    <button type="button" class="rfx-row rfx-entry" onClick={() => store.reveal(name)}>
      <bdi class="rfx-name">{node?.label ?? name}</bdi>{" "}
      <bdi class="rfx-aside">{node?.last?.label}</bdi> {node && <Value node={node} />}{" "}
      {node && <Badge node={node} />}
    </button>
  );
}

function Trend({ versions }: { versions: Version[] }) {
  const numbers = versions.flatMap(({ number }) => (number === null ? [] : [number])).reverse();
  if (numbers.length < 3) return null;
  const [low, high] = [Math.min(...numbers), Math.max(...numbers)];
  const heights = numbers.map((number) => (HEIGHT * (number - low)) / (high - low || 1));
  const positions = numbers.map((_, at) => at);
  return (
    <div class="rfx-trend">
      <Sparkline
        spark={{ positions, lines: [{ heights, faint: false }], bars: false, zero: null }}
      />
    </div>
  );
}

function FocusButton({ store, id, direction }: Focus & { store: Store }) {
  const active = store.focus.value?.id === id && store.focus.value.direction === direction;
  async function toggle() {
    const { ids, total } = store.graph.peek();
    if (!active && ids.length < total) await store.act("reveal", { name: id, direction });
    store.focus.value = active ? null : { id, direction };
  }
  return (
    <button type="button" class="rfx-button" aria-pressed={active} onClick={toggle}>
      {direction === "upstream" ? "Upstream" : "Downstream"}
    </button>
  );
}

function Pin({ store, node, offer }: { store: Store; node: GraphNode; offer: string | null }) {
  const [text, setText] = useState<string | null>(null);
  const [error, setError] = useState("");
  if (node.flag === "pinned") {
    return (
      <button
        type="button"
        class="rfx-button"
        onClick={() => store.act("unpin", { name: node.id })}
      >
        Unpin
      </button>
    );
  }
  if (offer === null) return null;
  if (text === null) {
    return (
      <button type="button" class="rfx-button" onClick={() => setText(offer)}>
        Pin…
      </button>
    );
  }
  const pin = () =>
    store.request("pin", { name: node.id, text }).then(
      () => setText(null),
      (reason: Error) => setError(reason.message),
    );
  return (
    <div class="rfx-pin">
      <input
        class="rfx-field"
        aria-label="Pinned value"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && pin()}
      />
      <button type="button" class="rfx-button rfx-primary" onClick={pin}>
        Pin
      </button>
      <Refusal error={error} />
    </div>
  );
}
