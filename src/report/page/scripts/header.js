// The bar at the top: which play this is, and how it ended.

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
    play.dropped.length > 0 && "data dropped",
  );
  return el(
    "header",
    "top",
    el("span", { class: "outcome", "data-outcome": about.outcome }, about.outcome),
    el("h1", "clip", about.session),
    clipped("muted grow", summary),
    absent && button({ class: "chip warn", title: "What this report lacks" }, actions.details, absent),
    el("span", "brand", "playsync"),
    iconButton("◐", "Switch between light and dark", actions.theme),
    iconButton("?", "Keys and symbols", actions.help),
  );
}
