// What the reader is looking at: a moment, the range of time in view, and a finding.

const NARROWEST_SPAN_MS = 200;

class Cursor {
  /**
   * @param {number} duration
   * @param {number} from Where the range in view begins at first.
   */
  constructor(duration, from) {
    this.duration = duration;
    this.t = duration;
    this.from = from;
    this.span = duration - from;
    /** @type {Finding | undefined} */
    this.finding = undefined;
    /** @type {(() => void)[]} */
    this.listeners = [];
    /** @type {number | undefined} The timer that moves the cursor in real time. */
    this.replay = undefined;
  }

  get to() {
    return this.from + this.span;
  }

  /**
   * Where a time lies in the range in view, from 0 to 1.
   * @param {number} t
   */
  share(t) {
    return (t - this.from) / this.span;
  }

  /** @param {() => void} listener */
  listen(listener) {
    this.listeners.push(listener);
  }

  notify() {
    for (const listener of this.listeners) listener();
  }

  /** @param {number} t */
  seek(t) {
    this.t = Math.round(clamp(t, 0, this.duration));
    this.from = clamp(this.from, this.t - this.span, this.t);
    this.notify();
  }

  /** @param {Finding} finding */
  select(finding) {
    this.finding = finding;
    this.seek(finding.t ?? this.duration);
  }

  /**
   * @param {number} factor
   * @param {number} around The time that keeps its place.
   */
  zoom(factor, around = this.t) {
    const share = this.share(around);
    this.span = clamp(this.span / factor, NARROWEST_SPAN_MS, this.duration);
    this.from = around - share * this.span;
    this.pan(0);
  }

  /** @param {number} by */
  pan(by) {
    this.from = clamp(this.from + by, 0, this.duration - this.span);
    this.notify();
  }

  toggleReplay() {
    if (this.replay !== undefined) {
      clearInterval(this.replay);
      this.replay = undefined;
      this.notify();
      return;
    }
    let last = performance.now();
    this.replay = setInterval(() => {
      const now = performance.now();
      this.seek(this.t + now - last);
      last = now;
      if (this.t === this.duration) this.toggleReplay();
    }, 40);
    this.seek(this.t === this.duration ? 0 : this.t);
  }
}

/**
 * `most` wins if the two cross.
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
  return Math.min(most, Math.max(least, value));
}
