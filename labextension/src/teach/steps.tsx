import { useState } from "preact/hooks";
import type { GraphNode } from "../protocol";
import type { Store } from "../store";
import { useQuery } from "../views/query";
import { asItWas, lend, useLoans } from "./shared";

interface Step {
  /** The nodes that the step is about, and the word to tag them with. */
  ids: string[];
  mark: string;
  ran: boolean;
  /** What it wrote, as that was before the edit. */
  before: (Partial<GraphNode> & { id: string })[];
  subject: string;
  story: string;
}

/** Replays the last edit. What a later step writes shows its old value until that step. */
export function StepThrough({ store }: { store: Store }) {
  const { data: steps, error } = useQuery<Step[]>(store, "teach.steps", {});
  if (error) return <p class="rfx-error">{error}</p>;
  if (!steps) return null;
  if (steps.length === 0) return <p>Change an input, then step through what that did.</p>;
  return <Player key={JSON.stringify(steps)} store={store} steps={steps} />;
}

function Player({ store, steps }: { store: Store; steps: Step[] }) {
  const [at, setAt] = useState(0);
  useLoans(() => show(store, steps, at), [at]);
  const { subject, story } = steps[at] as Step;
  const button = (label: string, to: number) => (
    <button
      type="button"
      class="rfx-button"
      aria-disabled={!steps[to]}
      onClick={() => steps[to] && setAt(to)}
    >
      {label}
    </button>
  );
  return (
    <>
      <p aria-live="polite" data-step={at + 1}>
        <b>
          <bdi>{subject}</bdi>
        </b>{" "}
        {story}
      </p>
      <span class="rfx-row">
        <span class="rfx-muted">
          {at + 1} of {steps.length}
        </span>
        {button("Back", at - 1)}
        {button("Next", at + 1)}
      </span>
    </>
  );
}

function show(store: Store, steps: Step[], at: number): (() => void)[] {
  const [done, ahead] = [steps.slice(0, at + 1), steps.slice(at + 1)];
  const written = (step: Step) => [...step.ids, ...step.before.map(({ id }) => id)];
  const rewound = ahead.flatMap(({ before }) =>
    before.flatMap((old) => {
      const signal = store.node(old.id);
      const node = signal.peek();
      return node ? [lend(signal, asItWas(node, old))] : [];
    }),
  );
  const marks = done.flatMap(({ ids, mark }) => ids.map((id) => [id, mark] as const));
  const ran = done.filter((step) => step.ran).flatMap(written);
  return [
    ...rewound.reverse(),
    lend(store.run, { ...store.run.peek(), ran }),
    lend(store.marks, new Map(marks)),
    lend(store.spotlight, new Set(done.flatMap(written))),
  ];
}
