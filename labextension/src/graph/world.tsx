import type { Signal } from "@preact/signals";
import type { ComponentChild } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Store } from "../store";
import { Edges, LitEdges } from "./edges";
import type { Box } from "./geometry";
import type { Layout } from "./layout";
import { Looks } from "./looks";
import { FoldedGroup, Node, OpenGroup, place } from "./node";
import { append, type Item } from "./scene";

/** Past this many nodes, they are drawn in tiles, which cost nothing while out of sight. */
const CROWD = 300;
const [TILE, SPILL] = [800, 20];

/** Everything that pans and zooms. */
export function World(props: { store: Store; layout: Layout; cursor: Signal<string | null> }) {
  const { store, layout, cursor } = props;
  const looks = useMemo(() => new Looks(store, cursor), [store, cursor]);
  useEffect(() => looks.dispose, [looks]);
  const { items, groups } = layout.scene;
  const boxOf = ({ id }: { id: string }) => layout.boxes.get(id) as Box;
  const draw = (item: Item) => {
    const Kind = item.folded ? FoldedGroup : Node;
    return <Kind key={item.id} store={store} looks={looks} item={item} box={boxOf(item)} />;
  };

  const tiles = new Map<string, Item[]>();
  for (const item of items.length > CROWD ? items : []) {
    const { x, y } = boxOf(item);
    append(tiles, `${Math.floor(x / TILE)} ${Math.floor(y / TILE)}`, item);
  }
  return (
    <>
      {groups.map((group) => (
        <OpenGroup key={group.id} store={store} group={group} box={boxOf(group)} />
      ))}
      <Edges layout={layout} />
      <LitEdges layout={layout} store={store} />
      {tiles.size === 0 && items.map(draw)}
      {[...tiles].map(([key, some], turn) => (
        <Tile key={key} turn={turn} box={around(some.map(boxOf))} draw={() => some.map(draw)} />
      ))}
    </>
  );
}

function around(boxes: Box[]): Box {
  const x = Math.min(...boxes.map((box) => box.x)) - SPILL;
  const y = Math.min(...boxes.map((box) => box.y)) - SPILL;
  const right = Math.max(...boxes.map((box) => box.x + box.width)) + SPILL;
  const bottom = Math.max(...boxes.map((box) => box.y + box.height)) + SPILL;
  return { x, y, width: right - x, height: bottom - y };
}

/** Fills at once when in sight, and otherwise in its turn, so that the first view comes quickly. */
function Tile({ box, turn, draw }: { box: Box; turn: number; draw(): ComponentChild }) {
  const [filled, setFilled] = useState(false);
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const timer = setTimeout(() => setFilled(true), 300 + 10 * turn);
    const sight = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && setFilled(true),
    );
    sight.observe(element.current as Element);
    return () => {
      clearTimeout(timer);
      sight.disconnect();
    };
  }, []);
  return (
    <div class="rfx-tile" style={place(box)} ref={element}>
      <div style={{ left: `${-box.x}px`, top: `${-box.y}px` }}>{filled && draw()}</div>
    </div>
  );
}
