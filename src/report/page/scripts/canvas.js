// What the timeline and the plots share: a sharp canvas over a range of time, with the cursor on it.

class TimeCanvas {
  /**
   * @param {Cursor} cursor
   * @param {(surface: TimeCanvas) => void} paint
   */
  constructor(cursor, paint) {
    this.cursor = cursor;
    this.paint = paint;
    this.canvas = el("canvas", "");
    this.needle = el("div", "needle");
    this.element = el("div", "time-canvas", this.canvas, this.needle);
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.width = 0;
    this.height = 0;
    this.painted = "";
    new ResizeObserver(() => this.update()).observe(this.element);
    this.element.addEventListener("pointerdown", (event) => {
      this.element.setPointerCapture(event.pointerId);
      cursor.seek(this.timeAt(event));
    });
    this.element.addEventListener("pointermove", (event) => {
      if (this.element.hasPointerCapture(event.pointerId)) cursor.seek(this.timeAt(event));
    });
  }

  /** @param {number} t */
  x(t) {
    return CANVAS_MARGIN + this.cursor.share(t) * (this.width - 2 * CANVAS_MARGIN);
  }

  /** @param {MouseEvent} event */
  timeAt(event) {
    const x = event.clientX - this.element.getBoundingClientRect().left;
    return this.cursor.from + ((x - CANVAS_MARGIN) / (this.width - 2 * CANVAS_MARGIN)) * this.cursor.span;
  }

  /** Moves the needle, and paints again only if the range, the size or the theme has changed. */
  update() {
    this.width = this.element.clientWidth;
    this.height = this.element.clientHeight;
    if (this.width === 0) return;
    this.needle.style.translate = `${this.x(this.cursor.t)}px`;
    const theme = document.documentElement.dataset.theme;
    const wanted = [this.width, this.height, this.cursor.from, this.cursor.span, theme, devicePixelRatio].join();
    if (wanted === this.painted) return;
    this.painted = wanted;
    this.canvas.width = Math.round(this.width * devicePixelRatio);
    this.canvas.height = Math.round(this.height * devicePixelRatio);
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `10px ${themeValue("sans")}`;
    this.paint(this);
  }

  /**
   * Fills a stretch of time with the pen's colour.
   * @param {number} from
   * @param {number} to
   * @param {number} y
   * @param {number} height
   */
  bar(from, to, y, height) {
    const left = Math.max(-2, this.x(from));
    const right = Math.min(this.width + 2, this.x(to));
    if (right >= left) this.pen.fillRect(left, y, Math.max(1.5, right - left), height);
  }

  /**
   * @param {Gap} gap
   * @param {number} y
   * @param {number} height
   */
  hatch(gap, y, height) {
    const left = Math.max(0, this.x(gap.from));
    const right = Math.min(this.width, this.x(gap.to));
    if (right < left) return;
    const pen = this.pen;
    pen.save();
    pen.beginPath();
    pen.rect(left, y, Math.max(2, right - left), height);
    pen.clip();
    pen.clearRect(0, y, this.width, height);
    pen.beginPath();
    for (let x = left - height; x < right; x += 5) {
      pen.moveTo(x, y + height);
      pen.lineTo(x + height, y);
    }
    pen.lineWidth = 1;
    pen.strokeStyle = themeValue("faint");
    pen.stroke();
    pen.restore();
  }

  /**
   * Draws a line at each round time, with its label at the height `labelY`.
   * @param {number} labelY
   */
  ruler(labelY) {
    const least = (this.cursor.span * 70) / this.width;
    const step = RULER_STEPS.find((candidate) => candidate >= least) ?? Math.ceil(least / 3.6e6) * 3.6e6;
    const line = themeValue("line");
    const muted = themeValue("muted");
    for (let t = Math.ceil(this.cursor.from / step) * step; t <= this.cursor.to; t += step) {
      const x = Math.round(this.x(t));
      this.pen.fillStyle = line;
      this.pen.fillRect(x, 0, 1, this.height);
      this.pen.fillStyle = muted;
      if (x < this.width - 36) this.pen.fillText(clock(t, step < 1000 ? 2 : 0), x + 4, labelY);
    }
  }
}

const CANVAS_MARGIN = 8;
const RULER_STEPS = [10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 15e3, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5];
