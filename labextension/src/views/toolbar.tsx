import { useComputed } from "@preact/signals";
import { tabs } from "../plugins";
import type { Head } from "../protocol";
import type { Dialog, Store } from "../store";
import { Select } from "./forms";
import { Icon, IconButton } from "./icons";
import { Search } from "./search";

export function Toolbar({ store, bodyId }: { store: Store; bodyId: string }) {
  return (
    <div class="rfx-toolbar">
      <Branches store={store} />
      <Tabs store={store} bodyId={bodyId} />
      <Search store={store} />
    </div>
  );
}

function Branches({ store }: { store: Store }) {
  // As text, so that an edit, which only moves the commit, redraws nothing here.
  const shown = useComputed(() => JSON.stringify({ ...store.head.value, commit: null })).value;
  const { branch, branches = [], canUndo, canRedo } = JSON.parse(shown) as Head;
  const editable = store.editable.value;
  const [main, second] = branches;
  const open = (dialog: Dialog) => () => {
    store.dialog.value = dialog;
  };
  return (
    <div class="rfx-row rfx-branches">
      <span class="rfx-branch">
        <Icon name="branch" />
        <Select
          label="Branch"
          value={branch}
          options={branches.map(({ name }) => name)}
          choose={(name) => store.act("switch", { branch: name })}
        />
      </span>
      {!store.readOnly && !store.replaced.value && (
        <>
          <button type="button" class="rfx-button" onClick={open({ kind: "new" })}>
            <Icon name="plus" />
            Scenario
          </button>
          {main && second && (
            <button
              type="button"
              class="rfx-button"
              disabled={!editable}
              onClick={open({ kind: "merge" })}
            >
              <Icon name="merge" />
              Merge
            </button>
          )}
          {branch !== main?.name && (
            <>
              <IconButton name="rename" label="Rename…" act={open({ kind: "rename" })} />
              <IconButton name="delete" label="Delete…" act={open({ kind: "delete" })} />
            </>
          )}
          <span class="rfx-divider" />
          <IconButton
            name="undo"
            label="Undo"
            disabled={!editable || !canUndo}
            act={() => store.act("undo")}
          />
          <IconButton
            name="redo"
            label="Redo"
            disabled={!editable || !canRedo}
            act={() => store.act("redo")}
          />
        </>
      )}
    </div>
  );
}

function Tabs({ store, bodyId }: { store: Store; bodyId: string }) {
  const extra = store.readOnly ? [] : tabs.map((tab) => tab.label);
  const labels = ["Graph", "Compare", "History", ...extra];
  function choose(label: string) {
    if (label !== "History" && store.head.peek()?.past != null) {
      store.act("travel", { commit: null });
    }
    store.tab.value = label;
  }
  function onKeyDown(event: KeyboardEvent) {
    const move = { ArrowRight: 1, ArrowLeft: labels.length - 1 }[event.key];
    if (move === undefined) return;
    const at = (labels.indexOf(store.tab.value) + move) % labels.length;
    choose(labels[at] as string);
    ((event.currentTarget as HTMLElement).children[at] as HTMLElement).focus();
  }
  return (
    <div class="rfx-tabs" role="tablist" onKeyDown={onKeyDown}>
      {labels.map((label) => (
        <button
          key={label}
          type="button"
          role="tab"
          aria-selected={label === store.tab.value}
          aria-controls={bodyId}
          tabIndex={label === store.tab.value ? 0 : -1}
          onClick={() => choose(label)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}
