import { useMemo } from "preact/hooks";
import type { Store } from "../store";
import type { Layout, Route } from "./layout";
import { append } from "./scene";

/** All edges of a style are one path, which keeps thousands of them cheap. */
function Lines({ routes, look }: { routes: Route[]; look: string }) {
  return (
    <g class={`rfx-edges-${look}`}>
      {(["reads", "link", "back"] as const).map((kind) => {
        const some = routes.filter((route) => route.kind === kind);
        return (
          some.length > 0 && (
            <g key={kind} data-edge={kind}>
              <path class="rfx-line" d={some.map((route) => route.line).join("")} />
              <path class="rfx-arrow" d={some.map((route) => route.arrow).join("")} />
            </g>
          )
        );
      })}
    </g>
  );
}

export function Edges({ layout }: { layout: Layout }) {
  return (
    <>
      <svg class="rfx-edges" width={layout.width} height={layout.height} aria-hidden="true">
        <Lines routes={layout.routes} look="plain" />
      </svg>
      {layout.routes.map(
        ({ label, labelAt, from, to }) =>
          labelAt && (
            <bdi
              key={JSON.stringify([from, to, label])}
              class="rfx-edge-label"
              style={{ left: `${labelAt[0]}px`, top: `${labelAt[1]}px` }}
            >
              {label}
            </bdi>
          ),
      )}
    </>
  );
}

/** The path that the last edit took, and the edges of the node under the pointer. */
export function LitEdges({ layout, store }: { layout: Layout; store: Store }) {
  const touching = useMemo(() => {
    const found = new Map<string, Route[]>();
    for (const route of layout.routes) {
      append(found, route.from, route);
      append(found, route.to, route);
    }
    return found;
  }, [layout]);
  const drawnAs = (id: string) => layout.scene.hiddenIn.get(id) ?? id;
  const ran = new Set(store.run.value.ran.map(drawnAs));
  const edited = new Set(store.run.value.edited.map(drawnAs));
  const lit = [...ran].flatMap((id) =>
    (touching.get(id) ?? []).filter(
      ({ from, to, kind }) => to === id && kind !== "link" && (ran.has(from) || edited.has(from)),
    ),
  );
  const near = touching.get(store.hovered.value ?? store.selected.value ?? "") ?? [];
  return (
    <svg class="rfx-edges" width={layout.width} height={layout.height} aria-hidden="true">
      <Lines routes={near} look="near" />
      <Lines routes={lit} look="lit" />
    </svg>
  );
}
