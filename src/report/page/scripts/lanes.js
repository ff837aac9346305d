// Paints the timeline: the session's lane, and below it one for each game.

/**
 * @param {TimeCanvas} surface
 * @param {Play} play
 * @param {number} laneHeight
 */
function paintLanes(surface, play, laneHeight) {
  const pen = surface.pen;
  const inset = laneHeight > 14 ? 2 : 1;
  const height = laneHeight - 2 * inset;
  /** @param {number | undefined} game */
  const laneTop = (game) => RULER_HEIGHT + ((play.lane(game)?.index ?? -1) + 1) * laneHeight + inset;
  const bad = themeValue("bad");
  const warn = themeValue("warn");
  const faint = themeValue("faint");

  surface.ruler(12);
  for (const event of play.events) {
    if (event.game !== undefined && event.event !== "step") continue;
    pen.fillStyle = isFailure(event) ? bad : faint;
    surface.bar(event.t, event.end ?? event.t, laneTop(undefined) + height / 4, height / 2);
  }
  for (const lane of play.lanes) paintLane(surface, lane, laneTop(lane.index), height);

  const radius = Math.min(7, laneHeight / 2 + 0.5);
  /**
   * @param {{t?: number, game?: number}} item
   * @param {string} color
   * @param {number} size
   */
  const mark = (item, color, size) =>
    diamond(pen, surface.x(item.t ?? play.duration), laneTop(item.game) + height / 2, size, color);
  pen.strokeStyle = themeValue("card");
  for (const event of play.events) {
    if (event.event === "verdict" && event.passed) mark(event, themeValue("good"), radius - 1);
    else if (event.event !== "step" && isFailure(event)) mark(event, event.kind === "logged" ? warn : bad, radius - 1);
  }
  for (const finding of play.findings.toReversed()) mark(finding, finding.fails ? bad : warn, radius + 1);
}

/**
 * @param {TimeCanvas} surface
 * @param {Lane} lane
 * @param {number} y
 * @param {number} height
 */
function paintLane(surface, lane, y, height) {
  const pen = surface.pen;
  const color = gameColor(lane.index);
  const end = surface.cursor.duration;
  for (const [index, event] of lane.states.entries()) {
    const state = event.state ?? "";
    const until = lane.states[index + 1]?.t ?? end;
    if (STATES_IN_PLAY.includes(state)) {
      const running = state === "playing" || state === "running";
      pen.fillStyle = running ? color : themeValue("faint");
      pen.globalAlpha = running ? 0.2 : 0.35;
      surface.bar(event.t, until, y, height);
      pen.globalAlpha = 1;
      if (running) continue;
    }
    const left = Math.max(0, surface.x(event.t)) + 10;
    pen.fillStyle = themeValue(state === "crashed" ? "bad" : "muted");
    if (left + pen.measureText(state).width < surface.x(until)) pen.fillText(state, left, y + height / 2 + 3.5);
  }
  pen.fillStyle = color;
  pen.globalAlpha = 0.85;
  for (const deed of lane.deeds) surface.bar(deed.t, Math.min(end, deed.end ?? deed.t), y + height * 0.3, height * 0.4);
  pen.globalAlpha = 1;
  pen.fillStyle = themeValue("warn");
  for (const [index, network] of lane.networks.entries()) {
    if (networkText(network))
      surface.bar(network.t, lane.networks[index + 1]?.t ?? endOf(lane, end), y + height - 1.5, 1.5);
  }
  for (const gap of lane.gaps) surface.hatch(gap, y, height);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 * @param {string} color
 */
function diamond(pen, x, y, radius, color) {
  pen.beginPath();
  pen.moveTo(x, y - radius);
  pen.lineTo(x + radius, y);
  pen.lineTo(x, y + radius);
  pen.lineTo(x - radius, y);
  pen.closePath();
  pen.fillStyle = color;
  pen.fill();
  pen.stroke();
}
