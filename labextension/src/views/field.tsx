import type { Control } from "../protocol";

export interface FieldProps {
  id: string;
  control: Control;
  text: string;
  disabled?: boolean;
  /** The id of the message that says why the text was refused. */
  errorId?: string;
  /** Called on each keystroke. */
  onDraft(text: string): void;
  /** Called on a choice, and on a step. */
  onChoose(text: string): void;
  /** Called on Enter, and on leaving the field, whether or not anything was typed. */
  onDone?(text: string): void;
}

const PLAIN_NUMBER = /^-?\d{1,15}(\.\d*)?$/;

/** The native input that fits a control. */
export function Field(props: FieldProps) {
  const { id, control, text, disabled, errorId, onDraft, onChoose, onDone } = props;
  const shared = { id, disabled, "aria-invalid": !!errorId, "aria-describedby": errorId };
  if (control.kind === "bool") {
    return (
      <input
        {...shared}
        type="checkbox"
        class="rfx-switch"
        checked={text === "true"}
        onChange={(event) => onChoose(String(event.currentTarget.checked))}
      />
    );
  }
  if (control.kind === "choice") {
    return (
      <select
        {...shared}
        class="rfx-field"
        value={control.options?.[Number(text)] ?? ""}
        onChange={(event) => onChoose(String(event.currentTarget.selectedIndex))}
      >
        {control.options?.map((option) => (
          <option key={option} value={option}>
            {option}
          </option>
        ))}
      </select>
    );
  }

  const typed = (event: Event) => (event.currentTarget as HTMLInputElement).value;
  const typing = {
    ...shared,
    class: "rfx-field",
    value: text,
    spellcheck: false,
    autocomplete: "off",
    onInput: (event: Event) => onDraft(typed(event)),
    onBlur: (event: Event) => onDone?.(typed(event)),
    onKeyDown(event: KeyboardEvent) {
      const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
      // JupyterLab keeps Enter from firing `change`, so it is handled here.
      if (event.key === "Enter" && !event.shiftKey && !event.isComposing) onDone?.(typed(event));
      else if (direction && control.step && PLAIN_NUMBER.test(typed(event))) {
        onChoose(stepped(typed(event), direction * control.step, control.bounds));
      } else return;
      event.preventDefault();
    },
  };
  if (control.kind === "lines") return <textarea {...typing} rows={3} dir="auto" />;
  if (control.kind === "date") return <input {...typing} type="date" />;
  if (control.kind === "text") return <input {...typing} type="text" dir="auto" />;
  // A number input would drop the comma from "1,5" unseen, and cannot show NaN.
  const now = Number(text);
  return (
    <span class="rfx-number">
      <input
        {...typing}
        type="text"
        role="spinbutton"
        aria-valuenow={Number.isFinite(now) ? now : undefined}
      />
      {control.unit && <bdi class="rfx-unit">{control.unit}</bdi>}
    </span>
  );
}

/** Adds a step, without the noise of binary fractions. */
export function stepped(text: string, step: number, bounds: Control["bounds"]): string {
  const [low, high] = bounds ?? [-Infinity, Infinity];
  const now = Number(text);
  const next = Math.min(Math.max(now + step, low), high);
  // A value may lie beyond the slider's last step, and is not pulled back to it.
  return (next - now) * step > 0 ? String(Number(next.toPrecision(15))) : text;
}
