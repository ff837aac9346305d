// The keys, and the help that lists them, from one table.

/** @typedef {{keys: string[], shown?: string, does: string, run: (index: number, shift: boolean) => void}} Binding */

/**
 * Listens for keys, and returns a function that shows the help.
 * @param {Play} play
 * @param {Cursor} cursor
 * @param {Tabs} tabs
 * @param {() => void} switchTheme
 */
function bindKeys(play, cursor, tabs, switchTheme) {
  /** @param {number} index */
  const direction = (index) => (index === 0 ? -1 : 1);
  const digits = tabs.tabs.map((_tab, index) => String(index + 1));
  /** @type {Binding[]} */
  const bindings = [
    {
      keys: ["ArrowLeft", "ArrowRight"],
      shown: "← →",
      does: "Move along the timeline; with Shift, ten times as far",
      run: (index, shift) => cursor.seek(cursor.t + direction(index) * Math.max(1, cursor.span / (shift ? 20 : 200))),
    },
    { keys: ["Home", "End"], does: "The start, the end", run: (index) => cursor.seek(index * play.duration) },
    {
      keys: [",", "."],
      does: "The previous, the next event",
      run: (index) => stepEvent(play, cursor, direction(index)),
    },
    {
      keys: ["p", "n"],
      does: "The previous, the next finding",
      run: (index) => stepFinding(play, cursor, direction(index)),
    },
    { keys: ["f"], does: "Back to the finding's moment", run: () => stepFinding(play, cursor, 0) },
    { keys: [" "], shown: "Space", does: "Replay in real time, or pause", run: () => cursor.toggleReplay() },
    {
      keys: ["-", "+", "="],
      shown: "- +",
      does: "Zoom, as the wheel does",
      run: (index) => cursor.zoom(2 ** direction(index)),
    },
    { keys: ["0"], does: "Show the whole play", run: () => cursor.zoom(0) },
    { keys: digits, shown: `1–${digits.length}`, does: "Choose a tab", run: (index) => tabs.show(index) },
    { keys: ["/"], does: "Search; Enter goes to the next match, and Escape leaves", run: () => tabs.search() },
    { keys: ["t"], does: "Light or dark", run: switchTheme },
    { keys: ["?"], does: "This help", run: () => showHelp(bindings) },
  ];

  document.addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    // AltGr, which some layouts need for these keys, arrives as Ctrl and Alt.
    const modified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (event.defaultPrevented || modified || document.querySelector("dialog")) return;
    if (target.matches("input, select")) {
      if (event.key !== "Escape") return;
      event.preventDefault();
      target.blur();
    }
    if (event.key === " " && target.matches("button")) return;
    const binding = bindings.find((candidate) => candidate.keys.includes(event.key));
    if (!binding) return;
    event.preventDefault();
    binding.run(binding.keys.indexOf(event.key), event.shiftKey);
  });
  return () => showHelp(bindings);
}

/** @param {Binding[]} bindings */
function showHelp(bindings) {
  const keys = bindings.flatMap((binding) => [
    el("dt", "", ...(binding.shown?.split(" ") ?? binding.keys).map((key) => el("kbd", "", key))),
    el("dd", "", binding.does),
  ]);
  const symbols = [
    ["playing", "Playing. Solid marks are input, as long as it was held."],
    ["waiting", "Starting, paused or stopping"],
    ["network", "On a bad network"],
    ["failure", "A failure. A yellow one is a note, and a green one a verdict that passed."],
    ["gap", "Not recorded"],
  ].flatMap(([symbol, meaning]) => [el("dt", "", el("span", `symbol ${symbol}`)), el("dd", "", meaning)]);
  showDialog("Keys and symbols", el("dl", "help", ...keys), el("dl", "help", ...symbols));
}
