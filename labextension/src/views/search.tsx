import { useState } from "preact/hooks";
import type { Store } from "../store";
import { Icon } from "./icons";
import { useUnique } from "./unique";

const SHOWN = 8;

/** Finds a node by name. The kernel is asked only when it holds nodes that are not drawn. */
async function find(store: Store, text: string): Promise<string[]> {
  const { ids, total } = store.graph.peek();
  const wanted = text.trim().toLowerCase();
  if (!wanted) return [];
  const names =
    ids.length < total && !store.readOnly
      ? await store.request<string[]>("search", { text: wanted })
      : ids.filter((id) => id.toLowerCase().includes(wanted));
  return names.sort((a, b) => a.length - b.length).slice(0, SHOWN);
}

export function Search({ store }: { store: Store }) {
  const id = useUnique();
  const [text, setText] = useState("");
  const [found, setFound] = useState({ text: "", names: [] as string[], active: 0 });
  const { names, active } = found;
  const open = text.trim() !== "" && found.text !== "";

  function go(name: string | undefined) {
    if (name === undefined) return;
    setText("");
    store.focus.value = null;
    store.reveal(name);
  }

  async function onKeyDown(event: KeyboardEvent) {
    const move = { ArrowDown: 1, ArrowUp: names.length - 1 }[event.key];
    if (move !== undefined) {
      event.preventDefault();
      setFound({ ...found, active: (active + move) % names.length || 0 });
    } else if (event.key === "Escape") setText("");
    else if (event.key === "Enter") {
      go(found.text === text ? names[active] : (await find(store, text))[0]);
    }
  }

  return (
    <div class="rfx-search">
      <Icon name="search" />
      <input
        type="text"
        class="rfx-field"
        role="combobox"
        placeholder="Search"
        aria-label="Search"
        aria-expanded={open}
        aria-controls={id}
        aria-activedescendant={open && names.length > 0 ? `${id}-${active}` : undefined}
        autocomplete="off"
        spellcheck={false}
        value={text}
        onKeyDown={onKeyDown}
        onBlur={() => setText("")}
        onInput={async ({ currentTarget: { value } }) => {
          setText(value);
          setFound({ text: value, names: await find(store, value), active: 0 });
        }}
      />
      <div id={id} role="listbox" aria-label="Matches" hidden={!open}>
        {names.map((name, at) => (
          <div
            key={name}
            id={`${id}-${at}`}
            role="option"
            tabIndex={-1}
            aria-selected={at === active}
            onMouseDown={(event) => {
              event.preventDefault();
              go(name);
            }}
          >
            <bdi class="rfx-name">{name}</bdi>
            <bdi class="rfx-aside">{freshText(store, name)}</bdi>
          </div>
        ))}
        {names.length === 0 && (
          <div role="option" tabIndex={-1} aria-selected={false} aria-disabled={true}>
            No match
          </div>
        )}
      </div>
    </div>
  );
}

function freshText(store: Store, id: string): string | undefined {
  const node = store.node(id).value;
  return node?.status === "fresh" ? (node.short ?? node.text) : node?.status;
}
