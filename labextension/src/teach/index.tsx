/** Teaching mode: a strip over the graph, which previews, replays and quizzes. */
import "./teach.css";
import { render } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Store } from "../store";
import { IconButton } from "../views/icons";
import type { Plugin } from "../views/slot";
import { Counter } from "./counter";
import { Predict } from "./predict";
import { Preview } from "./preview";
import { StepThrough } from "./steps";

const TOOLS = { "Step through": StepThrough, Predict };
type Tool = keyof typeof TOOLS;

export const teach: Plugin = (element, store) => {
  element.classList.add("rfx-teach");
  render(<Teach store={store} />, element);
  return () => render(null, element);
};

function Teach({ store }: { store: Store }) {
  const [open, setOpen] = useState(false);
  const [closedOnce, setClosedOnce] = useState(false);
  if (store.graph.value.total === 0) return null;
  if (open && store.editable.value) {
    const close = () => {
      setOpen(false);
      setClosedOnce(true);
    };
    return <Strip store={store} close={close} />;
  }
  return (
    <div class="rfx-row">
      {store.editable.value && <Opener open={() => setOpen(true)} focused={closedOnce} />}
      <Preview store={store} class="rfx-chip" />
    </div>
  );
}

function Opener({ open, focused }: { open(): void; focused: boolean }) {
  const button = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    // The button that closed the strip is gone, and has taken the keyboard's place with it.
    if (focused && document.activeElement === document.body) button.current?.focus();
  }, []);
  return (
    <button type="button" class="rfx-button" ref={button} onClick={open}>
      Teach
    </button>
  );
}

function Strip({ store, close }: { store: Store; close(): void }) {
  const [tool, setTool] = useState<Tool | null>(null);
  const strip = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = strip.current as HTMLElement;
    const { style } = element.closest(".rfx-graph") as HTMLElement;
    const observer = new ResizeObserver(() =>
      requestAnimationFrame(() => style.setProperty("--rfx-strip", `${element.offsetHeight}px`)),
    );
    observer.observe(element);
    if (document.activeElement === document.body) element.querySelector("button")?.focus();
    return () => {
      observer.disconnect();
      style.removeProperty("--rfx-strip");
    };
  }, []);
  const Chosen = tool && TOOLS[tool];
  return (
    <div class="rfx-strip" ref={strip}>
      <div class="rfx-tools">
        {(Object.keys(TOOLS) as Tool[]).map((name) => (
          <button
            key={name}
            type="button"
            class="rfx-button"
            aria-pressed={name === tool}
            onClick={() => setTool(name === tool ? null : name)}
          >
            {name}
          </button>
        ))}
        <Counter key={store.head.value?.branch} store={store} />
        <IconButton name="close" label="Leave teaching mode" act={close} />
      </div>
      <div class="rfx-lesson">
        {Chosen ? (
          <Chosen store={store} />
        ) : (
          <Preview store={store} idle="Point at an input to see what an edit would reach." />
        )}
      </div>
    </div>
  );
}
