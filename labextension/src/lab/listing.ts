/** Tells the kernel which code cells a notebook has, so that it can keep its workbenches to them. */
import { Notification } from "@jupyterlab/apputils";
import type { NotebookPanel } from "@jupyterlab/notebook";
import type { Line } from "./line";
import type { Outcome } from "./protocol";

const NAMED = 3;
const NOTICE_MS = 10_000;

export async function listCells(context: NotebookPanel["context"], line: Line): Promise<void> {
  // A notebook that is still loading has no cells, which is not to say that they were deleted.
  await context.ready;
  const { model, sessionContext } = context;
  let cells = read();
  let typedSinceSent = false;
  const notices: string[] = [];
  /** Whether the notebook's own undo would now take back a deletion. */
  let undoable = false;

  function read(): Record<string, string> {
    const code = model.sharedModel.cells.filter((cell) => cell.cell_type === "code");
    return Object.fromEntries(code.map((cell) => [cell.id, cell.getSource()]));
  }

  function send() {
    // The session's id outlasts a reload and a rename, and differs between notebooks on one kernel.
    line.send({ op: "cells", notebook: sessionContext.session?.id ?? "", cells });
    typedSinceSent = false;
  }

  function onRearranged() {
    // The kernel finds merged and split code by its text, so it needs that as it last was.
    if (typedSinceSent) send();
    const [before, now] = [cells, read()];
    cells = now;
    send();
    // This list goes to the kernel with the next run, and JupyterLab leaves a restored cell on it.
    const { deletedCells } = model;
    deletedCells.splice(0, deletedCells.length, ...deletedCells.filter((id) => !(id in now)));
    undoable = deletedCells.some((id) => id in before);
    for (const notice of notices.splice(0)) Notification.dismiss(notice);
  }

  // One action can be several changes, as when a split adds a cell and shortens another.
  let [due, rearranged] = [false, false];
  function lookSoon() {
    if (due) return;
    due = true;
    queueMicrotask(() => {
      if (model.isDisposed) return;
      if (rearranged) onRearranged();
      else [cells, typedSinceSent] = [read(), true];
      [due, rearranged] = [false, false];
    });
  }
  model.cells.changed.connect(() => {
    rearranged = true;
    lookSoon();
  });
  const onCellChange = (_: unknown, change: { sourceChange?: unknown }) => {
    if (change.sourceChange) lookSoon();
  };
  const watchTexts = () => {
    for (const cell of model.sharedModel.cells) cell.changed.connect(onCellChange);
  };
  model.cells.changed.connect(watchTexts);
  watchTexts();

  line.listen((news) => {
    if (news.type === "joined") send();
    if (news.type !== "reconciled") return;
    const undo = { label: "Undo", callback: () => model.isDisposed || model.sharedModel.undo() };
    notices.push(...announce(news, undoable ? [undo] : []));
  });
  send();
}

/** A notice each, since JupyterLab cuts a long one short. */
function announce({ removed, reverted, warnings }: Outcome, actions: Notification.IAction[]) {
  const texts = [
    removed.length > 0 && `Removed ${list(removed)} from the workbench.`,
    reverted.length > 0 && `Went back to an earlier cell's ${list(reverted)}.`,
  ].filter((text) => text !== false);
  return [
    ...texts.map((text) => Notification.info(text, { autoClose: NOTICE_MS, actions })),
    ...warnings.map((text) => Notification.warning(text, { autoClose: NOTICE_MS })),
  ];
}

function list(names: string[]): string {
  const others = names.length - NAMED;
  const shown = others > 1 ? [...names.slice(0, NAMED), `${others} others`] : names;
  return new Intl.ListFormat("en").format(shown);
}
