/**
 * Keeps a reopened notebook from saying "model not found".
 *
 * The kernel displays a workbench as two outputs: its widget, and a picture of it. The widget is
 * rendered only if a kernel has it; otherwise the picture, which is plain HTML, is all that shows.
 */
import type { ISessionContext } from "@jupyterlab/apputils";
import type { ICodeCellModel } from "@jupyterlab/cells";
import type { NotebookPanel } from "@jupyterlab/notebook";
import type { IRenderMime } from "@jupyterlab/rendermime";
import type { KernelMessage } from "@jupyterlab/services";
import { Panel } from "@lumino/widgets";

const PANEL = "application/vnd.reactifact.panel+json";
const WIDGET = "application/vnd.jupyter.widget-view+json";
/** Lower ranks win, and ipywidgets has -10. */
const RANK = -20;

export function showSavedPanels(notebook: NotebookPanel): void {
  const createRenderer = () => new LivePanel(notebook);
  notebook.content.rendermime.addFactory({ safe: false, mimeTypes: [PANEL], createRenderer }, RANK);
  notebook.sessionContext.iopubMessage.connect((_, message) => {
    if (message.header.msg_type === "update_display_data") {
      updatePictures(notebook, (message as KernelMessage.IUpdateDisplayDataMsg).content);
    }
  });
}

class LivePanel extends Panel implements IRenderMime.IRenderer {
  constructor(private readonly notebook: NotebookPanel) {
    super();
  }

  async renderModel(model: IRenderMime.IMimeModel): Promise<void> {
    const { model_id: comm } = model.data[WIDGET] as { model_id: string };
    if (!(await isOpen(this.notebook.sessionContext, comm))) return;
    if (this.isDisposed || this.widgets.length > 0) return;
    const renderer = this.notebook.content.rendermime.createRenderer(WIDGET);
    this.addWidget(renderer);
    await renderer.renderModel(model);
  }
}

async function isOpen(context: ISessionContext, comm: string): Promise<boolean> {
  await context.ready;
  const kernel = context.session?.kernel;
  if (!kernel || kernel.hasComm(comm)) return Boolean(kernel);
  // It is refused if the kernel restarts meanwhile, which also ends the widget.
  const reply = await kernel.requestCommInfo({ target_name: "jupyter.widget" }).catch(() => null);
  return reply?.content.status === "ok" && comm in reply.content.comms;
}

/** JupyterLab forgets display ids when the page reloads, so a picture also has its id as metadata. */
function updatePictures(
  notebook: NotebookPanel,
  { data, metadata }: KernelMessage.IUpdateDisplayDataMsg["content"],
): void {
  if (metadata[PANEL] === undefined) return;
  for (const cell of notebook.model?.cells ?? []) {
    const { outputs } = cell as Partial<ICodeCellModel>;
    for (let at = 0; outputs && at < outputs.length; at++) {
      const output = outputs.get(at);
      const isOlder = output.data["text/html"] !== data["text/html"];
      if (output.metadata[PANEL] === metadata[PANEL] && isOlder) {
        outputs.set(at, { output_type: "display_data", data, metadata });
      }
    }
  }
}
