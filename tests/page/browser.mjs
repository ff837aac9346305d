// Opens reports in Chromium, and notes whatever a report must never do.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

/** @typedef {import("playwright-core").Browser} Browser */
/** @typedef {import("playwright-core").Page} Page */

/** @type {typeof import("playwright-core")} Only `require` looks in NODE_PATH. */
const { chromium } = createRequire(import.meta.url)("playwright-core");

const PATIENCE_MS = 120_000;

export function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"], timeout: PATIENCE_MS });
}

/**
 * @param {Browser} browser
 * @param {string} file
 * @param {"light" | "dark"} colorScheme
 */
export async function openReport(browser, file, colorScheme = "light") {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 }, colorScheme });
  page.setDefaultTimeout(PATIENCE_MS);
  const url = pathToFileURL(file).href;
  /** @type {string[]} Chromium reports a breach of the Content-Security-Policy on the console. */
  const faults = [];
  page.on("console", (message) => {
    if (message.type() === "error") faults.push(`console: ${message.text()}`);
  });
  page.on("pageerror", (error) => faults.push(`exception: ${error.stack}`));
  page.on("request", (request) => {
    if (request.url() !== url && !request.url().startsWith("data:")) faults.push(`request: ${request.url()}`);
  });
  await page.goto(url);
  return { page, faults };
}

/**
 * Shows every finding and every tab, and returns all the text that was on the page.
 * @param {Page} page
 */
export async function tour(page) {
  let seen = "";
  const look = async () => {
    const foreign =
      "a, script, style, link, iframe, object, embed, svg, form, [onerror], img:not([src^='data:image/'])";
    assert.equal(await page.locator("body").locator(foreign).count(), 0, "a text became an element");
    seen += await page.locator("body").textContent();
  };
  for (let left = await page.locator(".finding option").count(); left > 0; left -= 1) {
    await page.keyboard.press("n");
    await look();
  }
  const tabs = await page.getByRole("tab").count();
  assert.ok(tabs > 0, `the report did not open: ${await page.locator("body").innerText()}`);
  for (let tab = 1; tab <= tabs; tab += 1) {
    await page.keyboard.press(String(tab));
    await look();
  }
  return seen;
}
