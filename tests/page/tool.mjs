// The commands of .ci/page that work on one report.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { launch, openReport, tour } from "./browser.mjs";
import { filled } from "./fill.mjs";
import { addImages, samplePlay } from "./sample.mjs";

const [command, file, ...rest] = process.argv.slice(2);
const browser = await launch();
try {
  if (command === "sample") {
    const [games = 4, seconds = 48, lines = 600] = rest.map(Number);
    const report = samplePlay({ games, seconds, lines });
    await addImages(browser, report);
    writeFileSync(file, filled(report));
  } else {
    const { page, faults } = await openReport(browser, file, rest[1] === "dark" ? "dark" : "light");
    if (command === "open") {
      const opening = (await page.locator("body").textContent()) ?? "";
      for (const text of rest) assert.ok(opening.includes(text), `the report does not open on "${text}":\n${opening}`);
      await tour(page);
    } else if (command === "shot") {
      if (rest[2]) await page.getByRole("tab", { name: rest[2] }).click();
      await page.screenshot({ path: rest[0] });
    } else {
      const drawn = () =>
        page.evaluate(async () => {
          await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
          return Math.round(performance.now());
        });
      let before = await drawn();
      const protocol = await browser.newBrowserCDPSession();
      const { processInfo } = await protocol.send("SystemInfo.getProcessInfo");
      const work = processInfo.filter(({ type }) => type === "renderer").reduce((sum, { cpuTime }) => sum + cpuTime, 0);
      console.log(`open\t${before} ms, with ${Math.round(work * 1000)} ms of the renderer's CPU`);
      before = await drawn();
      for (const key of ["ArrowLeft", "+", "2", "/", "7", "Escape", "3", "4", "ArrowLeft", "0"]) {
        await page.keyboard.press(key);
        const after = await drawn();
        console.log(`${key}\t${after - before} ms`);
        before = after;
      }
    }
    assert.deepEqual(faults, []);
  }
} finally {
  await browser.close();
}
