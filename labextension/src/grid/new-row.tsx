import { useLayoutEffect, useRef } from "preact/hooks";
import type { GridModel, Page } from "./model";
import type { NewRow as Draft } from "./unsent";

interface Props {
  model: GridModel;
  page: Page;
  draft: Draft;
}

/** A row that is filled in before it is added, since its key and its rules need all of it. */
export function NewRow({ model, page, draft }: Props) {
  const row = useRef<HTMLFieldSetElement>(null);
  const isBlank = draft.texts.every((text) => text === "");
  useLayoutEffect(() => {
    if (isBlank && !row.current?.matches(":focus-within"))
      row.current?.querySelector("input")?.focus();
  }, [draft]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key === "Enter") model.addRow();
    else model.unsent.newRow.value = null;
  };

  const labels = page.index ? [{ name: page.index, numeric: false }] : [];
  const fields = [...labels, ...page.columns];
  const keep = () => {
    const texts = [...(row.current?.querySelectorAll("input") ?? [])].map(({ value }) => value);
    model.unsent.newRow.value = { ...draft, texts };
  };
  return (
    <fieldset ref={row} class="rfx-grid-row rfx-grid-new" aria-label="New row">
      {!page.index && (
        <div class="rfx-grid-label" aria-hidden="true">
          +
        </div>
      )}
      {fields.map(({ name, numeric }, at) => (
        <input
          key={at}
          aria-label={`New ${name}`}
          placeholder={name}
          data-numeric={numeric}
          value={draft.texts[at] ?? ""}
          readOnly={draft.sending}
          onInput={keep}
          onKeyDown={onKeyDown}
        />
      ))}
    </fieldset>
  );
}
