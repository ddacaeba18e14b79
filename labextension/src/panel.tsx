import { render } from "preact";
import { type LayoutSource, startLayout } from "./graph/layout";
import type { Transport } from "./protocol";
import { Store } from "./store";
import { watchTheme } from "./theme";
import { App } from "./views/app";

export interface Host {
  transport: Transport;
  /** Fetches `layout.js`. Called at most once a page. */
  layoutSource: LayoutSource;
  readOnly?: boolean;
}

/** Shows the panel in an element. */
export function mount(element: HTMLElement, host: Host): { store: Store; dispose(): void } {
  addStyles();
  const store = new Store(host.transport, host.readOnly ?? false);
  const unwatch = watchTheme((dark) => {
    store.dark.value = dark;
  });
  // The worker starts up while the kernel describes the model.
  startLayout(host.layoutSource);
  store.act("open");
  render(<App store={store} />, element);
  return {
    store,
    dispose() {
      render(null, element);
      unwatch();
      store.dispose();
    },
  };
}

const style = Object.assign(document.createElement("style"), { textContent: STYLES });

function addStyles(): void {
  if (!style.isConnected) document.head.append(style);
}
