import type { RefObject } from "preact";
import type { GridModel } from "./model";
import { type Cell, destination } from "./selection";

interface Props {
  model: GridModel;
  box: RefObject<HTMLTextAreaElement | null>;
  style: Record<string, string>;
}

/**
 * The text box that lies over the cursor's cell and always has the grid's focus. It is empty and
 * unseen until the user types, so input methods and the clipboard work as in any other field.
 */
export function Cursor({ model, box, style }: Props) {
  const cell = model.cursor.value;
  const row = model.row(cell.row);
  const columns = model.page.value?.columns ?? [];
  const text = row?.cells[cell.column] ?? "";
  const place = model.placeOf(cell);
  const refusal = model.unsent.refusalAt(place);
  const typing = model.typing.value !== null;
  const writable = model.editable.value && !!row && !row.cut.includes(cell.column);

  const begin = () => {
    model.typing.value ??= model.page.peek()?.layout ?? null;
  };

  const end = (field: HTMLTextAreaElement) => {
    field.value = "";
    model.typing.value = null;
  };

  const commit = (field: HTMLTextAreaElement) => {
    const layout = model.typing.peek();
    const typed = field.value;
    end(field);
    if (layout === null) return;
    // A text area has its own line endings, and the text on show may be about to change.
    const isUnchanged = typed === text.replaceAll(/\r\n?/g, "\n") && model.pending === 0;
    if (isUnchanged) return model.unsent.discard([place]);
    const area = { top: cell.row, left: cell.column, bottom: cell.row, right: cell.column };
    model.write("grid.fill", area, typed, layout);
  };

  const open = (field: HTMLTextAreaElement) => {
    if (!writable || typing) return;
    field.value = refusal?.text ?? text;
    begin();
  };

  /** The cell that Enter or Tab goes on to. Past the edge, Tab leaves the grid. */
  const next = (event: KeyboardEvent): Cell | null => {
    const step = event.shiftKey ? -1 : 1;
    if (event.key === "Enter") return { ...cell, row: cell.row + step };
    return event.key === "Tab" && columns[cell.column + step]
      ? { ...cell, column: cell.column + step }
      : null;
  };

  const whileTyping = (event: KeyboardEvent, field: HTMLTextAreaElement): boolean => {
    if (event.key === "Escape") {
      end(field);
      model.error.value = "";
      model.unsent.discard([place]);
      return true;
    }
    const vertical = event.key === "ArrowUp" || event.key === "ArrowDown";
    const to = vertical ? destination(event, cell, 1) : next(event);
    if (!to) return false;
    commit(field);
    model.moveTo(to);
    return true;
  };

  const whileMoving = (event: KeyboardEvent, field: HTMLTextAreaElement): boolean => {
    const to = destination(event, cell, model.visible.peek());
    const onward = next(event);
    const shortcut = event.ctrlKey || event.metaKey ? event.key.toLowerCase() : "";
    if (to) model.moveTo(to, event.shiftKey);
    else if (event.key === "F2" || (event.key === "Enter" && writable)) open(field);
    else if (onward) model.moveTo(onward);
    else if (event.key === "Escape") return model.dismiss();
    else if (shortcut === "z" || shortcut === "y") {
      model.store.act(shortcut === "y" || event.shiftKey ? "redo" : "undo");
    } else if ((event.key === "Delete" || event.key === "Backspace") && writable) {
      model.write("grid.fill", model.area.peek(), "");
    } else return false;
    return true;
  };

  return (
    <textarea
      ref={box}
      class="rfx-grid-cursor"
      style={style}
      rows={1}
      spellcheck={false}
      autocomplete="off"
      readOnly={!writable}
      data-typing={typing}
      aria-invalid={!!refusal}
      aria-label={`${columns[cell.column]?.name ?? ""}, row ${row?.label ?? ""}: ${text || "empty"}`}
      onInput={begin}
      onDblClick={(event) => open(event.currentTarget)}
      onBlur={(event) => document.hasFocus() && commit(event.currentTarget)}
      onKeyDown={(event) => {
        if (event.isComposing) return;
        const handle = model.typing.peek() === null ? whileMoving : whileTyping;
        if (!handle(event, event.currentTarget)) return;
        event.preventDefault();
        event.stopPropagation();
      }}
      onCopy={(event) => {
        if (typing) return;
        event.preventDefault();
        const selected = model.selectedText();
        if (selected === null)
          model.error.value = "That is too much to copy here. Read it in Python.";
        else event.clipboardData?.setData("text/plain", selected);
      }}
      onPaste={(event) => {
        if (typing || !model.editable.peek()) return;
        event.preventDefault();
        const pasted = event.clipboardData?.getData("text/plain");
        if (pasted) model.write("grid.paste", model.area.peek(), pasted);
      }}
    />
  );
}
