import { useState } from "preact/hooks";
import type { Store } from "../store";
import { Refusal } from "../views/forms";
import { IconButton } from "../views/icons";
import { useQuery } from "../views/query";

interface Cell {
  address: string;
  text: string;
  /** The number with all of its digits, as it is typed. */
  typed: string;
  flag: "pinned" | "override" | null;
}

interface Listing {
  cells: Cell[];
  more: boolean;
  /** Whether a formula gives them, so that typing pins. */
  computed: boolean;
}

const COUNT = 120;
const FEW = 12;

/** The numbers inside a value. Each can be edited or pinned, reset and analysed. */
export function Cells({ store, name }: { store: Store; name: string }) {
  const [search, setSearch] = useState("");
  const { data, error } = useQuery<Listing>(store, "cells", { name, count: COUNT, search });
  if (!data) return <Refusal error={error} />;
  return (
    <div class="rfx-cells">
      {!store.readOnly && (search !== "" || data.cells.length > FEW) && (
        <input
          type="search"
          class="rfx-field"
          aria-label="Find a label"
          placeholder="Find a label"
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      )}
      <ul tabIndex={store.editable.value ? undefined : 0}>
        {data.cells.map((cell, at) => (
          <Row
            key={`${at} ${cell.address}`}
            store={store}
            name={name}
            cell={cell}
            computed={data.computed}
          />
        ))}
      </ul>
      <p class="rfx-muted">
        {data.cells.length === 0 && search !== "" && "No label matches. "}
        {data.more && `These are the first ${data.cells.length}. `}
        {store.editable.value && `Type over a number to ${data.computed ? "pin" : "change"} it.`}
      </p>
    </div>
  );
}

function Row(props: { store: Store; name: string; cell: Cell; computed: boolean }) {
  const { store, cell, computed } = props;
  const { address, flag } = cell;
  /** What is in the box while it has the focus, or after a refusal. */
  const [draft, setDraft] = useState<{ text: string; isTyped: boolean } | null>(null);
  const [error, setError] = useState("");
  const editable = store.editable.value;

  function revert() {
    setDraft(null);
    setError("");
  }
  function send() {
    if (!draft?.isTyped) return revert();
    const { text } = draft;
    store.request(computed ? "pin" : "edit", { name: address, text }).then(
      () => setError(""),
      (reason: Error) => {
        setDraft({ text, isTyped: true });
        setError(reason.message);
      },
    );
    setDraft(null);
  }
  return (
    <li data-flag={flag}>
      <div class="rfx-row">
        <bdi class="rfx-name" title={address}>
          {address.slice(props.name.length)}
        </bdi>
        {flag && <span class="rfx-tag">{flag}</span>}
        {editable && flag && (
          <IconButton name="reset" label={`Reset ${address}`} act={() => store.reset(address)} />
        )}
        {editable ? (
          <input
            class="rfx-field"
            aria-label={address}
            aria-invalid={!!error}
            title={cell.typed}
            autocomplete="off"
            value={draft?.text ?? cell.text}
            onFocus={({ currentTarget }) => {
              if (draft) return;
              currentTarget.value = cell.typed;
              currentTarget.select();
              setDraft({ text: cell.typed, isTyped: false });
            }}
            onInput={(event) => setDraft({ text: event.currentTarget.value, isTyped: true })}
            onBlur={send}
            onKeyDown={(event) => {
              if (event.key === "Enter") send();
              else if (event.key === "Escape" && draft) revert();
              else return;
              event.preventDefault();
              event.stopPropagation();
            }}
          />
        ) : (
          <bdi class="rfx-exact" title={cell.typed}>
            {cell.text}
          </bdi>
        )}
        {editable && (
          <IconButton
            name="vary"
            label={`${computed ? "Analyse" : "Vary"} ${address}`}
            act={() => store.analyse(address, computed ? "output" : "input")}
          />
        )}
      </div>
      <Refusal error={error} />
    </li>
  );
}
