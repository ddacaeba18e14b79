import { useLayoutEffect, useState } from "preact/hooks";
import type { Store } from "../store";

const REST_MS = 80;

interface Answer<T> {
  data?: T;
  error?: string;
  /** False while the answer is still the one to earlier arguments. */
  current: boolean;
}

/**
 * Asks the kernel, and again when the model changes (or only the artifact `about`). One request is
 * out at a time, with a rest after each, so that a drag's edits come first.
 */
export function useQuery<T>(store: Store, op: string, args: object, about?: string): Answer<T> {
  const key = JSON.stringify([op, args]);
  const [answer, setAnswer] = useState<{ data?: T; error?: string; key?: string }>({});
  useLayoutEffect(() => {
    let [wanted, asking, stopped] = [false, false, false];
    async function refresh() {
      wanted = true;
      if (asking) return;
      asking = true;
      while (wanted && !stopped) {
        wanted = false;
        const next = await store.connection.send<T>(op, args).then(
          (data) => ({ data }),
          (error: Error) => ({ error: error.message }),
        );
        if (!stopped) setAnswer({ ...next, key });
        await new Promise((resolve) => setTimeout(resolve, REST_MS));
      }
      asking = false;
    }
    refresh();
    const unsubscribe = store.onChange((ids) => {
      if (about === undefined || ids === null || ids.has(about)) refresh();
    });
    return () => {
      stopped = true;
      unsubscribe();
    };
  }, [key]);
  return { ...answer, current: answer.key === key };
}
