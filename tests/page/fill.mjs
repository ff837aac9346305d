// Fills the page's template, as `playsync report` does.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";

const source = new URL("../../src/report/page/", import.meta.url);

/** @param {string} path */
const read = (path) => readFileSync(new URL(path, source), "utf8");

/** @param {string} folder */
const joined = (folder) =>
  readdirSync(new URL(folder, source))
    .sort()
    .map((file) => read(`${folder}/${file}`))
    .join("");

/** @param {string} text */
const hash = (text) => createHash("sha256").update(text).digest("base64");

/** @param {ReportData} report */
export function filled(report) {
  const style = joined("styles");
  const script = joined("scripts");
  /** @type {Record<string, string>} */
  const marks = {
    style,
    script,
    "style-hash": hash(style),
    "script-hash": hash(script),
    report: JSON.stringify(report).replaceAll("<", "\\u003c"),
  };
  return read("page.html").replace(/{{([a-z-]+)}}/g, (_mark, name) => marks[name]);
}
