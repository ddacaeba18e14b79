import type { JupyterFrontEnd } from "@jupyterlab/application";

/** Saves a copy of the tour in a folder, under a name that no file has, and opens it. */
export async function openTour(app: JupyterFrontEnd, folder: string): Promise<void> {
  const { contents } = app.serviceManager;
  const listing = await contents.get(folder, { content: true });
  const taken = new Set(listing.content.map(({ name }: { name: string }) => name.toLowerCase()));
  let name = "tour.ipynb";
  for (let copy = 1; taken.has(name); copy++) name = `tour${copy}.ipynb`;
  const { path } = await contents.save(contents.resolvePath(folder, name), {
    type: "notebook",
    format: "json",
    content: TOUR,
  });
  await app.commands.execute("docmanager:open", { path, factory: "Notebook" });
}

/** The tour notebook. The build fills it in. */
declare const TOUR: object;
