// Times, numbers and events as words.

/** @param {number} t */
function clock(t, decimals = 3) {
  const whole = Math.max(0, Math.round(t));
  const seconds = String(Math.floor(whole / 1000) % 60).padStart(2, "0");
  const fraction = String(whole % 1000).padStart(3, "0");
  return `${Math.floor(whole / 60000)}:${seconds}${decimals ? `.${fraction.slice(0, decimals)}` : ""}`;
}

/** @param {number} ms */
function lapse(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60000) return `${(ms / 1000).toFixed(1)} s`;
  return `${Math.floor(ms / 60000)} min ${Math.floor(ms / 1000) % 60} s`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {(string | number | false | undefined)[]} parts */
function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}

/** @param {number} number */
function rounded(number) {
  return Math.abs(number) >= 1000 ? Math.round(number * 10) / 10 : Number(number.toPrecision(4));
}

/** @param {unknown} value */
function exactValue(value) {
  return JSON.stringify(value) ?? "–";
}

/** @param {unknown} value */
function shortValue(value) {
  return JSON.stringify(value, (_key, part) => (typeof part === "number" ? rounded(part) : part)) ?? "–";
}

/** @param {{file?: string, line?: number}} source */
function place(source) {
  return source.file ? source.file + (source.line ? `:${source.line}` : "") : "";
}

/** @param {Act} act */
function inputName(act) {
  if (!act.input) return "everything";
  const { kind, name, value } = act.input;
  const device = kind === "button" || kind === "axis" ? "pad" : kind;
  return (kind === "action" ? name : `${device}:${name}`) + (kind === "axis" ? `=${shortValue(value)}` : "");
}

/**
 * An act in the words of a scenario.
 * @param {Act} act
 * @param {boolean | undefined} secret
 */
function actText(act, secret) {
  switch (act.do) {
    case "click":
      return `click ${act.target}`;
    case "type":
      return `type ${secret ? "(secret)" : `“${act.text}”`}${act.into ? ` into ${act.into}` : ""}`;
    case "call":
      return `call ${act.target}:${act.method}`;
    case "point":
      return `point ${act.at ?? ""}`;
    default:
      return `${act.do} ${inputName(act)}`;
  }
}

/**
 * @param {Deed} deed
 * @param {number} t The moment from which it is seen.
 */
function deedText(deed, t) {
  if (!deed.act.input || deed.end === undefined) return actText(deed.act, deed.secret);
  const input = inputName(deed.act);
  return deed.end > t ? `hold ${input}, still held` : `press ${input} for ${lapse(deed.end - deed.t)}`;
}

/**
 * Empty for a network that is left alone.
 * @param {PlayEvent | undefined} network
 */
function networkText(network) {
  if (!network) return "";
  if (network.cut) return "cut off";
  if (network.text) return network.text;
  const jitter = network.jitter_ms ? ` ±${network.jitter_ms}` : "";
  const delay = (network.delay_ms || network.jitter_ms) && `${network.delay_ms ?? 0}${jitter} ms`;
  return dotted(delay, network.loss && `${network.loss}% loss`);
}

/** @param {PlayEvent} event */
function eventText(event) {
  switch (event.event) {
    case "session":
      return `${event.action ?? event.state}${event.by ? ` by ${event.by}` : ""}`;
    case "state":
      return dotted(event.state, event.reason);
    case "input":
      return dotted(event.act && actText(event.act, event.secret), event.by && `by ${event.by}`);
    case "step":
      return dotted(event.text, place(event), event.ok === false && `failed: ${event.error ?? ""}`);
    case "error": {
      const repeats = (event.count ?? 1) > 1 && `${event.count} times`;
      const summary = dotted(event.text ?? event.kind, place(event), repeats, event.ignored && "ignored");
      return [summary, ...(event.stack ?? [])].join("\n  ");
    }
    case "verdict":
      return dotted(event.passed ? "passed" : "failed", event.text);
    case "network":
      return networkText(event) || "back to normal";
    default: {
      const { t, event: kind, game, ...rest } = event;
      return event.text ?? exactValue(rest);
    }
  }
}

/** @param {PlayEvent} event */
function isFailure(event) {
  return (event.event === "error" && !event.ignored) || event.ok === false || event.passed === false;
}
