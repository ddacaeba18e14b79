import type { ComponentChildren } from "preact";
import type { Analysis } from "./model";

export function Line(props: { label: string; unit?: string; children: ComponentChildren }) {
  return (
    <div class="rfx-ask-line">
      <span aria-hidden="true">{props.label}</span>
      {props.children}
      {props.unit && <bdi class="rfx-muted">{props.unit}</bdi>}
    </div>
  );
}

export function Select(props: {
  label: string;
  value: string;
  options: string[];
  choose(option: string): void;
}) {
  return (
    <select
      class="rfx-field"
      aria-label={props.label}
      value={props.value}
      onChange={(event) => props.choose(event.currentTarget.value)}
    >
      {props.options.map((option) => (
        <option key={option} value={option}>
          {option}
        </option>
      ))}
    </select>
  );
}

interface BoxProps {
  analysis: Analysis;
  id: string;
  label: string;
  usual?: string;
  placeholder?: string;
  disabled?: boolean;
}

export function Box({ analysis, id, label, usual = "", ...rest }: BoxProps) {
  return (
    <input
      {...rest}
      class="rfx-field"
      type="text"
      autocomplete="off"
      aria-label={label}
      value={analysis.get(id, usual)}
      onInput={(event) => analysis.set(id, event.currentTarget.value)}
    />
  );
}
