import { useRef, useState } from "preact/hooks";
import type { CommitId } from "../protocol";
import type { Store } from "../store";
import { useQuery } from "../views/query";
import { assignLanes, type LaneRow } from "./lanes";

interface Commit {
  id: CommitId;
  parents: CommitId[];
  message: string;
  /** Seconds since the epoch. */
  time: number;
  /** The branches that stand here. */
  heads: string[];
}

interface Log {
  /** Newest first. */
  commits: Commit[];
  more: boolean;
}

const PAGE = 100;
const [ROW, LANE, MOST_LANES, COLOURS] = [42, 13, 7, 5];
const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Shows a past commit. While the scrubber moves, only its latest stop waits for the kernel. */
function useTravel(store: Store): [CommitId | null, (commit: CommitId) => void] {
  const [heading, setHeading] = useState<CommitId | null>(null);
  const trip = useRef({ to: null as CommitId | null, underway: false }).current;
  async function travel(commit: CommitId) {
    trip.to = commit;
    setHeading(commit);
    if (trip.underway) return;
    trip.underway = true;
    for (let reached: CommitId | null = null; reached !== trip.to; ) {
      reached = trip.to;
      await store.act("travel", { commit: reached === store.head.peek()?.commit ? null : reached });
    }
    trip.underway = false;
    setHeading(null);
  }
  return [heading, travel];
}

export function History({ store }: { store: Store }) {
  const [count, setCount] = useState(PAGE);
  const { data, error } = useQuery<Log>(store, "history", { count });
  const [heading, travel] = useTravel(store);
  const head = store.head.value;
  if (!data || !head) return <div class="rfx-rail rfx-history rfx-error">{error}</div>;

  const shown = heading ?? head.past ?? head.commit;
  const rows = assignLanes(data.commits);
  const lanes = Math.min(Math.max(0, ...rows.map((row) => row.lane)) + 1, MOST_LANES);
  const line = lineage(data.commits, head.commit);
  const stop = line.findIndex(({ id }) => id === shown);
  return (
    <div class="rfx-rail rfx-history">
      <div class="rfx-scrubber">
        <input
          type="range"
          class="rfx-slider"
          style={{ "--rfx-filled": Math.max(stop, 0) / (line.length - 1 || 1) }}
          aria-label="Step through history"
          aria-valuetext={line[stop]?.message}
          min={0}
          max={Math.max(line.length - 1, 0)}
          value={stop}
          onInput={(event) => travel((line[event.currentTarget.valueAsNumber] as Commit).id)}
        />
        <div class="rfx-actions">
          {head.past === null ? (
            <span class="rfx-muted">Drag to see the graph as it was.</span>
          ) : (
            <>
              <button type="button" class="rfx-button" onClick={() => travel(head.commit)}>
                Back to now
              </button>
              {!store.readOnly && !store.replaced.value && (
                <button
                  type="button"
                  class="rfx-button rfx-primary"
                  onClick={() => store.act("rollback", { commit: head.past })}
                >
                  Restore this
                </button>
              )}
            </>
          )}
        </div>
      </div>
      <ol class="rfx-commits">
        {data.commits.map((commit, at) => (
          <li key={commit.id}>
            <button
              type="button"
              aria-current={commit.id === shown}
              title={commit.message}
              onClick={() => travel(commit.id)}
            >
              <Lanes row={rows[at] as LaneRow} count={lanes} />
              <span>
                <bdi class="rfx-name">{commit.message}</bdi>
                <small class="rfx-row rfx-muted">
                  {commit.heads.map((name) => (
                    <bdi key={name} class="rfx-tag">
                      {name}
                    </bdi>
                  ))}
                  {clock.format(commit.time * 1000)}
                </small>
              </span>
            </button>
          </li>
        ))}
        {data.more && (
          <li>
            <button type="button" class="rfx-link" onClick={() => setCount(count * 4)}>
              Show older
            </button>
          </li>
        )}
      </ol>
    </div>
  );
}

/** The commits that led to one, oldest first. */
function lineage(commits: Commit[], tip: CommitId): Commit[] {
  const byId = new Map<CommitId | undefined, Commit>(commits.map((each) => [each.id, each]));
  const line = [];
  for (let commit = byId.get(tip); commit; commit = byId.get(commit.parents[0])) line.push(commit);
  return line.reverse();
}

function Lanes({ row: { lane, strands }, count }: { row: LaneRow; count: number }) {
  const x = (at: number | null) => (Math.min(at ?? lane, MOST_LANES - 1) + 0.5) * LANE;
  const colour = (at: number | null) => `var(--rfx-lane-${(at ?? lane) % COLOURS})`;
  return (
    <svg width={count * LANE} height={ROW} aria-hidden="true">
      {strands.map(([above, below]) => {
        const [top, bottom] = [above === null ? ROW / 2 : 0, below === null ? ROW / 2 : ROW];
        const bend = (top + bottom) / 2;
        return (
          <path
            key={`${above} ${below}`}
            d={`M${x(above)},${top}C${x(above)},${bend} ${x(below)},${bend} ${x(below)},${bottom}`}
            style={{ stroke: colour(above ?? below) }}
          />
        );
      })}
      <circle cx={x(lane)} cy={ROW / 2} r={4} style={{ color: colour(lane) }} />
    </svg>
  );
}
