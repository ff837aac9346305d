// The timeline: its controls, its lanes' names, and the pointer. lanes.js paints it.

const RULER_HEIGHT = 18;
const TOOLTIP_LINES = 5;

/**
 * @param {Play} play
 * @param {Cursor} cursor
 */
function timelineView(play, cursor) {
  const laneHeight = clamp(Math.floor(120 / (play.lanes.length + 1)), 11, 22);
  const surface = new TimeCanvas(cursor, () => paintLanes(surface, play, laneHeight));
  const slider = surface.element;
  slider.tabIndex = 0;
  slider.role = "slider";
  slider.ariaLabel = "Timeline";
  slider.ariaValueMin = "0";
  slider.ariaValueMax = String(play.duration);

  const tooltip = el("div", { class: "tooltip", hidden: true });
  slider.addEventListener("pointerleave", () => {
    tooltip.hidden = true;
  });
  slider.addEventListener("pointermove", (event) => {
    const y = event.clientY - slider.getBoundingClientRect().top;
    const lane = play.lane(Math.floor((y - RULER_HEIGHT) / laneHeight) - 1);
    const lines = happenings(play, lane, surface.timeAt(event), (5 * cursor.span) / surface.width);
    fill(tooltip, ...lines.map((line) => clipped("", line)));
    tooltip.hidden = event.buttons !== 0 || lines.length === 0;
    tooltip.style.left = `${Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 12)}px`;
    tooltip.style.top = `${event.clientY + 16}px`;
  });
  slider.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
      if (Math.abs(sideways) >= Math.abs(event.deltaY)) cursor.pan((sideways * cursor.span) / surface.width);
      else cursor.zoom(Math.exp(-event.deltaY / 300), surface.timeAt(event));
    },
    { passive: false },
  );

  const whole = button({ class: "whole clip", title: "Show the whole play" }, () => cursor.zoom(0));
  const names = el(
    "div",
    "lane-names",
    whole,
    el("span", "muted", play.steps.length > 0 ? "scenario" : "session"),
    ...play.lanes.map(gameLabel),
  );
  const element = el("section", { class: "timeline card", "aria-label": "Timeline" }, names, slider, tooltip);
  element.style.setProperty("--lane", `${laneHeight}px`);
  element.style.setProperty("--ruler", `${RULER_HEIGHT}px`);
  cursor.listen(() => {
    slider.ariaValueNow = String(cursor.t);
    slider.ariaValueText = clock(cursor.t);
    whole.textContent = `‹ first ${lapse(cursor.from)}`;
    whole.hidden = cursor.from < 1;
    surface.update();
  });
  return element;
}

/**
 * @param {Play} play
 * @param {Cursor} cursor
 */
function transportView(play, cursor) {
  const now = el("span", "now");
  const replay = button({ class: "replay", title: "Replay in real time" }, () => cursor.toggleReplay());
  cursor.listen(() => {
    now.textContent = clock(cursor.t);
    replay.textContent = cursor.replay === undefined ? "Replay" : "Pause";
  });
  return el(
    "div",
    "transport row",
    now,
    el("span", "muted", `of ${clock(play.duration, 0)}`),
    iconButton("‹", "Previous event", () => stepEvent(play, cursor, -1)),
    replay,
    iconButton("›", "Next event", () => stepEvent(play, cursor, 1)),
    iconButton("−", "Zoom out", () => cursor.zoom(0.5)),
    iconButton("+", "Zoom in", () => cursor.zoom(2)),
  );
}

/**
 * @param {Play} play
 * @param {Cursor} cursor
 * @param {1 | -1} by
 */
function stepEvent(play, cursor, by) {
  const passed = countUntil(play.events, by > 0 ? cursor.t : cursor.t - 1, (event) => event.t);
  cursor.seek(play.events[by > 0 ? passed : passed - 1]?.t ?? by * play.duration);
}

/**
 * What happened within `reach` of a moment, in a game's lane or else in the session's.
 * @param {Play} play
 * @param {Lane | undefined} lane
 * @param {number} t
 * @param {number} reach
 */
function happenings(play, lane, t, reach) {
  /** @param {{t?: number, end?: number}} item */
  const near = (item) => item.t !== undefined && item.t - reach <= t && t <= (item.end ?? item.t) + reach;
  /** @param {{game?: number}} item */
  const here = (item) => play.lane(item.game) === lane;
  const gap = lane && gapAt(lane, t);
  const network = lane && networkText(lastUntil(lane.networks, t)[0]);
  const findings = play.findings.filter((finding) => here(finding) && near(finding));
  const events = play.events.filter((event) => here(event) && near(event) && !(lane && event.act));
  const lines = [
    ...(gap ? [`Not recorded: ${gap.why}`] : []),
    ...findings.map((finding) => `${finding.kind}: ${finding.message}`),
    ...events.map((event) => `${clock(event.t)} ${eventText(event)}`),
    ...(lane?.deeds ?? []).filter(near).map((deed) => `${clock(deed.t)} ${deedText(deed, play.duration)}`),
    ...(network ? [`network: ${network}`] : []),
  ];
  return lines.slice(0, TOOLTIP_LINES);
}
