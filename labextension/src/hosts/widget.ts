/**
 * The anywidget entry. A notebook keeps a copy of it for each widget, so it stays tiny, and asks
 * the kernel for the views once a page.
 */
import type { AnyModel, RenderProps } from "@anywidget/types";
import type * as Views from "../panel";
import type { Message, Transport } from "../protocol";

type Traits = { _preview: string; _build: string };
type Model = AnyModel<Traits>;
type Envelope = { view?: string; message?: Message; asset?: string };

const page = globalThis as { reactifactViews?: Map<string, typeof Views> };

function fetchAsset(model: Model, asset: string): Promise<BlobPart> {
  return new Promise((resolve) => {
    const listener = (envelope: Envelope, buffers: DataView[]) => {
      if (envelope.asset !== asset) return;
      model.off("msg:custom", listener);
      resolve(buffers[0] as BlobPart);
    };
    model.on("msg:custom", listener);
    model.send({ asset });
  });
}

async function loadViews(model: Model): Promise<typeof Views> {
  page.reactifactViews ??= new Map();
  const build = model.get("_build");
  // Only a finished load is shared: a widget whose kernel is gone must not hold up the others.
  if (!page.reactifactViews.has(build)) {
    const source = await fetchAsset(model, "panel.js");
    const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    const views = await import(url);
    URL.revokeObjectURL(url);
    if (!page.reactifactViews.has(build)) page.reactifactViews.set(build, views);
  }
  return page.reactifactViews.get(build) as typeof Views;
}

/** Views of one widget share its comm, so each marks its messages. */
function connect(model: Model, view: string): Transport {
  return {
    send: (message) => model.send({ view, message }),
    listen(listener) {
      const filter = (envelope: Envelope) => {
        if (envelope.view === view && envelope.message) listener(envelope.message);
      };
      model.on("msg:custom", filter);
      return () => model.off("msg:custom", filter);
    },
  };
}

function render({ model, el }: RenderProps<Traits>): () => void {
  const view = Math.random().toString(36).slice(2);
  const leave = () => model.send({ view, message: { id: 0, op: "close" } });
  const preview = document.createElement("div");
  const panel = document.createElement("div");
  // The kernel escaped this table. It stands in until the kernel is free to answer.
  preview.innerHTML = model.get("_preview");
  panel.hidden = true;
  el.append(preview, panel);

  let removed = false;
  let dispose = () => {};
  loadViews(model).then((views) => {
    if (removed) return;
    const mounted = views.mount(panel, {
      transport: connect(model, view),
      layoutSource: () => fetchAsset(model, "layout.js"),
    });
    const stop = mounted.store.onChange(() => {
      stop();
      preview.remove();
      panel.hidden = false;
    });
    dispose = mounted.dispose;
  });
  addEventListener("pagehide", leave);
  return () => {
    removed = true;
    removeEventListener("pagehide", leave);
    dispose();
    leave();
  };
}

export default { render };
