import { useLayoutEffect, useState } from "preact/hooks";
import type { Store } from "../store";
import { useQuery } from "../views/query";
import { counted, isTask, lend, useLoans } from "./shared";

const [RIGHT, MISSED, WRONG] = ["✓ ran", "✗ also ran", "✗ did not run"];

/** A student picks the nodes that will run, and then makes the edit, which marks the answer. */
export function Predict({ store }: { store: Store }) {
  const [round, setRound] = useState(0);
  return <Round key={`${store.head.value?.branch} ${round}`} {...{ store, round, setRound }} />;
}

function Round(props: { store: Store; round: number; setRound(round: number): void }) {
  const { store, round, setRound } = props;
  const [since] = useState(store.head.peek()?.commit);
  const [picked, setPicked] = useState<ReadonlySet<string>>(new Set());
  const [input, setInput] = useState<string | null>(null);
  const { data: ran } = useQuery<string[] | null>(store, "teach.answer", { since });

  useLayoutEffect(() => {
    if (ran) return;
    store.onPick = (id) => {
      if (isTask(store, id)) {
        setPicked((old) => new Set(old.has(id) ? [...old].filter((o) => o !== id) : [...old, id]));
      } else if (store.node(id).peek()?.kind === "input") {
        setInput((old) => (old === id ? null : id));
      }
      return true;
    };
    return () => {
      store.onPick = null;
    };
  }, [!ran]);

  const marks = new Map([...picked].map((id) => [id, ran ? WRONG : "will run?"]));
  for (const id of ran ?? []) marks.set(id, picked.has(id) ? RIGHT : MISSED);
  if (input && !ran) marks.set(input, "will change");
  // The path of the edit before would give a wrong hint.
  const unlit = () => lend(store.run, { edited: [], ran: [], caption: "" });
  useLoans(() => [unlit()], []);
  useLoans(() => [lend(store.marks, marks)], [picked, input, ran]);

  if (!ran) {
    return (
      <p aria-live="polite">
        Choose an input. Click the nodes that you expect to run when it changes, then change it.{" "}
        <b>{picked.size} picked.</b>
      </p>
    );
  }
  const count = (mark: string) => [...marks.values()].filter((each) => each === mark).length;
  const correct = count(RIGHT) === marks.size;
  return (
    <>
      <p aria-live="polite" data-verdict={correct ? "correct" : "wrong"}>
        <b>{correct ? "Correct." : "Not quite."}</b>{" "}
        {ran.length === 0
          ? "Nothing ran."
          : `You picked ${count(RIGHT)} of the ${ran.length} that ran.`}
        {count(WRONG) > 0 && ` ${counted(count(WRONG), "pick")} did not run.`}
        {!correct && " Step through to see why."}
      </p>
      <button type="button" class="rfx-button" onClick={() => setRound(round + 1)}>
        Try another
      </button>
    </>
  );
}
