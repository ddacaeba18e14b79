import type { NotebookPanel } from "@jupyterlab/notebook";
import { Widget } from "@lumino/widgets";
import { type ReadonlySignal, signal } from "@preact/signals";
import { type ComponentChildren, render } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Companion } from "./companion";
import { icon } from "./icon";
import { highlightNodes, jumpToCells } from "./pointing";

export interface Active {
  panel: NotebookPanel;
  companion: Companion;
}

interface Props {
  active: ReadonlySignal<Active | null>;
  runAll(): void;
  openTour(): void;
}

/** The panel of the active notebook's workbench. It costs the kernel nothing until it is opened. */
export class Sidebar extends Widget {
  private readonly shown = signal(false);

  constructor(props: Props) {
    super({ tag: "section" });
    this.id = "reactifact-nb-sidebar";
    this.addClass("rfx-sidebar");
    this.title.icon = icon;
    this.title.caption = "Workbench";
    this.node.setAttribute("aria-label", "Workbench");
    render(<Content {...props} shown={this.shown} />, this.node);
  }

  protected override onAfterAttach(): void {
    this.shown.value = this.isVisible;
  }

  protected override onAfterShow(): void {
    this.shown.value = true;
  }

  protected override onBeforeHide(): void {
    this.shown.value = false;
  }
}

function Content({ active, shown, runAll, openTour }: Props & { shown: ReadonlySignal<boolean> }) {
  if (!shown.value) return null;
  const now = active.value;
  const workbench = now?.companion.current.value;
  return (
    <>
      <div class="rfx-sidebar-header">
        <h2>Workbench</h2>
        {now && <Place key={now.panel.id} {...now} />}
      </div>
      {now && workbench ? (
        <Panel key={`${now.panel.id} ${workbench.id}`} {...now} workbench={workbench.id} />
      ) : (
        <Placeholder title={now ? "No workbench yet" : "No notebook is open"}>
          <p>
            Once a cell has run <code>wb = Workbench()</code>, its inputs and graph stay in view
            here.
          </p>
          <div class="rfx-sidebar-actions">
            {now && <Button label="Run All Cells" look="jp-mod-accept" act={runAll} />}
            <Button label="Open the Tour" look="jp-mod-reject" act={openTour} />
          </div>
        </Placeholder>
      )}
    </>
  );
}

/** Names the notebook and the workbench on show, and offers the others. */
function Place({ panel, companion }: Active) {
  const [label, setLabel] = useState(panel.title.label);
  useEffect(() => {
    const onRename = () => setLabel(panel.title.label);
    panel.title.changed.connect(onRename);
    return () => panel.title.changed.disconnect(onRename);
  }, []);
  const workbenches = companion.workbenches.value;
  return (
    <>
      <bdi title={label}>{label}</bdi>
      {workbenches.length > 1 && (
        <select
          aria-label="Workbench on show"
          value={companion.current.value?.id}
          onChange={(event) => companion.choose(Number(event.currentTarget.value))}
        >
          {workbenches.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
      )}
    </>
  );
}

function Panel({ panel, companion, workbench }: Active & { workbench: number }) {
  const host = useRef<HTMLDivElement>(null);
  const { element, store: opened } = companion.view(workbench);
  const store = opened.value;
  useLayoutEffect(() => {
    if (!store) return;
    host.current?.replaceChildren(element);
    const nodesOf = (cell: string) =>
      Object.values(companion.definitions(cell, workbench)?.marks ?? {}).map(({ node }) => node);
    const pair = { notebook: panel.content, element, store, nodesOf };
    const stops = [jumpToCells(pair), highlightNodes(pair)];
    return () => {
      for (const stop of stops) stop();
    };
  }, [store]);
  if (!store) return <Placeholder title="Waiting for the kernel…" />;
  return <div class="rfx-sidebar-panel" ref={host} />;
}

function Placeholder({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="rfx-sidebar-placeholder">
      <h3>{title}</h3>
      {children}
    </div>
  );
}

function Button({ label, look, act }: { label: string; look: string; act(): void }) {
  return (
    <button type="button" class={`jp-mod-styled ${look}`} onClick={act}>
      {label}
    </button>
  );
}
