// A made-up play with something of every kind that a report can hold.

/**
 * @param {{games: number, seconds: number, lines: number}} size
 * @param {(text: string) => string} say Applied to every text that a game, a user or a peer chooses.
 * @returns {Required<ReportData>} Its pictures lack their images until `addImages`.
 */
export function samplePlay({ games: count, seconds, lines }, say = (text) => text) {
  let seed = 1;
  /** @param {number} below */
  const random = (below) => {
    seed = (seed * 48271) % 2147483647;
    return seed % below;
  };
  const duration = seconds * 1000;
  const broke = Math.round(duration * 0.65);
  const culprit = Math.min(2, count - 1);
  const last = count - 1;
  const indices = [...Array(count).keys()];
  /**
   * @param {number} every
   * @param {(t: number) => unknown} value
   */
  const track = (every, value) => {
    const t = Array.from({ length: Math.floor(duration / every) }, (_item, index) => (index + 1) * every);
    return { t, v: t.map(value) };
  };

  const games = indices.map((game) => {
    const headless = game === 0 && count > 1;
    /** @param {number} t */
    const look = (t) =>
      headless
        ? { texts: ["Round 2", `${count - 1} players`, "End game"].map(say) }
        : { image: game * seconds + Math.floor(t / 1000) };
    /** @type {Picture[]} */
    const pictures = [{ t: broke + 40, why: "error", ...look(broke) }];
    for (let t = 1000; t < duration; t += seconds > 100 ? 2000 : 1000) pictures.push({ t, ...look(t) });
    return {
      name: say(game === 0 ? "host" : `guest-${game}`),
      node: say(game < 2 ? "studio" : "laptop"),
      role: say(game === 0 ? "server" : "client"),
      engine: say("Godot 4.6"),
      revision: say("4be19c2"),
      headless,
      differs: game === 1 ? [say("rock.gd")] : [],
      values: {
        [say("health")]: track(2000, (t) => 100 - ((Math.floor(t / 6000) * (game + 1) * 5) % 100)),
        [say("position")]: track(250, (t) =>
          [Math.sin(t / 5000 + game), Math.cos(t / 7000 + game * 2)].map((wave) => Math.round(300 + 200 * wave)),
        ),
        [say("bombs")]: track(4000, () => random(4)),
        [say("phase")]: { t: [0, 3000], v: [say("lobby"), say("round")] },
      },
      metrics: {
        frame: track(1000, (t) => (t * 60) / 1000),
        fps: track(1000, (t) => (Math.abs(t - broke) < 1500 && game === culprit ? 31 : 60 - random(3))),
        memory_mb: track(1000, (t) => 180 + game * 6 + Math.round(t / 4000)),
      },
      pictures: pictures.sort((one, other) => one.t - other.t),
    };
  });

  const error = {
    t: broke,
    game: culprit,
    file: say("res://player.gd"),
    line: 58,
    count: 4,
    stack: [
      "res://player.gd:58 in drop_bomb",
      "res://player.gd:31 in _on_action",
      "res://controls.gd:12 in _physics_process",
    ].map(say),
  };
  const message = say("Invalid access to property 'position' on a base object of type 'previously freed'.");
  /** @type {PlayEvent[]} */
  const events = [
    { t: 0, event: "session", action: "play", by: say("studio") },
    { t: 900, end: 1500, event: "step", file: say("lobby.play"), line: 1, text: say("click host Host"), ok: true },
    { t: 1700, end: 2900, event: "step", file: say("lobby.play"), line: 2, text: say("click guest Join"), ok: true },
    { t: 5000, event: "network", game: culprit, delay_ms: 120, jitter_ms: 30, loss: 5 },
    { t: 6000, event: "notice", text: say("laptop is slow to answer") },
    {
      t: broke - 90,
      event: "input",
      game: culprit,
      by: "hand",
      act: { do: "hold", input: { kind: "action", name: say("set_bomb") } },
    },
    { t: broke + 200, event: "input", game: culprit, by: "hand", act: { do: "release" } },
    { ...error, event: "error", kind: "script", text: message },
    { t: duration - 900, event: "verdict", game: 0, passed: true, text: say("round over") },
  ];
  for (const game of indices) {
    const input = { event: "input", game, by: "scenario" };
    events.push(
      { t: 0, event: "state", game, state: "entering" },
      { t: 600 + game * 40, event: "state", game, state: "playing" },
      { t: duration * 0.8, event: "state", game, state: "paused", reason: say("by hand") },
      { t: duration * 0.86, event: "state", game, state: "playing" },
      { t: duration - 200, event: "state", game, state: "editing" },
    );
    if (games[game].headless) continue;
    events.push(
      { ...input, t: 1800, act: { do: "type", into: say("Name"), text: say("Ada") } },
      { ...input, t: 2000, act: { do: "type", into: say("Password"), text: "" }, secret: true },
      { ...input, t: 2400, act: { do: "click", target: say("Join") } },
    );
    for (let t = 3200 + random(900); t < duration * 0.78; t += 700 + random(1900)) {
      const name = say(["move_left", "move_right", "move_up", "move_down"][random(4)]);
      events.push({
        ...input,
        by: "hand",
        t,
        end: t + 80 + random(600),
        act: { do: "press", input: { kind: "action", name } },
      });
    }
  }

  const chatter = [
    "bomb placed at cell",
    "snapshot applied, tick",
    "rock destroyed by player",
    "late packet, sequence",
  ];
  /** @type {LogRow[]} */
  const logs = Array.from({ length: lines - 1 }, (_item, index) => {
    const kind = random(4);
    const level = ["info", "debug", "info", "warning"][kind];
    return [Math.floor((index * duration) / lines), random(count), level, say(`${chatter[kind]} ${index}`)];
  });
  logs.push([broke, culprit, "error", message]);

  /**
   * @param {number} tick
   * @returns {Checked[]}
   */
  const checked = (tick) =>
    indices.map((game) => ({
      game,
      value: {
        [say("rocks")]: 41,
        players: [{ x: tick * 2 + (game === last && tick >= 900 ? 16 : 0), name: say("Ada") }],
      },
    }));
  const desynced = Math.round(duration * 0.72);
  const ticks = [894, 895, 896, 897, 898, 899, 900, 901].map((tick) => ({ tick, values: checked(tick) }));
  const source = [
    "func drop_bomb() -> void:",
    "\tvar bomb := _last_bomb",
    "\tbomb.position = position",
    "\tbombs -= 1",
    "",
  ];

  return {
    schema: 1,
    playsync: "0.1.0",
    play: {
      id: say("7f3a9c"),
      number: 12,
      session: say("Bomber"),
      node: say("studio"),
      started_ms: 1_798_764_000_000,
      duration_ms: duration,
      outcome: "failed",
      command: say("playsync run lobby.play"),
    },
    findings: [
      {
        ...error,
        kind: "script-error",
        fails: true,
        name: games[culprit].name,
        message,
        frame: 1875,
        source: { first_line: 56, lines: source.map(say) },
      },
      {
        kind: "desync",
        fails: true,
        message: say("world differs at tick 900, in /players/0/x"),
        t: desynced,
        desync: 0,
      },
      { kind: "differs", fails: false, name: say("guest-1"), message: say("1 file differs: rock.gd") },
    ],
    games,
    events: events.sort((one, other) => one.t - other.t),
    logs: logs.sort((one, other) => one[0] - other[0]),
    desyncs: [{ t: desynced, key: say("world"), tick: 900, part: "/players/0/x", values: checked(900), ticks }],
    gaps: [{ from: duration * 0.3, to: duration * 0.36, game: last, why: say("laptop could not be reached") }],
    dropped: [{ what: say("log lines"), count: 1200, game: 0, why: say("too many in one second") }],
    scenario: say("click host Host\ntype guest Ada --into Name\nclick guest Join\nwait 28s\nhold guest-2 set_bomb\n"),
    images: [],
  };
}

/**
 * Draws the pictures that a sample refers to.
 * @param {import("playwright-core").Browser} browser
 * @param {Required<ReportData>} report
 */
export async function addImages(browser, report) {
  const pictures = report.games.flatMap((game) => game.pictures ?? []).filter((picture) => picture.image !== undefined);
  const page = await browser.newPage();
  const drawn = await page.evaluate((wanted) => {
    const canvas = document.createElement("canvas");
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    return wanted.map(({ image = 0, why }) => {
      const cell = why ? 60 : 15;
      canvas.width = 16 * cell;
      canvas.height = 9 * cell;
      pen.scale(cell, cell);
      for (let index = 0; index < 16 * 9; index += 1) {
        const x = index % 16;
        const y = Math.floor(index / 16);
        const floor = (index * 7 + (image >> 3)) % 11 === 0 ? "#a9744a" : "#3f7d4e";
        pen.fillStyle = x % 2 && y % 2 ? "#39424e" : floor;
        pen.fillRect(x, y, 1, 1);
      }
      for (const [player, color] of ["#ffd84d", "#7cc4ff", "#ff8fb1"].entries()) {
        pen.fillStyle = color;
        pen.beginPath();
        pen.arc(((image + player * 5) % 16) + 0.5, player * 2 + 2.5, 0.45, 0, 7);
        pen.fill();
      }
      return canvas.toDataURL("image/jpeg", 0.6).split(",")[1];
    });
  }, pictures);
  await page.close();
  report.images = drawn.map((data) => ({ type: "jpeg", data }));
  for (const [index, picture] of pictures.entries()) picture.image = index;
}
