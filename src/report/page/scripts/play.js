// The report's data, sorted by game, and what held at a given moment.

const STATES_IN_PLAY = ["entering", "starting", "held", "playing", "running", "paused", "frozen", "exiting"];
const STATES_AFTER_PLAY = ["editing", "stopped", "crashed"];
/** A game that begins to start later than this has joined a play that was under way. */
const LATE_JOIN_MS = 3000;

class Play {
  /** @param {ReportData} report */
  constructor(report) {
    this.report = report;
    this.events = report.events ?? [];
    this.logs = report.logs ?? [];
    this.desyncs = report.desyncs ?? [];
    /** @type {Finding[]} */
    this.findings = (report.findings ?? []).map((finding) => ({
      ...finding,
      game: oddGame(this.desyncs[finding.desync ?? -1]) ?? finding.game,
    }));
    // A gap that lasts until the end includes the last moment.
    this.gaps = (report.gaps ?? []).map((gap) => ({ ...gap, open: gap.to >= report.play.duration_ms }));
    this.dropped = report.dropped ?? [];
    this.steps = this.events.filter((event) => event.event === "step");
    /** @type {Lane[]} */
    this.lanes = (report.games ?? []).map((game, index) => ({
      index,
      game,
      states: [],
      networks: [],
      deeds: [],
      logs: [],
      gaps: this.gaps.filter((gap) => (gap.game ?? index) === index),
    }));
    // Games take some time to end after the stop.
    const lastTimes = [
      this.events.at(-1)?.t,
      this.logs.at(-1)?.[0],
      ...this.findings.map((finding) => finding.t),
      ...this.lanes.map((lane) => lane.game.pictures?.at(-1)?.t),
    ];
    this.duration = Math.max(1, report.play.duration_ms, ...lastTimes.map((t) => t ?? 0));

    for (const row of this.logs) this.lane(row[1])?.logs.push(row);
    /** @type {Map<string, Deed>[]} */
    const held = this.lanes.map(() => new Map());
    for (const event of this.events) {
      const lane = this.lane(event.game);
      if (!lane) continue;
      if (event.event === "state") lane.states.push(event);
      if (event.event === "network") lane.networks.push(event);
      followInput(lane, held[lane.index], event, this.duration);
    }
  }

  /**
   * @param {number | null | undefined} index
   * @returns {Lane | undefined}
   */
  lane(index) {
    return this.lanes[index ?? -1];
  }
}

/**
 * Where the timeline opens: at 0, or just before the games ran if they took much of the play to start.
 * @param {Play} play
 */
function opening(play) {
  const starters = play.lanes.filter((lane) =>
    lane.states.some((event) => isStarting(event) && event.t < LATE_JOIN_MS),
  );
  const running = starters.map((lane) => lane.states.find((event) => event.state === "playing")?.t ?? 0);
  const firsts = [Math.max(0, ...running), ...play.lanes.map((lane) => lane.deeds[0]?.t), play.findings[0]?.t];
  const start = Math.min(...firsts.map((t) => t ?? play.duration));
  const from = start - Math.max(NARROWEST_SPAN_MS, (play.duration - start) / 20);
  return from > play.duration / 4 ? from : 0;
}

/** @param {PlayEvent} event */
function isStarting(event) {
  return event.state === "starting" || event.state === "entering";
}

/**
 * Makes one deed of a hold and its release.
 * @param {Lane} lane
 * @param {Map<string, Deed>} held
 * @param {PlayEvent} event
 * @param {number} duration
 */
function followInput(lane, held, event, duration) {
  const act = event.act;
  const key = act?.input && `${act.input.kind}:${act.input.name}`;
  const releasesAll = act ? act.do === "release" && !key : STATES_AFTER_PLAY.includes(event.state ?? "");
  for (const [heldKey, deed] of held) {
    if (releasesAll || heldKey === key) {
      // What a game held when it ended was still held at that moment.
      deed.end = act ? event.t : event.t + 1;
      held.delete(heldKey);
    }
  }
  if (!act || act.do === "release" || act.do === "point") return;
  /** @type {Deed} */
  const deed = { t: event.t, end: event.end, game: lane.index, act, by: event.by, secret: event.secret };
  if (act.do === "hold" && key) {
    deed.end = duration + 1;
    held.set(key, deed);
  }
  lane.deeds.push(deed);
}

/**
 * How many of a sorted list's items are at or before `t`.
 * @template Item
 * @param {Item[]} items
 * @param {number} t
 * @param {(item: Item) => number} timeOf
 */
function countUntil(items, t, timeOf) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timeOf(items[middle]) <= t) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * The last `count` items at or before `t`.
 * @template {{t: number}} Item
 * @param {Item[]} items
 * @param {number} t
 */
function lastUntil(items, t, count = 1) {
  const end = countUntil(items, t, (item) => item.t);
  return items.slice(Math.max(0, end - count), end);
}

/**
 * @param {Track | undefined} track
 * @param {number} t
 */
function valueAt(track, t) {
  return track?.v?.[countUntil(track.t ?? [], t, Number) - 1];
}

/**
 * @param {Lane} lane
 * @param {number} t
 */
function gapAt(lane, t) {
  return lane.gaps.find((gap) => gap.from < t && (t < gap.to || gap.open));
}

/**
 * When a game ended.
 * @param {Lane} lane
 * @param {number} duration The play's.
 */
function endOf(lane, duration) {
  const last = lane.states.at(-1);
  return last && STATES_AFTER_PLAY.includes(last.state ?? "") ? last.t : duration;
}

/**
 * The values inside a value, by JSON pointer.
 * @param {unknown} value
 * @param {Map<string, unknown>} found
 */
function leaves(value, path = "", found = new Map()) {
  const parts = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (parts.length === 0) found.set(path, value);
  for (const [key, part] of parts) leaves(part, `${path}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`, found);
  return found;
}
