import type { Change, GraphNode, Status, Worded } from "../protocol";
import { Icon } from "./icons";

export function StatusLabel({ status }: { status: Status }) {
  return (
    <span class="rfx-status" data-is={status}>
      <Icon name={status} />
      {status}
    </span>
  );
}

export function briefly(value: Worded): string {
  return value.last ? briefly(value.last) : (value.short ?? value.text);
}

/** The exact value, where `briefly` leaves something out. */
export function inFull({ text, short, last }: Worded): string | undefined {
  return last ? `${text}; ${last.label}: ${last.text}` : short && text;
}

/** A value. Any status but fresh is spelled out, so that an old value never passes for new. */
export function Value({ node }: { node: Worded & { status: Status } }) {
  const [text, title] = [briefly(node), inFull(node)];
  if (node.status === "fresh")
    return (
      <bdi class="rfx-value" title={title}>
        {text}
      </bdi>
    );
  return (
    <>
      <StatusLabel status={node.status} />{" "}
      <bdi class="rfx-aside" title={title}>
        {text}
      </bdi>
    </>
  );
}

export function Delta({ change }: { change: Change }) {
  return (
    <span class="rfx-delta" data-up={change.up}>
      <span>
        {change.up ? "▲" : "▼"} {change.text}
      </span>
    </span>
  );
}

export function Badge({ node }: { node: Pick<GraphNode, "version"> }) {
  return node.version === null ? null : <span class="rfx-badge">v{node.version}</span>;
}

/** A name that may wrap after each of its words. */
export function Name({ name }: { name: string }) {
  return <bdi>{name.split(/(?<=[_.])/).flatMap((word) => [word, <wbr key={word} />])}</bdi>;
}
