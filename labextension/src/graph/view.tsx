import { useComputed, useSignal } from "@preact/signals";
import type { RefObject } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { overlays } from "../plugins";
import type { Store } from "../store";
import { IconButton } from "../views/icons";
import { Slot } from "../views/slot";
import { Camera } from "./camera";
import { neighbour } from "./keys";
import { type Layout, layOut } from "./layout";
import { measure } from "./measure";
import { compose } from "./scene";
import { World } from "./world";

const ZOOM_STEP = 1.25;
const NARROW = 640;

/** Lays the graph out again only when its shape changes, not its values or its branch. */
function useLayout(store: Store, downward: boolean | null): Layout | null {
  const [layout, setLayout] = useState<Layout | null>(null);
  const nodeOf = (id: string) => store.node(id).peek();
  const scene = useComputed(() =>
    compose(store.graph.value, nodeOf, store.focus.value, store.opened.value),
  ).value;
  const shape = useMemo(() => JSON.stringify(scene), [scene]);
  useLayoutEffect(() => {
    if (scene.items.length === 0 || downward === null) return setLayout(null);
    let current = true;
    layOut(
      scene,
      scene.items.map((item) => measure(item, nodeOf(item.id))),
      downward,
    ).then(
      (next) => current && setLayout(next),
      (error: Error) => {
        store.alert.value = error.message;
      },
    );
    return () => {
      current = false;
    };
  }, [shape, downward]);
  return layout;
}

/** Whether the whole panel is narrow, so that the graph should flow down. Null until it has a size. */
function useNarrow(inside: RefObject<HTMLElement | null>): boolean | null {
  const [narrow, setNarrow] = useState<boolean | null>(null);
  useLayoutEffect(() => {
    const panel = inside.current?.closest(".rfx") as HTMLElement;
    const resizes = new ResizeObserver(() => {
      if (panel.offsetWidth > 0) setNarrow(panel.offsetWidth < NARROW);
    });
    resizes.observe(panel);
    return () => resizes.disconnect();
  }, []);
  return narrow;
}

export function GraphView({ store }: { store: Store }) {
  const viewport = useRef<HTMLDivElement>(null);
  const layout = useLayout(store, useNarrow(viewport));
  const cursor = useSignal<string | null>(null);
  const camera = useRef<Camera | null>(null);

  useLayoutEffect(() => {
    const element = viewport.current as HTMLElement;
    const frame = element.firstElementChild as HTMLElement;
    camera.current = new Camera(element, frame, frame.firstElementChild as HTMLElement);
    return camera.current.attach();
  }, []);

  useLayoutEffect(() => {
    if (!layout) return;
    camera.current?.show(layout);
    if (!layout.boxes.has(cursor.peek() ?? "")) {
      cursor.value = layout.scene.items[0]?.id ?? null;
      // A tall graph may have nothing in its top left corner.
      const first = layout.boxes.get(cursor.peek() ?? "");
      if (first) requestAnimationFrame(() => camera.current?.reveal(first));
    }
    return store.selected.subscribe((id) => {
      const box = layout.boxes.get(id ?? "");
      // The inspector opens first, and narrows the viewport.
      requestAnimationFrame(() => camera.current?.follow(box));
    });
  }, [layout]);

  const idAt = (event: Event) =>
    (event.target as Element).closest<HTMLElement>(".rfx-node")?.dataset.id ?? null;

  function onKeyDown(event: KeyboardEvent) {
    if (!layout || event.ctrlKey || event.metaKey || event.altKey) return;
    const onCard = (event.target as Element).matches(".rfx-card");
    const next = onCard ? neighbour(layout, idAt(event) ?? "", event.key) : null;
    if (next !== null) {
      const selector = `[data-id="${CSS.escape(next)}"] .rfx-card`;
      viewport.current?.querySelector<HTMLElement>(selector)?.focus();
    } else if (event.key === "+" || event.key === "=") camera.current?.zoom(ZOOM_STEP);
    else if (event.key === "-") camera.current?.zoom(1 / ZOOM_STEP);
    else if (event.key === "0") camera.current?.fit();
    else return;
    event.preventDefault();
  }

  const world = useMemo(
    () => layout && <World store={store} layout={layout} cursor={cursor} />,
    [layout],
  );
  return (
    <div class="rfx-graph" data-dimmed={store.spotlight.value ? "" : undefined}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it serves the buttons inside */}
      <div
        class="rfx-viewport"
        ref={viewport}
        onKeyDown={onKeyDown}
        onFocusIn={(event) => {
          cursor.value = idAt(event) ?? cursor.value;
        }}
        onPointerOver={(event) => {
          store.hovered.value = idAt(event);
        }}
        onPointerLeave={() => {
          store.hovered.value = null;
        }}
      >
        <div class="rfx-frame">
          <div class="rfx-world">{world}</div>
        </div>
      </div>
      {!layout && <p class="rfx-empty">{placeholder(store)}</p>}
      <div class="rfx-overlays">
        {overlays.map((plugin) => (
          <Slot key={plugin} fill={(element) => plugin(element, store)} />
        ))}
        <Scope store={store} />
      </div>
      <div class="rfx-zoom">
        <IconButton name="minus" label="Zoom out" act={() => camera.current?.zoom(1 / ZOOM_STEP)} />
        <IconButton name="plus" label="Zoom in" act={() => camera.current?.zoom(ZOOM_STEP)} />
        <IconButton name="fit" label="Show the whole graph" act={() => camera.current?.fit()} />
      </div>
    </div>
  );
}

function placeholder(store: Store): string {
  return store.graph.value.total > 0
    ? "Drawing the graph…"
    : "Nothing here yet. Inputs and formulas appear as you declare them.";
}

/** Says so whenever the drawing is not the whole, present model. */
function Scope({ store }: { store: Store }) {
  const focus = store.focus.value;
  const past = useComputed(() => store.head.value?.past).value;
  const { ids, total } = store.graph.value;
  return (
    <>
      {past != null && <span class="rfx-chip">As of commit {past}. Read-only.</span>}
      {ids.length < total && (
        <span class="rfx-chip">
          {ids.length.toLocaleString("en")} of {total.toLocaleString("en")} nodes.
          {!store.readOnly && " Search to see others."}
        </span>
      )}
      {focus && (
        <span class="rfx-chip">
          {focus.direction === "upstream" ? "Upstream of" : "Downstream of"}{" "}
          <bdi class="rfx-name">{store.node(focus.id).value?.label}</bdi>
          <IconButton
            name="close"
            label="Show all nodes"
            act={() => {
              store.focus.value = null;
            }}
          />
        </span>
      )}
    </>
  );
}
