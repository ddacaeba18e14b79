import { useState } from "preact/hooks";
import type { Head } from "../protocol";
import type { Store } from "../store";
import { Merge } from "./merge";
import { Sheet } from "./sheet";

interface Props {
  store: Store;
  head: Head;
}

export function Dialogs({ store }: { store: Store }) {
  const dialog = store.dialog.value;
  const head = dialog && store.head.value;
  if (!dialog || !head) return null;
  const Kind = { new: NewScenario, rename: Rename, delete: Delete, merge: Merge }[dialog.kind];
  return <Kind store={store} head={head} />;
}

function NameField({ name, setName }: { name: string; setName(name: string): void }) {
  return (
    <label class="rfx-labelled">
      Name
      <input
        class="rfx-field"
        dir="auto"
        value={name}
        onInput={(event) => setName(event.currentTarget.value)}
      />
    </label>
  );
}

function unusedName({ branches }: Head): string {
  let number = 1;
  while (branches.some(({ name }) => name === `scenario ${number}`)) number++;
  return `scenario ${number}`;
}

function NewScenario({ store, head }: Props) {
  const [name, setName] = useState(unusedName(head));
  const [follows, setFollows] = useState(head.past === null);
  const title = head.past === null ? `New scenario from ${head.branch}` : "New branch from here";
  return (
    <Sheet store={store} title={title} verb="Create" op="fork" args={{ name, follows }}>
      <NameField name={name} setName={setName} />
      {head.past === null && (
        <label class="rfx-row">
          <input
            type="checkbox"
            class="rfx-switch"
            checked={follows}
            onChange={(event) => setFollows(event.currentTarget.checked)}
          />
          <span>
            Follow <bdi>{head.branch}</bdi>
          </span>
        </label>
      )}
      <p class="rfx-muted">
        {follows
          ? "Only what you change here will differ. Later edits of its parent carry over."
          : "An isolated copy. Later edits stay on their own side until you merge."}
      </p>
    </Sheet>
  );
}

function Rename({ store, head }: Props) {
  const [name, setName] = useState(head.branch);
  return (
    <Sheet store={store} title={`Rename ${head.branch}`} verb="Rename" op="rename" args={{ name }}>
      <NameField name={name} setName={setName} />
    </Sheet>
  );
}

function Delete({ store, head }: Props) {
  const args = { branch: head.branch };
  return (
    <Sheet store={store} title={`Delete ${head.branch}?`} verb="Delete" op="delete" args={args}>
      <p class="rfx-muted">Its edits will no longer be listed. Undo does not bring it back.</p>
    </Sheet>
  );
}
