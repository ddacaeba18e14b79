import { useState } from "preact/hooks";
import type { GraphNode, Group, Status } from "../protocol";
import { Sparkline } from "../series/sparkline";
import type { Store } from "../store";
import { Icon } from "../views/icons";
import { useQuery } from "../views/query";
import { Badge, briefly, Delta, inFull, StatusLabel, Value } from "../views/value";
import type { Backlog } from "./backlog";
import type { Box } from "./geometry";
import type { Looks } from "./looks";
import type { Item } from "./scene";

/** About the width of a character of a value, and of its change, in pixels. */
const [CHARACTER, SMALL_CHARACTER] = [9, 7.5];
const ARTIFACTS = ["input", "formula", "artifact", "memory"];

interface Props {
  store: Store;
  looks: Looks;
  item: Item;
  box: Box;
}

export function place({ x, y, width, height }: Box): string {
  return `left:${x}px;top:${y}px;width:${width}px;height:${height}px`;
}

/** A node that is out of sight has a `backlog`. */
export function Node({ store, looks, item, box, backlog }: Props & { backlog?: Backlog }) {
  const { id } = item;
  const node = backlog ? backlog.node(id) : store.node(id).value;
  if (!node) return null;
  const lit = looks.lit.at(id).value;
  const mark = looks.marks.at(id).value;
  const tag = mark ?? node.flag;
  const change = lit && node.change ? (node.change.text.length + 2) * SMALL_CHARACTER : 0;
  return (
    <div
      class="rfx-node"
      style={place(box)}
      data-id={id}
      data-artifact={ARTIFACTS.includes(node.kind) ? id : undefined}
      data-version={node.version ?? ""}
      data-status={node.status}
      data-kind={node.kind}
      data-lit={lit}
      data-mark={mark}
      data-pointed={looks.pointed.at(id).value}
      data-spotlit={looks.spotlit.at(id).value}
    >
      <button
        type="button"
        class="rfx-card"
        tabIndex={looks.cursor.at(id).value ? 0 : -1}
        aria-pressed={looks.selected.at(id).value ?? false}
        data-tight={briefly(node).length * CHARACTER + change > box.width - 20 ? "" : undefined}
        title={`${node.label}\n${inFull(node) ?? node.text}`}
        data-series={item.charted || undefined}
        onClick={() => {
          if (!store.onPick?.(id)) store.selected.value = id;
        }}
      >
        <span class="rfx-row">
          {node.kind !== "formula" && <Icon name={node.kind} />}
          <bdi class="rfx-name">{node.label}</bdi> <Badge node={node} />
        </span>{" "}
        <span class="rfx-row">
          <Value node={node} /> {lit && node.change && <Delta change={node.change} />}
        </span>
        {item.charted && node.spark && (
          <span class="rfx-card-series">
            <Sparkline spark={node.spark} withFaint={!!lit} />{" "}
            <bdi class="rfx-aside">{node.last?.label}</bdi>
          </span>
        )}
      </button>
      {tag && <bdi class="rfx-tag">{tag}</bdi>}
      {item.noted && <Footer store={store} node={node} expanded={!!item.rows} />}
      {item.rows && <MapItems store={store} id={id} />}
    </div>
  );
}

function Footer({ store, node, expanded }: { store: Store; node: GraphNode; expanded: boolean }) {
  if (node.items === undefined) {
    return (
      <div class="rfx-note" title={node.note}>
        <bdi>{node.note}</bdi>
      </div>
    );
  }
  return (
    <button
      type="button"
      class="rfx-note"
      aria-expanded={expanded}
      onClick={() => store.setOpen(node.id, !expanded)}
    >
      <Icon name={expanded ? "down" : "right"} />
      {node.items.toLocaleString("en")} {node.items === 1 ? "item" : "items"}
      {node.note && <bdi> · {node.note}</bdi>}
    </button>
  );
}

interface MapItem extends Pick<GraphNode, "id" | "label" | "status" | "text"> {
  /** Whether the map's last run had to compute it. */
  ran: boolean;
}

const PAGE = 50;

function MapItems({ store, id }: { store: Store; id: string }) {
  const [count, setCount] = useState(PAGE);
  const { data, error } = useQuery<MapItem[]>(store, "items", { name: id, count }, id);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <ul class="rfx-items" tabIndex={0} aria-label="Items">
      {error && <li class="rfx-error">{error}</li>}
      {data?.map((item) => (
        <li key={item.id} data-item={item.label} data-status={item.status} title={item.text}>
          <bdi class="rfx-name">{item.label}</bdi> <Value node={item} />{" "}
          {item.ran && <span class="rfx-badge">ran</span>}
        </li>
      ))}
      {data?.length === count && count < (store.node(id).value?.items ?? 0) && (
        <li>
          <button type="button" class="rfx-link" onClick={() => setCount(count * 4)}>
            Show more
          </button>
        </li>
      )}
    </ul>
  );
}

const WORST_FIRST: Status[] = ["failed", "blocked", "running", "waiting", "stale"];
const GROUP_WORDS = { submodel: "sub-model", loop: "loop" };

/** A closed group. It shows the worst status inside, so that folding hides no failure. */
export function FoldedGroup({ store, looks, item, box }: Props) {
  const { group, members } = item.folded as NonNullable<Item["folded"]>;
  const statuses = new Set(members.map((id) => store.node(id).value?.status));
  const status = WORST_FIRST.find((each) => statuses.has(each)) ?? "fresh";
  return (
    <div
      class="rfx-node"
      style={place(box)}
      data-id={group.id}
      data-kind="group"
      data-pointed={members.some((id) => looks.pointed.at(id).value) || undefined}
      data-status={status}
      data-lit={members.some((id) => looks.lit.at(id).value) ? "ran" : undefined}
    >
      <button
        type="button"
        class="rfx-card"
        aria-expanded={false}
        onClick={() => store.setOpen(group.id, true)}
      >
        <span class="rfx-row">
          <Icon name="right" />
          <bdi class="rfx-name">{group.label}</bdi>
        </span>{" "}
        <span class="rfx-row rfx-muted">
          {status === "fresh" ? GROUP_WORDS[group.kind] : <StatusLabel status={status} />} ·{" "}
          {members.length} nodes
        </span>
      </button>
    </div>
  );
}

export function OpenGroup({ store, group, box }: { store: Store; group: Group; box: Box }) {
  return (
    <div class="rfx-group" style={place(box)} data-group={group.kind}>
      <button type="button" aria-expanded={true} onClick={() => store.setOpen(group.id, false)}>
        <Icon name="down" />
        <bdi class="rfx-name">{group.label}</bdi>{" "}
        <span class="rfx-muted">{GROUP_WORDS[group.kind]}</span>
      </button>
    </div>
  );
}
