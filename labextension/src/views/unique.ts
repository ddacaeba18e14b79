import { useMemo } from "preact/hooks";

/** An id that no other panel has. Preact's `useId` starts afresh in each root. */
export function unique(): string {
  return `rfx-${Math.random().toString(36).slice(2)}`;
}

export function useUnique(): string {
  return useMemo(unique, []);
}
