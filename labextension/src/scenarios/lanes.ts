import type { CommitId } from "../protocol";

/** A line that crosses a row. It starts or ends at the row's dot where a lane is null. */
export type Strand = [above: number | null, below: number | null];

export interface LaneRow {
  lane: number;
  strands: Strand[];
}

/** Gives each commit, newest first, a lane of the commit graph. */
export function assignLanes(commits: { id: CommitId; parents: CommitId[] }[]): LaneRow[] {
  const awaited: (CommitId | null)[] = [];
  const vacant = () => (awaited.includes(null) ? awaited.indexOf(null) : awaited.push(null) - 1);
  return commits.map(({ id, parents }) => {
    const strands = awaited.flatMap((each, at): Strand[] =>
      each === null ? [] : [[at, each === id ? null : at]],
    );
    const lane = awaited.includes(id) ? awaited.indexOf(id) : vacant();
    awaited.forEach((each, at) => {
      if (each === id) awaited[at] = null;
    });
    parents.forEach((parent, nth) => {
      const at = nth === 0 ? lane : awaited.includes(parent) ? awaited.indexOf(parent) : vacant();
      awaited[at] = parent;
      strands.push([null, at]);
    });
    return { lane, strands };
  });
}
