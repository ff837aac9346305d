// The tabs below the timeline. A panel is built when it is first shown, and kept up to date only while it is.

/** @typedef {{title: string, count?: number, build: () => Panel}} Tab */

class Tabs {
  /**
   * @param {Tab[]} tabs
   * @param {Cursor} cursor
   */
  constructor(tabs, cursor) {
    this.tabs = tabs;
    /** @type {Panel[]} */
    this.panels = [];
    this.current = 0;
    this.buttons = tabs.map((tab, index) =>
      button(
        { role: "tab", id: `tab-${index}`, "aria-controls": "panel" },
        () => this.show(index),
        tab.title,
        tab.count !== undefined && el("span", "count", tab.count.toLocaleString("en")),
      ),
    );
    this.bar = el("div", { class: "tabs", role: "tablist" }, ...this.buttons);
    this.body = el("section", { id: "panel", role: "tabpanel" });
    this.bar.addEventListener("keydown", (event) => {
      if (event.key !== "ArrowLeft" && event.key !== "ArrowRight") return;
      event.preventDefault();
      this.focus((this.current + (event.key === "ArrowRight" ? 1 : tabs.length - 1)) % tabs.length);
    });
    cursor.listen(() => this.panels[this.current]?.update?.());
  }

  /** @param {number} index */
  show(index) {
    this.current = index;
    for (const [position, tab] of this.buttons.entries()) {
      tab.ariaSelected = String(position === index);
      tab.tabIndex = position === index ? 0 : -1;
    }
    this.panels[index] ??= this.tabs[index].build();
    this.body.setAttribute("aria-labelledby", `tab-${index}`);
    fill(this.body, this.panels[index].element);
    this.panels[index].update?.();
  }

  /** @param {number} index */
  focus(index) {
    if (!this.tabs[index]) return;
    this.show(index);
    this.buttons[index].focus();
  }

  /** Puts the focus in this tab's search, or else in that of the logs. */
  search() {
    if (!this.body.querySelector("input")) this.show(this.tabs.findIndex((tab) => tab.title === "Logs"));
    this.body.querySelector("input")?.select();
    this.body.querySelector("input")?.focus();
  }
}
