// Finds the numbers that can be plotted.

/** A value with more parts than this is shown, but not plotted. */
const PLOTTED_PARTS = 8;
const METRIC_TITLES = new Map([
  ["fps", "Frames a second"],
  ["memory_mb", "Memory, MB"],
  ["cpu", "CPU, % of a core"],
  ["bytes_per_s", "Traffic, bytes a second"],
  ["packets_per_s", "Packets a second"],
  ["lost_per_s", "Packets lost a second"],
  ["link_ms", "Round trip to its machine, ms"],
  ["link_missed", "Heartbeats of its machine lost or late, %"],
]);

/**
 * Watched numbers, and then the measurements, each with the games that have it.
 * @param {Play} play
 */
function allSeries(play) {
  /** @type {Map<string, Series[]>} */
  const byTitle = new Map();
  /**
   * @param {Lane} lane
   * @param {string} title
   * @param {Track | undefined} track
   */
  const add = (lane, title, track) => {
    if (!track?.t) return;
    for (const [path, v] of numbersOf(track)) {
      byTitle.set(title + path, [...(byTitle.get(title + path) ?? []), { lane, t: track.t, v }]);
    }
  };
  for (const lane of play.lanes) {
    for (const [key, track] of Object.entries(lane.game.values ?? {})) add(lane, key, track);
  }
  for (const [key, title] of METRIC_TITLES) {
    for (const lane of play.lanes) add(lane, title, lane.game.metrics?.[key]);
  }
  return byTitle;
}

/**
 * A track's numbers, by their JSON pointers.
 * @param {Track} track
 */
function numbersOf(track) {
  /** @type {Map<string, number[]>} */
  const columns = new Map();
  for (const [index, value] of track.v.entries()) {
    const parts = leaves(value);
    if (parts.size > PLOTTED_PARTS) continue;
    for (const [path, part] of parts) {
      if (typeof part !== "number") continue;
      if (!columns.has(path) && columns.size < PLOTTED_PARTS) columns.set(path, Array(track.v.length).fill(Number.NaN));
      const column = columns.get(path);
      if (column) column[index] = part;
    }
  }
  return columns;
}
