// Puts the page together. The scripts share one scope, and nothing runs until all of them and the data are there.

addEventListener("DOMContentLoaded", () => {
  const data = document.getElementById("report");
  try {
    showReport(parseReport(data?.textContent ?? ""));
  } catch (error) {
    fill(document.body, el("p", "empty", `This report cannot be shown. Was the file cut short? ${error}`));
    throw error;
  }
});

/**
 * Keeps the digits of a whole number that a double would round, as text: two 64-bit hashes must not look the same.
 * @param {string} json
 * @returns {ReportData}
 */
function parseReport(json) {
  if (!/[[:,]-?\d{16,}[,\]}]/.test(json)) return JSON.parse(json);
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const exact = (_key, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "")
      ? context?.source
      : value;
  return JSON.parse(json, exact);
}

/** @param {ReportData} report */
function showReport(report) {
  const play = new Play(report);
  const cursor = new Cursor(play.duration, opening(play));
  const switchTheme = followTheme(() => cursor.notify());
  /** @type {Tab[]} */
  const all = [
    { title: "Games", build: () => gamesPanel(play, cursor) },
    { title: "Logs", count: play.logs.length, build: () => logsPanel(play, cursor) },
    { title: "Events", count: play.events.length, build: () => eventsPanel(play, cursor) },
    { title: "Plots", build: () => plotsPanel(play, cursor) },
    { title: "Scenario", build: () => scenarioPanel(play) },
    { title: "Details", build: () => detailsPanel(play) },
  ];
  const details = all.length - 1;
  if (play.desyncs.length > 0) {
    all.push({ title: "Desyncs", count: play.desyncs.length, build: () => desyncPanel(play, cursor) });
  }
  const tabs = new Tabs(all, cursor);
  const help = bindKeys(play, cursor, tabs, switchTheme);

  document.title = dotted(report.play.session, report.play.outcome, "playsync");
  fill(
    document.body,
    headerView(play, { theme: switchTheme, help, details: () => tabs.focus(details) }),
    el(
      "main",
      "",
      findingView(play, cursor, () => tabs.focus(details + 1)),
      timelineView(play, cursor),
      el("div", "bar", tabs.bar, transportView(play, cursor)),
      tabs.body,
    ),
  );
  if (play.findings.length > 0) cursor.select(play.findings[0]);
  else cursor.notify();
  tabs.show(0);
}
