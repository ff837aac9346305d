// The report's page, in a real browser.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch, openReport, tour } from "./browser.mjs";
import { filled } from "./fill.mjs";
import { addImages, samplePlay } from "./sample.mjs";

/** @typedef {import("playwright-core").Page} Page */

const SMALL = { games: 4, seconds: 20, lines: 200 };
const folder = mkdtempSync(join(tmpdir(), "playsync-page-"));
const browser = await launch();
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/**
 * Runs a check on a report, which must also log no error and make no request.
 * @param {ReportData} report
 * @param {(page: Page) => Promise<void>} check
 */
async function onPage(report, check) {
  const file = join(folder, "report.html");
  writeFileSync(file, filled(report));
  const { page, faults } = await openReport(browser, file);
  await check(page);
  assert.deepEqual(faults, []);
  await page.close();
}

/**
 * @param {Page} page
 * @param {string} selector
 * @param {string[]} texts
 */
async function shows(page, selector, ...texts) {
  const shown = (await page.locator(selector).allTextContents()).join("\n");
  for (const text of texts) assert.ok(shown.includes(text), `${selector} lacks "${text}": ${shown}`);
}

/**
 * @param {Page} page
 * @param {string[]} keys
 */
async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** @param {Page} page */
const moment = async (page) => Number(await page.getByRole("slider").getAttribute("aria-valuenow"));

test("it opens on who broke, where, and what that player had just done", async () => {
  const report = samplePlay(SMALL);
  await addImages(browser, report);
  await onPage(report, async (page) => {
    await shows(page, ".what", "guest-2", "laptop", "previously freed", "120 ±30 ms · 5% loss");
    await shows(page, ".where", "res://player.gd:58", "res://controls.gd:12");
    await shows(page, ".culprit", "bomb.position = position");
    await shows(page, ".deed >> nth=0", "−90 ms", "guest-2", "hold set_bomb, still held");
    await shows(page, ".blamed", "guest-2", "40 ms later", "previously freed", "health70");
    await shows(page, ".blamed .held", "set_bomb");
    await shows(page, ".game-card >> nth=0", "Round 2");
    await page.waitForFunction(() => document.images[1].naturalWidth === 960);

    await press(page, "n");
    await shows(page, ".where .differs", "/players/0/x18001816");
    await shows(page, ".what h2", "guest-3");
    await page.getByRole("button", { name: "Ticks before" }).click();
    await shows(page, ".desync", "8991798179817981798", "9001800180018001816");
    await press(page, "4");
    await shows(page, ".plot", "position/1", "Frames a second", "guest-270");
  });
});

test("it skips a long start, and names a poor network", async () => {
  const report = samplePlay(SMALL);
  report.games[2].metrics = { link_ms: { t: [0], v: [3] }, link_missed: { t: [0, 9000], v: [0, 27] } };
  report.events = report.games.flatMap((_game, game) => [
    { t: 0, event: "state", game, state: "starting" },
    { t: 10_000, event: "state", game, state: "playing" },
  ]);
  report.events.sort((one, other) => one.t - other.t);
  await onPage(report, async (page) => {
    await shows(page, "header", "poor network to laptop: up to 27% of heartbeats lost or late");
    await page.getByRole("button", { name: "first 9.5 s" }).click();
    assert.ok(await page.locator(".whole").isHidden());
  });
});

test("markup in every name, log line and value stays text", async () => {
  const markup = `</script><!--<script><img src=x onerror="alert(1)"><a href='x'>&amp;{{script}}$&\u2028`;
  const report = samplePlay(SMALL, (text) => text + markup);
  report.games[1].withheld = markup;
  report.games[1].withheld_recording = markup;
  report.games[2].left_to = markup;
  report.games[0].values = JSON.parse(`{"__proto__": {"t": [0], "v": [{"constructor": 1}]}}`);
  await onPage(report, async (page) => {
    assert.ok((await page.title()).startsWith("Bomber</script>"));
    const seen = await tour(page);
    const texts = [
      "guest-2",
      "laptop",
      "res://player.gd",
      "set_bomb",
      "health",
      "Round 2",
      "world",
      "rock.gd",
      "freed'.",
    ];
    for (const text of texts) assert.ok(seen.includes(text + markup), `${text} is not shown as it was written`);
    await press(page, "/");
    await page.keyboard.insertText("<img src=x");
    await shows(page, ".tools", "200 of 200 lines");
    await shows(page, ".rows mark", "<img src=x");
  });
});

test("a desync of two 64-bit hashes shows their digits, and blames neither of two games", async () => {
  const report = samplePlay({ ...SMALL, games: 2 });
  report.findings.shift();
  report.desyncs = [{ key: "hash", tick: 9, values: [0, 1].map((game) => ({ game, value: `HASH${game}` })) }];
  const file = join(folder, "hashes.html");
  writeFileSync(file, filled(report).replace(/"HASH(.)"/g, "922337203685477580$1"));
  const { page, faults } = await openReport(browser, file);
  await shows(page, ".what h2", "host≠guest-1");
  await shows(page, ".where .differs", "9223372036854775800", "9223372036854775801");
  assert.deepEqual(faults, []);
  await page.close();
});

test("a failed step is shown after the steps that ran, and a crash with its last log lines", async () => {
  const report = samplePlay(SMALL);
  report.findings = [
    { kind: "scenario", fails: true, message: "no control says Join", file: "lobby.play", line: 2, t: 2900 },
    { kind: "crash", fails: true, message: "signal 11", game: 2, t: 13000 },
  ];
  await onPage(report, async (page) => {
    await shows(page, ".source", "click host Host");
    await shows(page, ".culprit", "click guest Join");
    await shows(page, ".before", "type (secret) into Password");
    await press(page, "n");
    await shows(page, ".where", "previously freed");
  });
});

test("its policy refuses a script that is not its own", async () => {
  const file = join(folder, "tampered.html");
  writeFileSync(file, filled(samplePlay(SMALL)).replace("<body>", "<body><script>window.ran = true</script>"));
  const { page, faults } = await openReport(browser, file);
  assert.equal(await page.evaluate(() => "ran" in window), false);
  assert.match(faults.join(), /Content.Security.Policy/);
  await page.close();
});

test("the keyboard moves through time, findings, tabs and pictures", async () => {
  await onPage(samplePlay(SMALL), async (page) => {
    assert.equal(await moment(page), 13000);
    await press(page, "ArrowLeft");
    assert.equal(await moment(page), 12900);
    assert.equal(await page.locator(".blamed .held", { hasText: "set_bomb" }).count(), 0);
    await press(page, "+", "Shift+ArrowRight");
    assert.equal(await moment(page), 13400);
    await press(page, "0", "Home", ".");
    assert.equal(await moment(page), 600);
    await shows(page, ".watched", '"lobby"');
    await press(page, "p");
    await shows(page, ".what", "1 file differs");
    await press(page, "n", "t");
    assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");

    await page.getByRole("tab", { name: "Games" }).focus();
    await press(page, "ArrowRight");
    await shows(page, "[role=tab][aria-selected=true]", "Logs");
    await press(page, "ArrowLeft", ...Array(6).fill("Tab"), "Enter");
    assert.equal(await page.locator(".game-card:visible").count(), 1);
    await press(page, "Enter", "Tab", "Enter");
    await shows(page, "dialog", "host", "Round 2");
    await press(page, "Escape");
    await page.locator("dialog").waitFor({ state: "detached" });
    assert.equal(await moment(page), 13000);

    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await press(page, "5");
    await page.getByRole("button", { name: "Copy" }).press("Enter");
    await page.getByText("Copied.").waitFor();
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), samplePlay(SMALL).scenario);
  });
});

test("100,000 log lines are searched and filtered, and only those in view are drawn", async () => {
  const report = samplePlay({ games: 8, seconds: 100, lines: 100_000 });
  await onPage(report, async (page) => {
    await press(page, "/");
    await shows(page, ".rows [aria-selected=true]", "previously freed");
    assert.ok((await page.locator(".rows > div").count()) < 40);
    await page.keyboard.type(" 99998");
    await shows(page, ".tools", "1 of 100,000 lines");
    await press(page, "Enter");
    assert.equal(await moment(page), 99998);
    await page.getByRole("searchbox").fill("LATE PACKET");
    await page.getByLabel("Game", { exact: true }).selectOption("guest-3");
    const late = report.logs.filter((row) => row[1] === 3 && row[3].startsWith("late packet"));
    await shows(page, ".tools", `${late.length.toLocaleString("en")} of`);
    await page.getByRole("listbox").press("Home");
    await press(page, "ArrowDown");
    await shows(page, ".whole", late[1][3]);
    await page.getByLabel("Kind").selectOption("Errors");
    assert.equal(await page.locator(".rows > div").count(), 0);
  });
});

test("a gap, and what was withheld or dropped, are shown as such", async () => {
  const report = samplePlay(SMALL);
  report.gaps.push({ from: 19000, to: 20000, why: "the disk was full" });
  report.games[1] = {
    name: "guest-1",
    node: "attic",
    withheld: "playsync follow studio",
    withheld_recording: "playsync pair",
  };
  await onPage(report, async (page) => {
    await shows(page, ".game-card >> nth=1", "playsync follow studio", "playsync pair");
    const timeline = page.getByRole("slider");
    await timeline.click({ position: { x: ((await timeline.boundingBox())?.width ?? 0) * 0.33, y: 30 } });
    await shows(page, ".game-card >> nth=3", "Not recorded: laptop could not be reached");
    assert.equal(await page.locator(".game-card >> nth=3").locator(".watched").isVisible(), false);
    await press(page, "End");
    await shows(page, ".game-card >> nth=0", "Not recorded: the disk was full");
    await page.getByRole("button", { name: "2 gaps" }).click();
    await shows(page, "#panel", "0:06.000 to 0:07.200", "run on attic: playsync pair", "Dropped: 1,200 log lines");
  });
});

test("what a large play has left to its leader is shown as such", async () => {
  const report = samplePlay(SMALL);
  report.games[1] = { name: "guest-1", node: "attic", left_to: "studio" };
  report.events = report.events.filter((event) => event.event !== "input" || event.game !== 1);
  await onPage(report, async (page) => {
    await shows(page, ".game-card >> nth=1", "See the report on studio", "input not gathered");
    await page.getByRole("button", { name: "data not gathered" }).click();
    await shows(page, "#panel", "Not gathered: logs, input and pictures", "on studio, which led it");
  });
});

test("a play with nothing in it opens, and one of sixteen games fits a laptop's screen", async () => {
  const report = samplePlay({ ...SMALL, games: 16 });
  const play = { ...report.play, duration_ms: 0, outcome: "interrupted" };
  await onPage({ schema: 1, playsync: "0.1.0", play }, async (page) => {
    assert.match(await tour(page), /No findings.*the part of this play that was recorded/);
  });
  await onPage(report, async (page) => {
    const size = await page.evaluate(() => [
      document.documentElement.scrollWidth,
      document.documentElement.scrollHeight,
    ]);
    assert.deepEqual(size, [1366, 768]);
  });
});
