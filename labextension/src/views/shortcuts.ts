import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Store } from "../store";

const SUPPRESS = "data-lm-suppress-shortcuts";

/** The panel's own keys. Returns the ref to put on its root. */
export function useShortcuts(store: Store): RefObject<HTMLDivElement | null> {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const root = ref.current as HTMLElement;
    const listening = new AbortController();
    const { signal } = listening;
    // JupyterLab takes arrows and letters for its cells, unless the focused element itself says no.
    // Saving is the one key that it keeps.
    const claim = (event: KeyboardEvent) => {
      const { target } = event;
      if (target instanceof Element && root.contains(target)) {
        target.toggleAttribute(SUPPRESS, !isCommand(event, "s"));
      }
    };
    addEventListener("keydown", claim, { capture: true, signal });
    root.addEventListener("keydown", (event) => handle(event, root, store), { signal });
    return () => listening.abort();
  }, []);
  return ref;
}

function isCommand(event: KeyboardEvent, key: string): boolean {
  return (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === key;
}

function handle(event: KeyboardEvent, root: HTMLElement, store: Store): void {
  if (event.defaultPrevented) return;
  const typing = (event.target as Element).matches(
    "textarea, input:not([type=range], [type=checkbox], [type=radio])",
  );
  if (event.key === "Escape") {
    if (store.dialog.value) store.dialog.value = null;
    else if (!typing) store.selected.value = null;
  } else if (typing || store.dialog.value) return;
  else if (event.key === "/") root.querySelector<HTMLElement>(".rfx-search input")?.focus();
  else if (isCommand(event, "z") && store.editable.value) {
    store.act(event.shiftKey ? "redo" : "undo");
  } else return;
  event.preventDefault();
}
