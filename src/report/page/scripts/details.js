// Who took part, and what the report lacks: gaps, and what was withheld or dropped.

/**
 * @param {Play} play
 * @returns {Panel}
 */
function detailsPanel(play) {
  /** @param {number | undefined} game */
  const whose = (game) => {
    const lane = play.lane(game);
    return lane ? gameLabel(lane) : "all games";
  };
  /** @param {Child[]} cells */
  const row = (...cells) => el("tr", "", ...cells.map((cell) => el("td", "", cell)));
  /**
   * @param {Lane} lane
   * @param {string} what
   * @param {string | undefined} command
   */
  const withheld = (lane, what, command) =>
    command
      ? [
          row(
            gameLabel(lane),
            `Withheld: ${what}`,
            `To share them, run on ${lane.game.node ?? "its machine"}: ${command}`,
          ),
        ]
      : [];

  /** @param {Lane} lane */
  const ungathered = (lane) =>
    row(
      gameLabel(lane),
      "Not gathered: logs, input and pictures",
      `In a play this large, see the report on ${lane.game.left_to}, which led it, or on the game's own machine`,
    );

  const absent = [
    ...play.gaps.map((gap) => row(whose(gap.game), `Not recorded: ${clock(gap.from)} to ${clock(gap.to)}`, gap.why)),
    ...play.lanes.flatMap((lane) => [
      ...withheld(lane, "texts and values", lane.game.withheld),
      ...withheld(lane, "logs, input and pictures", lane.game.withheld_recording),
    ]),
    ...play.lanes.filter((lane) => lane.game.left_to).map(ungathered),
    ...play.dropped.map((drop) =>
      row(whose(drop.game), `Dropped: ${drop.count.toLocaleString("en")} ${drop.what}`, drop.why),
    ),
  ];
  const games = play.lanes.map((lane) => {
    const game = lane.game;
    const differs = [...(game.differs ?? []), ...(game.differs_more ? [`${game.differs_more} more`] : [])];
    return row(
      gameLabel(lane),
      game.node,
      game.role,
      dotted(game.engine, game.headless && "headless"),
      game.revision,
      differs.join(", "),
    );
  });
  const about = play.report.play;
  const element = el(
    "div",
    { class: "sheet", tabindex: 0 },
    absent.length > 0 && el("h3", "", "Not in this report"),
    absent.length > 0 && table(["Of", "What", "Why"], absent),
    el("h3", "", "Games"),
    table(["Name", "Machine", "Role", "Engine", "Revision", "Files that differ"], games),
    el("p", "muted", `Play ${about.id}, recorded on ${about.node} by playsync ${play.report.playsync}.`),
  );
  return { element };
}
