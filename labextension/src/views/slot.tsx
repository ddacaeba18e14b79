import { useEffect, useRef } from "preact/hooks";

/** An element that a plug-in fills. A new `key` fills it anew. */
export function Slot(props: { fill(element: HTMLElement): () => void; class?: string }) {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => props.fill(element.current as HTMLElement), []);
  return <div class={props.class} ref={element} />;
}
