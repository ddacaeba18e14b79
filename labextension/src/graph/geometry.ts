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

/** The middle of a single curve. */
export function middle(points: Point[]): Point {
  const along = (axis: 0 | 1) =>
    [1, 3, 3, 1].reduce((sum, weight, at) => sum + (weight * (points[at]?.[axis] ?? 0)) / 8, 0);
  return [along(0), along(1)];
}

/** A back edge: it leaves one box at the bottom, and enters the other from below. */
export function underneath(from: Box, to: Box): Point[] {
  const [x1, y1] = [from.x + from.width * 0.8, from.y + from.height];
  const [x2, y2] = [to.x + to.width * 0.2, to.y + to.height];
  const low = Math.max(y1, y2) + DIP;
  return [
    [x1, y1],
    [x1, low],
    [x2, low],
    [x2, y2],
  ];
}

/** Turns Bézier control points into a line, which stops short for its arrowhead. */
export function trace(points: Point[], heading?: Point): { line: string; arrow: string } {
  const [[fromX, fromY], [x, y]] = points.slice(-2) as [Point, Point];
  const [across, down] = heading ?? [x - fromX, y - fromY];
  const angle = Math.atan2(down, across);
  const [dx, dy] = [Math.cos(angle) * ARROW, Math.sin(angle) * ARROW];
  const [baseX, baseY] = [x - dx, y - dy];
  return {
    line: `M${points[0]}C${points.slice(1, -1).join(" ")} ${baseX},${baseY}`,
    arrow: `M${x},${y}L${baseX - dy / 2},${baseY + dx / 2} ${baseX + dy / 2},${baseY - dx / 2}Z`,
  };
}
