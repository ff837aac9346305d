// The tabs for logs and events: all games' rows in one order, with a search and filters.

/** @typedef {{label: string, levels?: string[]}} LevelFilter */

/**
 * @param {Play} play
 * @param {Cursor} cursor
 */
function logsPanel(play, cursor) {
  return rowsPanel("Logs", play, cursor, play.logs, [
    { label: "All levels" },
    { label: "Without debug", levels: ["play", "info", "output", "warning", "error"] },
    { label: "Warnings and errors", levels: ["warning", "error"] },
    { label: "Errors", levels: ["error"] },
  ]);
}

/**
 * @param {Play} play
 * @param {Cursor} cursor
 */
function eventsPanel(play, cursor) {
  /** @type {LogRow[]} */
  const rows = play.events.map((event) => [event.t, event.game ?? null, event.event, eventText(event)]);
  const kinds = [...new Set(rows.map((row) => row[2]))].sort();
  const filters = kinds.map((kind) => ({ label: kind, levels: [kind] }));
  return rowsPanel("Events", play, cursor, rows, [{ label: "All kinds" }, ...filters]);
}

/**
 * @param {string} label
 * @param {Play} play
 * @param {Cursor} cursor
 * @param {LogRow[]} recorded
 * @param {LevelFilter[]} filters
 * @returns {Panel}
 */
function rowsPanel(label, play, cursor, recorded, filters) {
  /** @type {LogRow[]} */
  const gaps = play.gaps.map((gap) => [
    gap.from,
    gap.game ?? null,
    "gap",
    `Not recorded until ${clock(gap.to)}: ${gap.why}`,
  ]);
  const rows = [...recorded, ...gaps].sort((one, other) => one[0] - other[0]);
  const list = new RowList(label, play, cursor);
  const prompt = `Search ${label.toLowerCase()}`;
  const query = el("input", { type: "search", placeholder: prompt, "aria-label": prompt });
  const games = gameChooser(play);
  const levels = el("select", { "aria-label": "Kind" }, ...filters.map((filter) => el("option", "", filter.label)));
  const tally = el("span", { class: "muted", role: "status" });

  const apply = () => {
    const literal = query.value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const search = literal ? new RegExp(`(${literal})`, "i") : undefined;
    const game = games.selectedIndex - 1;
    const wanted = filters[levels.selectedIndex].levels;
    const matches = rows.filter((row) => {
      if (row[2] === "gap") return !search && (game < 0 || (row[1] ?? game) === game);
      return (game < 0 || row[1] === game) && (!wanted || wanted.includes(row[2])) && (!search || search.test(row[3]));
    });
    const count = matches.filter((row) => row[2] !== "gap").length;
    tally.textContent = `${count.toLocaleString("en")} of ${counted(recorded.length, "line")}`;
    list.show(matches, search);
  };
  for (const control of [query, games, levels]) control.addEventListener("input", apply);
  query.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    const count = list.rows.length;
    list.choose((list.current + (event.shiftKey ? count - 1 : 1)) % count);
  });
  apply();
  const tools = el("div", "tools row", query, games, levels, tally);
  return { element: el("div", "rows-panel card", tools, list.element, list.whole), update: () => list.update() };
}
