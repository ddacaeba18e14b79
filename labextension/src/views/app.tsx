import "../styles/base.css";
import "../styles/frame.css";
import "../styles/inputs.css";
import "../styles/graph.css";
import "../styles/inspector.css";
import "../styles/scenarios.css";
import "../styles/compare.css";
import "../styles/series.css";
import { useComputed } from "@preact/signals";
import { GraphView } from "../graph/view";
import { tabs, viewers } from "../plugins";
import { Compare } from "../scenarios/compare";
import { Dialogs } from "../scenarios/dialogs";
import { History } from "../scenarios/history";
import type { Store } from "../store";
import { Icon, IconButton } from "./icons";
import { Inputs } from "./inputs";
import { Inspector } from "./inspector";
import { Questions } from "./questions";
import { useShortcuts } from "./shortcuts";
import { Slot } from "./slot";
import { Toolbar } from "./toolbar";
import { useUnique } from "./unique";

export function App({ store }: { store: Store }) {
  const root = useShortcuts(store);
  const bodyId = useUnique();
  return (
    <div class="rfx" ref={root} data-theme={store.dark.value ? "dark" : "light"}>
      <div class="rfx-app" inert={store.dialog.value !== null}>
        <Toolbar store={store} bodyId={bodyId} />
        <Alert store={store} />
        <Questions store={store} />
        <Body store={store} id={bodyId} />
        <Caption store={store} />
      </div>
      <Dialogs store={store} />
    </div>
  );
}

function Body({ store, id }: { store: Store; id: string }) {
  const tab = store.tab.value;
  const plugin = tabs.find(({ label }) => label === tab);
  const showsGraph = tab === "Graph" || tab === "History";
  return (
    <div class="rfx-body" id={id} role="tabpanel" aria-label={tab}>
      {tab === "History" ? <History store={store} /> : !plugin && <Inputs store={store} />}
      {/* Hidden, not removed, so that it keeps its layout, zoom and scroll. */}
      <div class="rfx-stage" hidden={!showsGraph}>
        <GraphView store={store} />
      </div>
      <Drawer store={store} />
      {showsGraph && <Selected store={store} />}
      {tab === "Compare" && <Compare store={store} />}
      {plugin && (
        <Slot key={tab} class="rfx-page" fill={(element) => plugin.mount(element, store)} />
      )}
    </div>
  );
}

function Selected({ store }: { store: Store }) {
  const id = store.selected.value;
  return id === null ? null : <Inspector key={id} store={store} id={id} />;
}

function Drawer({ store }: { store: Store }) {
  const kind = useComputed(() => store.node(store.selected.value ?? "").value?.viewer).value;
  const [id, viewer] = [store.selected.value, viewers[kind ?? ""]];
  if (id === null || !viewer || store.readOnly) return null;
  return <Slot key={id} class="rfx-drawer" fill={(element) => viewer(element, store, id)} />;
}

function Alert({ store }: { store: Store }) {
  if (store.replaced.value) {
    return (
      <div class="rfx-alert rfx-replaced" role="alert">
        <Icon name="stale" />
        <span>
          This workbench has been replaced, and takes no more edits. Run this cell again to see the
          new one.
        </span>
      </div>
    );
  }
  if (store.closed.value) {
    return (
      <div class="rfx-alert" role="alert">
        <Icon name="stale" />
        <span>This view no longer follows the model.</span>
        <button type="button" class="rfx-button" onClick={() => store.act("open")}>
          Reconnect
        </button>
      </div>
    );
  }
  if (!store.alert.value) return null;
  return (
    <div class="rfx-alert" role="alert">
      <Icon name="failed" />
      <span>{store.alert.value}</span>
      <IconButton
        name="close"
        label="Dismiss"
        act={() => {
          store.alert.value = "";
        }}
      />
    </div>
  );
}

function Caption({ store }: { store: Store }) {
  const { caption } = store.run.value;
  return (
    <div class="rfx-caption" role="status">
      <bdi title={caption}>{caption}</bdi>
      <Failures store={store} />
      {store.connection.slow.value && (
        <span class="rfx-status" data-is="running">
          <Icon name="running" />
          Waiting for the kernel
        </span>
      )}
    </div>
  );
}

/** Names a failure, and leads to it. With several, each click leads to the next. */
function Failures({ store }: { store: Store }) {
  const failures = store.failures.value;
  const at = failures.findIndex(({ id }) => id === store.selected.value);
  const next = failures[(at + 1) % failures.length];
  if (!next) return null;
  return (
    <button
      type="button"
      class="rfx-link rfx-status"
      data-is="failed"
      onClick={() => store.reveal(next.id)}
    >
      <Icon name="failed" />
      <bdi>{next.name}</bdi> {at >= 0 && failures.length > 1 ? "failed too" : "failed"}
    </button>
  );
}
