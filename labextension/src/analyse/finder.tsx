import { useState } from "preact/hooks";
import type { Store } from "../store";
import { useQuery } from "../views/query";

interface Props {
  store: Store;
  label: string;
  output: string;
  /** Whether to look among the output's inputs, rather than beside it. */
  inputs: boolean;
  choose(address: string): void;
}

/** Finds a cell by words of its address, since there may be too many to list. */
export function Finder({ label, choose, ...rest }: Props) {
  const [text, setText] = useState("");
  const take = (address: string) => {
    setText("");
    choose(address);
  };
  return (
    <div class="rfx-finder">
      <input
        type="search"
        class="rfx-field"
        aria-label={label}
        placeholder={label}
        autocomplete="off"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter") return;
          // It goes on to the matches, and does not run the analysis.
          event.preventDefault();
          event.stopPropagation();
          event.currentTarget.parentElement?.querySelector("button")?.focus();
        }}
      />
      {text.trim() && <Matches {...rest} text={text} choose={take} />}
    </div>
  );
}

function Matches({ store, choose, ...asked }: Omit<Props, "label"> & { text: string }) {
  const { data, error } = useQuery<string[]>(store, "analyse.find", asked);
  return (
    <ul aria-label="Matches">
      {data?.map((address) => (
        <li key={address}>
          <button type="button" onClick={() => choose(address)}>
            <bdi>{address}</bdi>
          </button>
        </li>
      ))}
      {!data?.length && <li class="rfx-muted">{error ?? (data ? "No match" : "Searching…")}</li>}
    </ul>
  );
}
