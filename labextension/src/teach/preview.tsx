import { useEffect, useMemo, useState } from "preact/hooks";
import { reach } from "../graph/scene";
import type { Store } from "../store";
import { counted, isTask, lend, useLoans } from "./shared";

/** Long enough that a pointer on its way elsewhere does not make the graph flicker. */
const DWELL_MS = 400;

/** While the pointer rests on an input, spotlights all that an edit of it can reach. */
export function Preview({ store, idle, ...rest }: { store: Store; idle?: string; class?: string }) {
  const hovered = store.hovered.value;
  const [rested, setRested] = useState<string | null>(null);
  useEffect(() => {
    const timer = setTimeout(() => setRested(hovered), hovered === null ? 0 : DWELL_MS);
    return () => clearTimeout(timer);
  }, [hovered]);

  const { edges, ids, total } = store.graph.value;
  const input = rested === hovered ? store.node(hovered ?? "").peek() : undefined;
  const id = input?.kind === "input" ? input.id : null;
  const reached = useMemo(() => {
    if (id === null) return null;
    const unpinned = edges.filter(({ to }) => store.node(to).peek()?.flag !== "pinned");
    return reach(unpinned, { id, direction: "downstream" });
  }, [id, edges]);
  useLoans(() => (reached ? [lend(store.spotlight, reached)] : []), [reached]);

  if (!reached) return idle ? <p class="rfx-muted">{idle}</p> : null;
  const tasks = (some: Iterable<string>) => [...some].filter((each) => isTask(store, each)).length;
  const noun = ids.some((each) => store.node(each).peek()?.kind === "agent") ? "agent" : "formula";
  return (
    <p class={rest.class} data-preview>
      <span>
        An edit of <bdi>{input?.label}</bdi> can reach {tasks(reached)} of{" "}
        {counted(tasks(ids), noun)}
        {ids.length < total && " drawn here"}.
      </span>
    </p>
  );
}
