// Desyncs: the games' states side by side, and the ticks that led there.

const STATE_ROWS_SHOWN = 500;

/**
 * Games that checked the same value share a column.
 * @param {Checked[]} values
 */
function camps(values) {
  /** @type {Map<string, Checked[]>} */
  const byValue = new Map();
  for (const checked of values) {
    const text = exactValue(checked.value);
    byValue.set(text, [...(byValue.get(text) ?? []), checked]);
  }
  return [...byValue.values()];
}

/**
 * The one game that differs from several others that agree, if it is so.
 * @param {Desync | undefined} desync
 */
function oddGame(desync) {
  const parts = (desync?.values ?? []).map(({ game, value }) => ({ game, value: partOf(value, desync?.part ?? "") }));
  const sides = camps(parts);
  return sides.length === 2 && parts.length > 2 ? sides.find((side) => side.length === 1)?.[0].game : undefined;
}

/**
 * @param {Play} play
 * @param {Checked[]} camp
 */
function campLabel(play, camp) {
  const names = camp.map((checked) => play.lane(checked.game)?.game.name ?? checked.name ?? "?");
  const labels = camp.slice(0, 2).map((checked, index) => {
    const lane = play.lane(checked.game);
    return lane ? gameLabel(lane) : names[index];
  });
  return el("span", { class: "row", title: names.join(", ") }, ...labels, camp.length > 2 && `+${camp.length - 2}`);
}

/**
 * Every part of the value, with those that differ first.
 * @param {Play} play
 * @param {Desync} desync
 */
function statesTable(play, desync) {
  const columns = camps(desync.values ?? []);
  const states = columns.map((camp) => leaves(camp[0].value));
  const paths = new Set(states.flatMap((state) => [...state.keys()]));
  const parts = [...paths].map((path) => {
    const texts = states.map((state) => exactValue(state.get(path)));
    return { path, texts, rank: Number(new Set(texts).size > 1) + Number(path === desync.part) };
  });
  parts.sort((one, other) => other.rank - one.rank);
  const rows = parts
    .slice(0, STATE_ROWS_SHOWN)
    .map((part) =>
      el("tr", part.rank ? "differs" : "", ...[part.path || "value", ...part.texts].map((text) => el("td", "", text))),
    );
  const more = parts.length - rows.length;
  if (more > 0) rows.push(el("tr", "", el("td", "", `and ${counted(more, "more part")}`)));
  return el("div", "values-table", table([desync.key, ...columns.map((camp) => campLabel(play, camp))], rows));
}

/**
 * The part that differed, tick by tick, the latest first.
 * @param {Play} play
 * @param {Desync} desync
 */
function ticksTable(play, desync) {
  const games = desync.values ?? [];
  const odd = oddGame(desync);
  const ticks = (desync.ticks ?? []).filter((tick) => tick.tick !== desync.tick);
  ticks.push({ tick: desync.tick, values: games });
  ticks.sort((one, other) => other.tick - one.tick);
  const rows = ticks.map((tick) => {
    const values = games.map((game) => {
      const checked = tick.values?.find((candidate) => candidate.game === game.game);
      return checked && partOf(checked.value, desync.part ?? "");
    });
    const texts = values.map(exactValue);
    const distinct = new Set(texts.filter((_text, index) => values[index] !== undefined));
    // Before the desync, values that are not the same are within the check's tolerance.
    const differs = tick.tick === desync.tick || (tick.tick > desync.tick && distinct.size > 1);
    const cells = texts.map((text, index) =>
      el("td", odd === undefined || odd === games[index].game ? "" : "agrees", clipped("", text)),
    );
    return el("tr", differs ? "differs" : "", el("td", "", `${tick.tick}`), ...cells);
  });
  return el("div", "values-table", table(["tick", ...games.map((game) => campLabel(play, [game]))], rows));
}

/**
 * What a JSON pointer names. A value that has no parts, such as a hash, is given whole.
 * @param {unknown} value
 * @param {string} pointer
 */
function partOf(value, pointer) {
  let part = value;
  for (const step of pointer.split("/").slice(1)) {
    if (typeof part !== "object" || part === null) break;
    part = new Map(Object.entries(part)).get(step.replaceAll("~1", "/").replaceAll("~0", "~"));
  }
  return part;
}

/**
 * @param {Play} play
 * @param {Cursor} cursor
 * @returns {Panel}
 */
function desyncPanel(play, cursor) {
  const sections = play.desyncs.map((desync) => {
    const t = desync.t;
    const about = dotted(
      desync.match !== undefined && `match ${desync.match}`,
      desync.healed === undefined ? "did not heal" : `agreed again from tick ${desync.healed}`,
    );
    return el(
      "section",
      "desync",
      el(
        "h2",
        "row",
        clipped("", `${desync.key} differs at tick ${desync.tick}`),
        t !== undefined && button({ class: "chip", title: "Go to this moment" }, () => cursor.seek(t), clock(t)),
        el("span", "chip", about),
      ),
      el("div", "", el("h3", "", "States"), statesTable(play, desync)),
      el("div", "", el("h3", "row", "Tick by tick", clipped("place", desync.part ?? "")), ticksTable(play, desync)),
    );
  });
  return { element: el("div", { class: "sheet", tabindex: 0 }, ...sections) };
}
