import type { Box, Point } from "./geometry";
import type { Layout } from "./layout";

const DIRECTIONS: Record<string, Point> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** The node that an arrow key leads to: the nearest that way, and best straight ahead. */
export function neighbour({ scene, boxes }: Layout, from: string, key: string): string | null {
  const [direction, start] = [DIRECTIONS[key], boxes.get(from)];
  if (!direction || !start) return null;
  const [dx, dy] = direction;
  let best = { id: from, cost: Infinity };
  for (const { id } of scene.items) {
    const box = boxes.get(id) as Box;
    const x = box.x + box.width / 2 - start.x - start.width / 2;
    const y = box.y + box.height / 2 - start.y - start.height / 2;
    const ahead = x * dx + y * dy;
    const cost = ahead + (dx ? 1 : 8) * Math.abs(x * dy + y * dx);
    if (ahead > 4 && cost < best.cost) best = { id, cost };
  }
  return best.id;
}
