/** The entry for JupyterLab and Jupyter Notebook. */
import "./lab.css";
import { ILayoutRestorer, type JupyterFrontEndPlugin } from "@jupyterlab/application";
import { ICommandPalette, showErrorMessage } from "@jupyterlab/apputils";
import { INotebookTracker, type NotebookPanel } from "@jupyterlab/notebook";
import { signal } from "@preact/signals";
import { addBadges } from "./badges";
import { themeCharts } from "./charts";
import { addCommands, deliverResults } from "./commands";
import { Companion } from "./companion";
import { icon } from "./icon";
import { listCells } from "./listing";
import { showSavedPanels } from "./reopened";
import { type Active, Sidebar } from "./sidebar";
import { openTour } from "./tour";

const SHOW = "reactifact-nb:show-sidebar";
const TOUR = "reactifact-nb:open-tour";
const category = "Workbench";

/** Several views of one notebook share its kernel, and so its companion. */
const companions = new WeakMap<NotebookPanel["context"], Companion>();

function companionOf({ context }: NotebookPanel): Companion {
  const known = companions.get(context);
  if (known) return known;
  const companion = new Companion(context.sessionContext);
  companions.set(context, companion);
  listCells(context, companion.line);
  deliverResults(companion.line, () => context.contentsModel?.name ?? "workbench");
  return companion;
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: "reactifact-nb:plugin",
  description: "Adds the workbench sidebar, cell badges, commands and the tour.",
  autoStart: true,
  // Voilà and Jupyter Notebook's file list load extensions too, and have no notebook to follow.
  optional: [INotebookTracker, ICommandPalette, ILayoutRestorer],
  activate(
    app,
    notebooks: INotebookTracker | null,
    palette: ICommandPalette | null,
    restorer: ILayoutRestorer | null,
  ) {
    if (!notebooks) return;
    const { commands, shell } = app;
    const active = signal<Active | null>(null);
    const sidebar = new Sidebar({
      active,
      runAll() {
        shell.activateById(active.value?.panel.id ?? "");
        commands.execute("notebook:run-all-cells", { activate: false });
      },
      openTour: () => commands.execute(TOUR),
    });
    shell.add(sidebar, "right", { rank: 50 });
    restorer?.add(sidebar, sidebar.id);
    const showSidebar = () => sidebar.isVisible || shell.activateById(sidebar.id);

    function adopt(panel: NotebookPanel) {
      showSavedPanels(panel);
      themeCharts(panel);
      const companion = companionOf(panel);
      addBadges(panel, companion, async (workbench, node) => {
        companion.choose(workbench);
        showSidebar();
        const store = await companion.view(workbench).ready;
        store.reveal(node);
      });
    }
    function follow(panel: NotebookPanel | null) {
      active.value = panel && { panel, companion: companionOf(panel) };
    }
    notebooks.forEach(adopt);
    notebooks.widgetAdded.connect((_, panel) => adopt(panel));
    follow(notebooks.currentWidget);
    notebooks.currentChanged.connect((_, panel) => follow(panel));

    commands.addCommand(SHOW, { label: "Show Workbench Sidebar", execute: showSidebar });
    commands.addCommand(TOUR, {
      label: ({ isPalette }) => (isPalette ? "Open the Workbench Tour" : "Workbench Tour"),
      caption: "Open a copy of the tour of reactifact_nb",
      icon: ({ isPalette }) => (isPalette ? undefined : icon),
      execute({ cwd }) {
        const beside = active.value?.panel.context.path.replace(/\/?[^/]*$/, "");
        return openTour(app, String(cwd ?? beside ?? "")).catch((error) =>
          showErrorMessage("The tour could not be copied", error),
        );
      },
    });
    // Voilà lacks this package, so importing it at the top would log an error in every app.
    import("@jupyterlab/launcher").then(async ({ ILauncher }) => {
      const launcher = await app.resolveOptionalService(ILauncher);
      launcher?.add({ command: TOUR, category: "Other", rank: 0 });
    });
    for (const command of [SHOW, TOUR, ...addCommands(app, active, showSidebar)]) {
      palette?.addItem({ command, category, args: { isPalette: true } });
    }
  },
};

export default plugin;
