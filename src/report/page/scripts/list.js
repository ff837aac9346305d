// A list of timed rows that follows the cursor. Only the rows in view exist as elements.

const ROW_HEIGHT = 22;

class RowList {
  /**
   * @param {string} label
   * @param {Play} play
   * @param {Cursor} cursor
   */
  constructor(label, play, cursor) {
    this.label = label;
    this.play = play;
    this.cursor = cursor;
    /** @type {LogRow[]} */
    this.rows = [];
    /** @type {RegExp | undefined} */
    this.search = undefined;
    /** The last row at or before the cursor, or the one that the reader chose among several of one moment. */
    this.current = -1;
    this.body = el("div", "rows");
    this.element = el("div", { class: "row-list", role: "listbox", tabindex: 0, "aria-label": label }, this.body);
    this.whole = el("pre", { class: "whole", tabindex: 0 });
    this.element.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.element);
    this.body.addEventListener("click", (event) => {
      this.choose(Math.floor((event.clientY - this.body.getBoundingClientRect().top) / ROW_HEIGHT));
    });
    this.element.addEventListener("keydown", (event) => {
      const page = Math.floor(this.element.clientHeight / ROW_HEIGHT);
      const all = this.rows.length;
      /** @type {Record<string, number | undefined>} */
      const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: all, Home: -all };
      const move = moves[event.key];
      if (move === undefined) return;
      event.preventDefault();
      this.choose(this.current + move);
    });
  }

  /**
   * @param {LogRow[]} rows
   * @param {RegExp | undefined} search What to highlight.
   */
  show(rows, search) {
    this.rows = rows;
    this.search = search;
    this.current = -1;
    this.body.style.height = `${rows.length * ROW_HEIGHT}px`;
    this.update();
  }

  /** @param {number} index */
  choose(index) {
    if (this.rows.length === 0) return;
    this.current = clamp(index, 0, this.rows.length - 1);
    const y = this.current * ROW_HEIGHT;
    this.element.scrollTop = clamp(this.element.scrollTop, y + ROW_HEIGHT - this.element.clientHeight, y);
    this.cursor.seek(this.rows[this.current][0]);
  }

  update() {
    if (this.rows[this.current]?.[0] !== this.cursor.t) {
      this.current = countUntil(this.rows, this.cursor.t, (row) => row[0]) - 1;
    }
    const y = this.current * ROW_HEIGHT - this.element.scrollTop;
    const height = this.element.clientHeight;
    if (y < 0 || y > height - ROW_HEIGHT) this.element.scrollTop = this.current * ROW_HEIGHT - height * 0.6;
    this.whole.textContent = this.rows[this.current]?.[3] ?? "";
    this.draw();
  }

  draw() {
    const first = Math.floor(this.element.scrollTop / ROW_HEIGHT);
    const inView = this.rows.slice(first, first + Math.ceil(this.element.clientHeight / ROW_HEIGHT) + 1);
    fill(this.body, ...inView.map((row, offset) => this.rowElement(row, first + offset)));
    this.element.setAttribute("aria-activedescendant", `${this.label}-${this.current}`);
  }

  /**
   * @param {LogRow} row
   * @param {number} index
   */
  rowElement([t, game, level, text], index) {
    const lane = this.play.lane(game);
    const start = text.slice(0, 500);
    // Splitting by a pattern with one group puts the matches at the odd places.
    const pieces = this.search ? start.split(this.search) : [start];
    const element = el(
      "div",
      {
        id: `${this.label}-${index}`,
        class: index > this.current ? "later" : "",
        role: "option",
        "aria-selected": String(index === this.current),
        "aria-posinset": index + 1,
        "aria-setsize": this.rows.length,
        "data-level": level,
      },
      el("i", "", clock(t)),
      lane ? gameLabel(lane) : el("i", "", "playsync"),
      el("span", "level clip", level),
      el("span", "clip", ...pieces.map((piece, position) => (position % 2 ? el("mark", "", piece) : piece))),
    );
    element.style.top = `${index * ROW_HEIGHT}px`;
    return element;
  }
}
