/** Outlines on a 16 by 16 grid. */
const PATHS = {
  input:
    "M2 5h5m4 0h3M2 11h2m4 0h6M7 5a2 2 0 1 0 4 0a2 2 0 1 0-4 0M4 11a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
  formula: "M11 2.5C8 2 7.5 4 7.5 6v4c0 2-.5 4-3.5 3.5M5 6.5h5.5",
  agent: "M8 1.5l1.7 4.8L14.5 8l-4.8 1.7L8 14.5l-1.7-4.8L1.5 8l4.8-1.7z",
  artifact: "M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5",
  collection: "M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3",
  memory: "M3 4c0-2.6 10-2.6 10 0v8c0 2.6-10 2.6-10 0zM3 4c0 2.6 10 2.6 10 0M3 8c0 2.6 10 2.6 10 0",
  tool: "M6 2v3m4-3v3M4 5h8v3a4 4 0 0 1-8 0zM8 12v2.5",
  loop: "M13.5 2.5V6H10M13.1 6A5.5 5.5 0 1 0 13.3 9.5",
  fresh: "M3 8.5l3.2 3.2L13 5",
  stale: "M2 8a6 6 0 1 0 12 0a6 6 0 1 0-12 0M8 4.5V8l2.5 1.5",
  running: "M14 8a6 6 0 1 1-6-6",
  waiting: "M4 2h8M4 14h8M5 2c0 6 6 6 6 12M11 2c0 6-6 6-6 12",
  skipped: "M3.5 3.5L10 8l-6.5 4.5zM12.5 3.5v9",
  failed: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.6v.1",
  blocked: "M2 8a6 6 0 1 0 12 0a6 6 0 1 0-12 0M3.8 3.8l8.4 8.4",
  branch: "M4.5 2v12M11.5 6.5c0 4-7 2-7 6M9.5 4.5a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
  merge: "M4.5 2v12M4.5 4c0 4 2 5.5 5 5.5M9.5 9.5a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
  undo: "M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7",
  redo: "M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3",
  reset: "M2.5 2.5V6H6M2.9 6A5.5 5.5 0 1 1 2.7 9.5",
  rename: "M2.5 13.5l.8-3.3 7.7-7.7 2.5 2.5-7.7 7.7z",
  delete: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
  search: "M2.5 7a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0M10.3 10.3L14 14",
  question: "M2 2.5h12v9H8L5 14v-2.5H2zM5 5.7h6M5 8.3h4",
  download: "M8 2v8.5M4.5 7L8 10.5 11.5 7M3 13.5h10",
  vary: "M8 2v12M2.5 4.5h11M4.5 8h7M6 11.5h4",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  close: "M4 4l8 8M12 4l-8 8",
  right: "M6 4l4 4-4 4",
  down: "M4 6l4 4 4-4",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="rfx-icon" data-icon={name} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface ButtonProps {
  name: IconName;
  label: string;
  act(): void;
  disabled?: boolean;
}

/** It stays focusable when disabled, or undoing the last step would drop the keyboard's place. */
export function IconButton({ name, label, act, disabled = false }: ButtonProps) {
  return (
    <button
      type="button"
      class="rfx-icon-button"
      title={label}
      aria-disabled={disabled}
      onClick={() => disabled || act()}
    >
      <Icon name={name} />
      <span class="rfx-unseen">{label}</span>
    </button>
  );
}
