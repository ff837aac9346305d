// Light and dark, and the games' colours.

/** Red is left out, since it means failure. */
const GAME_HUES = [255, 155, 305, 70, 200, 345, 120, 280];

/** @param {number} index */
function gameHue(index) {
  return GAME_HUES[index % GAME_HUES.length] + 17 * Math.floor(index / GAME_HUES.length);
}

/** @param {number} index */
function gameColor(index) {
  return `oklch(${themeValue("game-lightness")} 0.14 ${gameHue(index)})`;
}

/** @param {string} variable */
function themeValue(variable) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${variable}`);
}

/**
 * Follows the system's theme, and returns a function that switches to the other.
 * @param {() => void} changed
 */
function followTheme(changed) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  /** @param {boolean} dark */
  const apply = (dark) => {
    root.dataset.theme = dark ? "dark" : "light";
    changed();
  };
  system.addEventListener("change", () => apply(system.matches));
  apply(system.matches);
  return () => apply(root.dataset.theme !== "dark");
}
