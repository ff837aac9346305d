// All games side by side at the cursor: picture, held inputs, values and the latest log lines.

const CARDS_IN_A_ROW = 8;
const CARD_LOG_LINES = 20;
/** A value that changed this recently is highlighted, and a click or a typed text is still shown. */
const RECENT_MS = 1000;

/**
 * @param {Play} play
 * @param {Cursor} cursor
 * @returns {Panel}
 */
function gamesPanel(play, cursor) {
  const count = play.lanes.length;
  if (count === 0) {
    const gap = play.gaps[0];
    return { element: el("p", "empty", gap ? `No games are shown: ${gap.why}.` : "No game took part in this play.") };
  }
  const cards = play.lanes.map((lane) => gameCard(play, lane, cursor));
  const element = el("div", count > CARDS_IN_A_ROW ? "games crowded" : "games", ...cards.map((card) => card.element));
  element.classList.toggle("textual", !play.report.images?.length);
  element.style.setProperty("--columns", String(Math.min(count, CARDS_IN_A_ROW)));
  /** @type {Finding | undefined} */
  let revealed;
  const update = () => {
    for (const card of cards) card.update();
    if (revealed === cursor.finding) return;
    revealed = cursor.finding;
    const card = cards[revealed?.game ?? -1]?.element;
    if (card) element.scrollTop = card.offsetTop + card.offsetHeight - element.clientHeight;
  };
  return { element, update };
}

/**
 * @param {Play} play
 * @param {Lane} lane
 * @param {Cursor} cursor
 * @returns {Required<Panel>}
 */
function gameCard(play, lane, cursor) {
  const game = lane.game;
  const picture = screenView(play, lane, cursor);
  const state = el("span", "state");
  const vitals = el("div", "vitals clip");
  const inputs = el("div", { class: "inputs", role: "group", "aria-label": "Input" });
  const values = el("dl", "watched");
  const lines = el("div", "lines");
  const toggle = button(
    { class: "row", title: "Show this game alone, or all games again", "aria-pressed": "false" },
    () => {
      toggle.ariaPressed = String(element.classList.toggle("alone"));
    },
    gameLabel(lane),
    game.node && clipped("machine", game.node),
    state,
  );
  const heading = el("h2", "", toggle);
  const facts = el("div", "facts", vitals, inputs, values, lines);
  const element = el("article", "game-card card", el("div", "layout", heading, picture.element, facts));

  const update = () => {
    const t = cursor.t;
    const gap = gapAt(lane, t);
    picture.update();
    element.classList.toggle("blamed", cursor.finding?.game === lane.index && cursor.finding.fails);
    state.textContent = gap ? "" : (lastUntil(lane.states, t)[0]?.state ?? "");
    state.dataset.state = state.textContent;
    facts.hidden = Boolean(gap);
    if (gap) return;
    vitals.textContent = vitalsText(lane, t);
    vitals.title = vitals.textContent;
    fill(inputs, ...inputChips(lane, t));
    fill(values, ...valueRows(game, t));
    fill(lines, ...logLines(lane, t, CARD_LOG_LINES));
  };
  return { element, update };
}

/**
 * @param {Lane} lane
 * @param {number} t
 */
function vitalsText(lane, t) {
  /**
   * @param {string} key
   * @param {(value: number) => string} word
   */
  const metric = (key, word) => {
    const value = valueAt(lane.game.metrics?.[key], t);
    return typeof value === "number" && word(Math.round(value));
  };
  return dotted(
    networkText(lastUntil(lane.networks, t)[0]),
    metric("fps", (fps) => `${fps} fps`),
    metric("memory_mb", (memory) => `${memory} MB`),
    metric("frame", (frame) => `frame ≥ ${frame}`),
  );
}

/**
 * @param {Lane} lane
 * @param {number} t
 */
function inputChips(lane, t) {
  const current = lane.deeds.filter((deed) => deed.t <= t && t < Math.max(deed.end ?? 0, deed.t + RECENT_MS));
  const chips = current.reverse().map((deed) => {
    const held = t < (deed.end ?? 0);
    const text = deed.act.input ? inputName(deed.act) : actText(deed.act, deed.secret);
    return el("kbd", { class: held ? "held" : "", title: deedText(deed, t) }, text);
  });
  const absence = lane.game.left_to ? "input not gathered" : "no input";
  return chips.length > 0 ? chips : [el("span", "muted", lane.game.withheld_recording ? "input withheld" : absence)];
}

/**
 * @param {Game} game
 * @param {number} t
 */
function valueRows(game, t) {
  if (game.withheld)
    return [el("div", "withheld", el("dt", "", "Values withheld until:"), el("dd", "", game.withheld))];
  return Object.entries(game.values ?? {}).flatMap(([key, track]) => {
    const value = valueAt(track, t);
    if (value === undefined) return [];
    const text = shortValue(value);
    const changed = text !== shortValue(valueAt(track, t - RECENT_MS));
    const cell = el("dd", { class: changed ? "clip changed" : "clip", title: exactValue(value) }, text);
    return [el("dt", "", clipped("", key)), cell];
  });
}

/**
 * The latest first.
 * @param {Lane} lane
 * @param {number} t
 * @param {number} count
 */
function logLines(lane, t, count) {
  const end = countUntil(lane.logs, t, (row) => row[0]);
  const latest = lane.logs.slice(Math.max(0, end - count), end).reverse();
  return latest.map((row) => el("div", { "data-level": row[2] }, el("i", "", clock(row[0], 1)), clipped("", row[3])));
}
