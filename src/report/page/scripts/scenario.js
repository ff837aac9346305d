// The scenario that repeats the play, to copy.

/**
 * @param {Play} play
 * @returns {Panel}
 */
function scenarioPanel(play) {
  const scenario = play.report.scenario;
  if (!scenario) return { element: el("p", "empty", "No input was recorded, so there is no scenario.") };
  const text = el("pre", { class: "scenario", tabindex: 0 }, scenario);
  const outcome = el("span", { role: "status" });
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(scenario);
      outcome.textContent = "Copied.";
    } catch {
      getSelection()?.selectAllChildren(text);
      outcome.textContent = "This browser would not copy it. It is selected: press Ctrl+C or ⌘C.";
    }
  };
  const advice = el("span", "muted", "Save it as repeat.play, then: ", el("code", "", "playsync run repeat.play"));
  return {
    element: el("div", "scenario-panel card", el("div", "tools row", button("", copy, "Copy"), advice, outcome), text),
  };
}
