import { useEffect, useRef } from "preact/hooks";
import type { Store } from "../store";

/** Fills an element, and returns the function that cleans up. */
export type Plugin = (element: HTMLElement, store: Store) => () => void;

/** Shows one artifact's value, and returns the function that cleans up. */
export type Viewer = (element: HTMLElement, store: Store, id: string) => () => void;

/** An element that a plug-in fills. A new `key` fills it anew. */
export function Slot(props: { fill(element: HTMLElement): () => void; class?: string }) {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => props.fill(element.current as HTMLElement), []);
  return <div class={props.class} ref={element} />;
}
