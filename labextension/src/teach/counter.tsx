import { useState } from "preact/hooks";
import type { Store } from "../store";
import { useQuery } from "../views/query";
import { counted } from "./shared";

interface Tally {
  edits: number;
  runs: number;
  /** The runs that it takes to run everything after each edit. */
  everything: number;
}

/** Sets the runs made since teaching began against running everything after each edit. */
export function Counter({ store }: { store: Store }) {
  const [since] = useState(store.head.peek()?.commit);
  const { data } = useQuery<Tally>(store, "teach.tally", { since });
  if (!data?.edits) return <p class="rfx-counter rfx-muted">Make an edit to count its runs.</p>;
  const share = Math.min(data.runs / (data.everything || 1), 1);
  return (
    <p class="rfx-counter">
      <span class="rfx-meter" style={{ "--rfx-filled": share }} />
      <span>
        {counted(data.edits, "edit")}: <b>{counted(data.runs, "run")}</b>, against{" "}
        {data.everything.toLocaleString("en")} to re-run everything
      </span>
    </p>
  );
}
