// A plot for each number, with a line for each game, over the timeline's range.

const PLOTS_SHOWN = 48;

/**
 * @param {Play} play
 * @param {Cursor} cursor
 * @returns {Panel}
 */
function plotsPanel(play, cursor) {
  const all = [...allSeries(play)];
  if (all.length === 0)
    return { element: el("p", "empty", "No numbers were recorded. What a game watches is plotted here.") };
  const query = el("input", { type: "search", placeholder: "Search plots", "aria-label": "Search plots" });
  const games = gameChooser(play);
  const tally = el("span", { class: "muted", role: "status" });
  const grid = el("div", { class: "plots", tabindex: 0 });
  /** @type {Required<Panel>[]} */
  let plots = [];
  const update = () => {
    for (const plot of plots) plot.update();
  };
  const apply = () => {
    const lane = play.lane(games.selectedIndex - 1);
    plots = all
      .map(([title, lines]) => ({ title, lines: lines.filter((line) => !lane || line.lane === lane) }))
      .filter(({ title, lines }) => lines.length > 0 && title.toLowerCase().includes(query.value.toLowerCase()))
      .slice(0, PLOTS_SHOWN)
      .map(({ title, lines }) => plotView(play, cursor, title, lines));
    tally.textContent = `${plots.length} of ${counted(all.length, "plot")}`;
    fill(grid, ...plots.map((plot) => plot.element));
    update();
  };
  for (const control of [query, games]) control.addEventListener("input", apply);
  apply();
  return { element: el("div", "plots-panel card", el("div", "tools row", query, games, tally), grid), update };
}

/**
 * @param {Play} play
 * @param {Cursor} cursor
 * @param {string} title
 * @param {Series[]} lines
 * @returns {Required<Panel>}
 */
function plotView(play, cursor, title, lines) {
  const surface = new TimeCanvas(cursor, () => paintPlot(surface, play, lines));
  const readings = lines.map(() => el("b", ""));
  const legend = lines.map((line, index) => el("span", "row", gameLabel(line.lane), readings[index]));
  const caption = el("figcaption", "", clipped("", title));
  const update = () => {
    surface.update();
    for (const [index, line] of lines.entries()) {
      const value = gapAt(line.lane, cursor.t) ? undefined : valueAt(line, cursor.t);
      readings[index].textContent = Number.isFinite(value) ? shortValue(value) : "–";
    }
  };
  return { element: el("figure", "plot", caption, surface.element, el("div", "legend", ...legend)), update };
}

/**
 * The stretches of a line that are in view. A value holds until the next, or until its game ends.
 * @param {Series} line
 * @param {Cursor} cursor
 */
function stretches(line, cursor) {
  const end = endOf(line.lane, cursor.duration);
  const found = [];
  const first = Math.max(0, countUntil(line.t, cursor.from, Number) - 1);
  for (let index = first; line.t[index] <= cursor.to; index += 1) {
    const from = line.t[index];
    found.push({ from, to: line.t[index + 1] ?? Math.max(from, end), value: line.v[index] });
  }
  return found;
}

/**
 * @param {TimeCanvas} surface
 * @param {Play} play
 * @param {Series[]} lines
 */
function paintPlot(surface, play, lines) {
  const pen = surface.pen;
  const inView = lines.map((line) => stretches(line, surface.cursor));
  let least = Number.POSITIVE_INFINITY;
  let most = Number.NEGATIVE_INFINITY;
  for (const { value } of inView.flat()) {
    if (value < least) least = value;
    if (value > most) most = value;
  }
  const ceiling = 14;
  const floor = surface.height - 28;
  /** @param {number} value */
  const y = (value) => floor - (most === least ? 0.5 : (value - least) / (most - least)) * (floor - ceiling);

  surface.ruler(surface.height - 3);
  for (const gap of play.gaps) {
    if (lines.every((line) => line.lane.gaps.includes(gap))) surface.hatch(gap, 0, floor + 14);
  }
  pen.lineWidth = 1.25;
  pen.lineJoin = "bevel";
  for (const [index, line] of lines.entries()) {
    pen.save();
    for (const gap of line.lane.gaps) {
      pen.beginPath();
      pen.rect(0, 0, Math.max(0, surface.x(gap.from)), surface.height);
      pen.rect(Math.min(surface.width, surface.x(gap.to)), 0, 1e7, surface.height);
      pen.clip();
    }
    pen.beginPath();
    let joined = false;
    for (const { from, to, value } of inView[index]) {
      if (!joined) pen.moveTo(surface.x(from), y(value));
      joined = !Number.isNaN(value);
      pen.lineTo(surface.x(from), y(value));
      pen.lineTo(surface.x(to), y(value));
    }
    pen.strokeStyle = gameColor(line.lane.index);
    pen.stroke();
    pen.restore();
  }
  pen.strokeStyle = themeValue("card");
  for (const finding of play.findings) {
    if (finding.fails && finding.t !== undefined) diamond(pen, surface.x(finding.t), 6, 5, themeValue("bad"));
  }
  if (least > most) return;
  pen.fillStyle = themeValue("text");
  pen.fillText(shortValue(most), CANVAS_MARGIN + 4, y(most) - 4);
  if (least < most) pen.fillText(shortValue(least), CANVAS_MARGIN + 4, floor + 11);
}
