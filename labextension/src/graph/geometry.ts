/** Boxes, and the curves between them. */

export type Point = [x: number, y: number];

export interface Size {
  width: number;
  height: number;
}

export interface Box extends Size {
  x: number;
  y: number;
}

const ARROW = 7;
const DIP = 30;

export function between(box: Box, from: Box, to: Box): boolean {
  const [y1, y2] = [from.y + from.height / 2, to.y + to.height / 2];
  const across = box.x < to.x - ARROW && box.x + box.width > from.x + from.width + ARROW;
  return across && box.y < Math.max(y1, y2) && box.y + box.height > Math.min(y1, y2);
}

export function curve(from: Box, to: Box): Point[] {
  const [x1, y1] = [from.x + from.width, from.y + from.height / 2];
  const [x2, y2] = [to.x, to.y + to.height / 2];
  const bend = (x1 + x2 - ARROW) / 2;
  return [
    [x1, y1],
    [bend, y1],
    [bend, y2],
    [x2, y2],
  ];
}

export function middle(points: Point[]): Point {
  const [[x1, y1], [x2, y2]] = [points[0], points.at(-1)] as [Point, Point];
  return [(x1 + x2) / 2, (y1 + y2) / 2];
}

/** Turns Bézier control points into a line, which stops short for its arrowhead. */
export function trace(points: Point[], level: boolean): { line: string; arrow: string } {
  const [[fromX, fromY], [x, y]] = points.slice(-2) as [Point, Point];
  const angle = level ? 0 : Math.atan2(y - fromY, x - fromX);
  const [dx, dy] = [Math.cos(angle) * ARROW, Math.sin(angle) * ARROW];
  const [baseX, baseY] = [x - dx, y - dy];
  return {
    line: `M${points[0]}C${points.slice(1, -1).join(" ")} ${baseX},${baseY}`,
    arrow: `M${x},${y}L${baseX - dy / 2},${baseY + dx / 2} ${baseX + dy / 2},${baseY - dx / 2}Z`,
  };
}

/** A back edge: it leaves one box at the bottom, and enters the other from below. */
export function underneath(from: Box, to: Box): { line: string; arrow: string; labelAt: Point } {
  const [x1, y1] = [from.x + from.width * 0.8, from.y + from.height];
  const [x2, y2] = [to.x + to.width * 0.2, to.y + to.height];
  const low = Math.max(y1, y2) + DIP;
  const points: Point[] = [
    [x1, y1],
    [x1, low],
    [x2, low],
    [x2, y2],
  ];
  return { ...trace(points, false), labelAt: [(x1 + x2) / 2, (y1 + y2 + 6 * low) / 8] };
}
