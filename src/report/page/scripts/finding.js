// The finding that is selected: who broke, where, and what had just been done.

const DEEDS_SHOWN = 6;
const STEPS_SHOWN = 6;
const LAST_LINES_SHOWN = 8;

/**
 * @param {Play} play
 * @param {Cursor} cursor
 * @param {() => void} showTicks
 */
function findingView(play, cursor, showTicks) {
  const element = el("section", { class: "finding card", "aria-label": "Finding" });
  if (play.findings.length === 0) {
    const outcome = play.report.play.outcome;
    const reach = outcome === "passed" ? "in this play" : "in the part of this play that was recorded";
    element.className = "no-finding card";
    fill(element, el("strong", "", "No findings"), el("span", "muted", `Nothing was found wrong ${reach}.`));
    return element;
  }

  const options = play.findings.map((finding, index) => {
    const text = dotted(`${index + 1} of ${play.findings.length}`, finding.kind, finding.name, finding.message);
    return el("option", "", text.slice(0, 120));
  });
  const chooser = el("select", { "aria-label": "Findings" }, ...options);
  chooser.addEventListener("change", () => cursor.select(play.findings[chooser.selectedIndex]));
  const previous = iconButton("‹", "Previous finding", () => stepFinding(play, cursor, -1));
  const next = iconButton("›", "Next finding", () => stepFinding(play, cursor, 1));
  const what = el("div", { class: "what", "aria-live": "polite" });
  const where = el("div", { class: "where", tabindex: 0 });
  const before = el("div", "before");
  const switcher = options.length > 1 && el("div", "row", previous, next, chooser);
  fill(element, el("div", "summary", what, switcher), where, before);

  /** @type {Finding | undefined} */
  let shown;
  cursor.listen(() => {
    const finding = cursor.finding;
    if (!finding || finding === shown) return;
    shown = finding;
    chooser.selectedIndex = play.findings.indexOf(finding);
    element.classList.toggle("note", !finding.fails);
    fill(what, ...findingSummary(play, cursor, finding));
    fill(where, ...findingPlace(play, finding, showTicks));
    where.hidden = !where.hasChildNodes();
    fill(before, ...findingDeeds(play, cursor, finding));
  });
  return element;
}

/**
 * @param {Play} play
 * @param {Cursor} cursor
 * @param {number} by
 */
function stepFinding(play, cursor, by) {
  if (!cursor.finding) return;
  const count = play.findings.length;
  cursor.select(play.findings[(play.findings.indexOf(cursor.finding) + by + count) % count]);
}

/**
 * @param {Play} play
 * @param {Cursor} cursor
 * @param {Finding} finding
 * @returns {Child[]}
 */
function findingSummary(play, cursor, finding) {
  const lane = play.lane(finding.game);
  const t = finding.t ?? play.duration;
  const network = lane && networkText(lastUntil(lane.networks, t)[0]);
  const differs = lane?.game.differs ?? [];
  const when = dotted(
    finding.t === undefined ? "at the end" : clock(t),
    finding.frame !== undefined && `frame ${finding.frame}`,
    (finding.count ?? 1) > 1 && `${finding.count} times`,
  );
  const sides = camps(play.desyncs[finding.desync ?? -1]?.values ?? []).map((side) => campLabel(play, side));
  const nobody =
    sides.length === 2 ? [sides[0], "≠", sides[1]] : [clipped("", finding.name ?? play.report.play.session)];
  const who = lane ? [gameLabel(lane)] : nobody;
  return [
    el(
      "h2",
      "row",
      ...who,
      lane?.game.node && clipped("machine", `on ${lane.game.node}`),
      clipped("kind", finding.kind.replaceAll("-", " ") + (finding.fails ? "" : " (note)")),
    ),
    el("p", { class: "message", tabindex: 0 }, finding.message),
    el(
      "div",
      "row wrap",
      button({ class: "chip", title: "Go to this moment" }, () => cursor.select(finding), when),
      network && clipped("chip warn", `network: ${network}`),
      differs.length > 0 && clipped("chip warn", `differs: ${differs.join(", ")}`),
      lane?.game.withheld && clipped("chip warn", `withheld until: ${lane.game.withheld}`),
    ),
  ];
}

/**
 * @param {Play} play
 * @param {Finding} finding
 * @param {() => void} showTicks
 * @returns {Child[]}
 */
function findingPlace(play, finding, showTicks) {
  const desync = play.desyncs[finding.desync ?? -1];
  if (desync) {
    const heading = el(
      "h3",
      "row",
      el("span", "grow", `States at tick ${desync.tick}`),
      button("chip", showTicks, "Ticks before"),
    );
    return [heading, statesTable(play, desync)];
  }
  const callers = finding.stack ?? [];
  if (!finding.file && callers.length === 0) {
    const lane = play.lane(finding.game);
    const lines = lane ? logLines(lane, finding.t ?? play.duration, LAST_LINES_SHOWN) : [];
    return lines.length > 0 ? [el("h3", "", "Its last log lines"), el("div", "lines", ...lines)] : [];
  }
  const lines = sourceLines(play, finding).map((line) =>
    el("div", line.number === finding.line ? "culprit" : "", el("i", "", `${line.number}`), clipped("", line.text)),
  );
  return [
    el("h3", "", "Where ", el("span", "place", place(finding))),
    lines.length > 0 && el("div", "source", ...lines),
    el("ol", { class: "callers", "aria-label": "Callers" }, ...callers.map((caller) => el("li", "", caller))),
  ];
}

/**
 * The lines around a finding. For a scenario they are the steps that ran.
 * @param {Play} play
 * @param {Finding} finding
 */
function sourceLines(play, finding) {
  const source = finding.source;
  if (!source) {
    const steps = play.steps.filter((step) => step.file === finding.file && (step.line ?? 0) <= (finding.line ?? 0));
    return steps.slice(-STEPS_SHOWN).map((step) => ({ number: step.line, text: step.text ?? "" }));
  }
  // The callers need the room more than the lines that are further off.
  const reach = (finding.stack ?? []).length > 2 ? 1 : 2;
  return source.lines
    .map((text, index) => ({ number: source.first_line + index, text }))
    .filter((line) => Math.abs(line.number - (finding.line ?? source.first_line)) <= reach);
}

/**
 * The game's own last deeds, and the others' in the room that is left: a server breaks on what its players do.
 * @param {Play} play
 * @param {Cursor} cursor
 * @param {Finding} finding
 * @returns {Child[]}
 */
function findingDeeds(play, cursor, finding) {
  const t = finding.t ?? play.duration;
  const lane = play.lane(finding.game);
  const others = play.lanes
    .filter((other) => other !== lane)
    .flatMap((other) => lastUntil(other.deeds, t, DEEDS_SHOWN))
    .sort((one, other) => other.t - one.t);
  const own = lastUntil(lane?.deeds ?? [], t, DEEDS_SHOWN - Math.min(2, others.length)).reverse();
  const hidden = lane?.game.withheld_recording;
  const leader = lane?.game.left_to;
  const unrecorded = leader ? `For its input, see the report on ${leader}.` : "No input of its own was recorded.";
  const absence = hidden ? `Its input is withheld until: ${hidden}` : unrecorded;
  const excuse = (lane ? own.length === 0 : others.length === 0) && (lane ? absence : "No input was recorded.");
  const deeds = [...own, ...others].slice(0, DEEDS_SHOWN - (excuse ? 1 : 0));
  const rows = deeds.map((deed, index) =>
    button(
      `deed ${lane && deed.game !== lane.index ? "other" : ""} ${index === own.length ? "first-other" : ""}`,
      () => cursor.seek(deed.t),
      el("span", "ago", `−${lapse(t - deed.t)}`),
      gameLabel(play.lanes[deed.game]),
      clipped("act", deedText(deed, t)),
      el("span", "muted", deed.by),
    ),
  );
  return [el("h3", "", "Just before"), excuse && clipped("muted", excuse), ...rows];
}
