import { useComputed } from "@preact/signals";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Control } from "../protocol";
import type { Store } from "../store";
import { unique } from "../unique";
import { Field } from "./field";
import { Refusal } from "./forms";
import { IconButton } from "./icons";
import { useUnique } from "./unique";
import { Name } from "./value";

const PAGE = 100;

export function Inputs({ store }: { store: Store }) {
  const [count, setCount] = useState(PAGE);
  const controls = store.controls.value;
  const branch = useComputed(() => store.head.value?.branch).value;
  const wanted = useComputed(() => (controls.length > PAGE ? store.selected.value : null)).value;
  if (controls.length === 0) return null;
  return (
    // With every control disabled, the keyboard needs another way to scroll.
    <div class="rfx-rail rfx-inputs" tabIndex={store.editable.value ? undefined : 0}>
      <div class="rfx-heading">Inputs</div>
      {controls.map(
        ({ name, artifact }, at) =>
          (at < count || artifact === wanted) && (
            <Input key={name} store={store} name={name} branch={branch} />
          ),
      )}
      {controls.length > count && (
        <button type="button" class="rfx-link" onClick={() => setCount(count * 4)}>
          Show more ({controls.length - count})
        </button>
      )}
    </div>
  );
}

/** One input. What the user enters shows until the kernel has taken it, or refused it. */
function Input({ store, name, branch }: { store: Store; name: string; branch?: string }) {
  const control = store.control(name).value;
  const id = useUnique();
  const [draft, setDraft] = useState<string | null>(null);
  const [error, setError] = useState("");
  const entry = useRef({ turn: 0, typing: false, sending: false, gone: false }).current;
  useLayoutEffect(() => () => Object.assign(entry, { gone: true }), []);

  function revert() {
    entry.typing = false;
    setDraft(null);
    setError("");
  }
  // A refusal is about the value that it left in place, so it lapses with that value.
  useLayoutEffect(() => {
    if (!entry.typing && !entry.sending) revert();
  }, [control?.text, branch]);
  if (!control) return null;

  async function send(text: string, gesture: string | null) {
    const turn = ++entry.turn;
    Object.assign(entry, { typing: false, sending: true });
    setDraft(text);
    const refusal = await store.connection.edit(name, text, gesture).then(
      () => "",
      (reason: Error) => reason.message,
    );
    if (turn !== entry.turn) return;
    entry.sending = false;
    setError(refusal);
    // Leaving a box sends it, and a click on another tab takes the box away.
    if (refusal && entry.gone) store.alert.value = refusal;
    // Refused typing stays, to be corrected. Anything else goes back to the model's value.
    const wasTyped = gesture === null && control?.kind !== "bool" && control?.kind !== "choice";
    if (!entry.typing && !(refusal && wasTyped)) setDraft(null);
  }

  const text = draft ?? control.text;
  const disabled = !store.editable.value;
  const hover = (artifact: string | null) => () => {
    store.hovered.value = artifact;
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it serves the fields inside
    <div
      class="rfx-input"
      data-control={control.kind}
      onPointerEnter={hover(control.artifact)}
      onPointerLeave={hover(null)}
      onKeyDown={(event) => {
        if (event.key !== "Escape" || (draft === null && !error)) return;
        event.stopPropagation();
        revert();
      }}
    >
      <span class="rfx-row">
        <label for={id} title={control.hint ?? name}>
          <Name name={name} />
        </label>
        <Reset store={store} artifact={control.artifact} />
      </span>
      {control.kind === "fixed" ? (
        <button
          id={id}
          type="button"
          class="rfx-button"
          onClick={() => store.reveal(control.artifact)}
        >
          <bdi>{control.text}</bdi>
        </button>
      ) : (
        <Field
          id={id}
          control={control}
          text={text}
          disabled={disabled}
          errorId={error ? `${id}-error` : undefined}
          onDraft={(typed) => {
            entry.typing = true;
            setDraft(typed);
          }}
          onChoose={(chosen) => (entry.typing || chosen !== text) && send(chosen, null)}
          // A box changes some texts by holding them, such as their line endings. That is no edit.
          onDone={(typed) => entry.typing && send(typed, null)}
        />
      )}
      {control.bounds && (
        <Slider
          control={control}
          text={entry.typing || error ? control.text : text}
          disabled={disabled}
          send={send}
        />
      )}
      <Refusal id={`${id}-error`} error={error} />
    </div>
  );
}

function Reset({ store, artifact }: { store: Store; artifact: string }) {
  if (store.node(artifact).value?.flag !== "override" || !store.editable.value) return null;
  return <IconButton name="reset" label={`Reset ${artifact}`} act={() => store.reset(artifact)} />;
}

interface SliderProps {
  control: Control;
  text: string;
  disabled: boolean;
  send(text: string, gesture: string): void;
}

/** A whole drag, or a held key, is one gesture, which the kernel makes one undo step. */
function Slider({ control, text, disabled, send }: SliderProps) {
  const gesture = useRef({ id: unique(), keyHeld: false }).current;
  const [low, high] = control.bounds as [number, number];
  const filled = Math.min(Math.max((Number(text) - low) / (high - low), 0), 1) || 0;
  const release = () => Object.assign(gesture, { id: unique(), keyHeld: false });
  return (
    <input
      type="range"
      class="rfx-slider"
      style={{ "--rfx-filled": filled }}
      aria-label={control.name}
      min={low}
      max={high}
      step={control.step}
      value={text}
      disabled={disabled}
      onInput={(event) => send(event.currentTarget.value, gesture.id)}
      onChange={() => gesture.keyHeld || release()}
      onKeyDown={() => Object.assign(gesture, { keyHeld: true })}
      onKeyUp={release}
      onBlur={release}
    />
  );
}
