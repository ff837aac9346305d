// The bar at the top: which play this is, and how it ended.

/** A link is poor past this share of missed heartbeats, in percent, or this round trip. */
const POOR_MISSED = 10;
const POOR_ROUND_TRIP_MS = 50;

/**
 * @param {Play} play
 * @param {Record<"theme" | "help" | "details", () => void>} actions
 */
function headerView(play, actions) {
  const about = play.report.play;
  const machines = new Set(play.lanes.map((lane) => lane.game.node ?? about.node));
  const started = new Date(about.started_ms).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const summary = dotted(
    about.number !== undefined && `play ${about.number}`,
    counted(play.lanes.length, "game") + (machines.size > 1 ? ` on ${machines.size} machines` : ""),
    lapse(about.duration_ms),
    started,
    about.command,
  );
  const absent = dotted(
    play.gaps.length > 0 && counted(play.gaps.length, "gap"),
    play.lanes.some((lane) => lane.game.withheld || lane.game.withheld_recording) && "data withheld",
    play.lanes.some((lane) => lane.game.left_to) && "data not gathered",
    play.dropped.length > 0 && "data dropped",
  );
  const poor = play.lanes.map(poorLink).find(Boolean);
  return el(
    "header",
    "top",
    el("span", { class: "outcome", "data-outcome": about.outcome }, about.outcome),
    el("h1", "clip", about.session),
    clipped("muted grow", summary),
    poor && el("span", { class: "chip warn clip", title: `${poor}. Plots has the course of it.` }, poor),
    absent && button({ class: "chip warn", title: "What this report lacks" }, actions.details, absent),
    el("span", "brand", "playsync"),
    iconButton("◐", "Switch between light and dark", actions.theme),
    iconButton("?", "Keys and symbols", actions.help),
  );
}

/**
 * What was wrong with the real network between the recording machine and a game's, at its worst.
 * @param {Lane} lane
 */
function poorLink(lane) {
  /** @param {string} key */
  const worst = (key) => (lane.game.metrics?.[key]?.v ?? []).map(Number).reduce((a, b) => Math.max(a, b), 0);
  const missed = worst("link_missed");
  const roundTrip = worst("link_ms");
  const faults = [
    missed > POOR_MISSED && `${missed}% of heartbeats lost or late`,
    roundTrip > POOR_ROUND_TRIP_MS && `${roundTrip} ms round trip`,
  ].filter(Boolean);
  return faults.length > 0 && `poor network to ${lane.game.node}: up to ${faults.join(", ")}`;
}
