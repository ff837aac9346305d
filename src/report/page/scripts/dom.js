// Building elements. Text only ever enters the page as text nodes and attribute values.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes A string is the class.
 * @param {Child[]} children
 */
function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  const all = typeof attributes === "string" ? { class: attributes || undefined } : attributes;
  for (const [key, value] of Object.entries(all)) {
    if (value !== undefined && value !== false) element.setAttribute(key, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/**
 * @param {string | Attributes} attributes
 * @param {() => void} action
 * @param {Child[]} children
 */
function button(attributes, action, ...children) {
  const element = el("button", attributes, ...children);
  element.type = "button";
  element.addEventListener("click", action);
  return element;
}

/**
 * @param {string} symbol
 * @param {string} label
 * @param {() => void} action
 */
function iconButton(symbol, label, action) {
  return button({ class: "icon", title: label, "aria-label": label }, action, symbol);
}

/**
 * One line that is cut to fit, and whole under the pointer.
 * @param {string} className
 * @param {string} text
 */
function clipped(className, text) {
  return el("span", { class: `clip ${className}`, title: text.slice(0, 2000) }, text.slice(0, 500));
}

/**
 * @param {Lane} lane
 */
function gameLabel(lane) {
  const label = el("span", "game", clipped("", lane.game.name));
  label.style.setProperty("--hue", String(gameHue(lane.index)));
  return label;
}

/**
 * Its first choice is all games, and the games follow in their order.
 * @param {Play} play
 */
function gameChooser(play) {
  const names = ["All games", ...play.lanes.map((lane) => lane.game.name)];
  return el("select", { "aria-label": "Game" }, ...names.map((text) => el("option", "", text)));
}

/**
 * @param {Child[]} headings
 * @param {HTMLTableRowElement[]} rows
 */
function table(headings, rows) {
  const cells = headings.map((heading) => el("th", { scope: "col" }, heading));
  return el("table", "", el("thead", "", el("tr", "", ...cells)), el("tbody", "", ...rows));
}

/**
 * @param {string} title
 * @param {Child[]} children
 */
function showDialog(title, ...children) {
  const dialog = el("dialog", { "aria-label": title });
  const closer = iconButton("×", "Close", () => dialog.close());
  fill(dialog, el("header", "", el("h2", "", title), closer), ...children);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
}
