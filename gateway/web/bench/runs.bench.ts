import type { Page } from "@playwright/test";
import { expect, test } from "../tests/fixtures";
import { echo, many } from "../tests/runs-flows";
import { median, shows } from "./timing";

const items = [...Array(5000).keys()];
const rounds = 5;

/** Times an action until its result shows, and finds the longest gap between two frames meanwhile. */
async function measure(page: Page, results: Map<string, number[][]>, name: string, action: () => Promise<unknown>): Promise<void> {
  await page.evaluate("window.longestFrame = 0");
  const start = performance.now();
  await action();
  const took = performance.now() - start;
  const frame = await page.evaluate<number>("new Promise((done) => requestAnimationFrame(() => done(longestFrame)))");
  results.set(name, [...(results.get(name) ?? []), [took, frame]]);
}

test("a run of 10,000 steps, and a value of 3 MB", async ({ page, api }) => {
  await page.addInitScript(`
    window.longestFrame = 0;
    let last;
    requestAnimationFrame(function frame() {
      const now = performance.now();
      longestFrame = Math.max(longestFrame, now - (last ?? now));
      last = now;
      requestAnimationFrame(frame);
    });`);
  await api.publish(many);
  await api.publish(echo);
  await api.publish(
    many
      .replace("name: many", "name: held")
      .replace("  - {name: Each", "  - {name: Go, approval: {message: Begin?}}\n  - {name: Each")
      .replace("{from: Start, to: Each}", "{from: Start, to: Go}\n  - {from: Go, to: Each}"),
  );
  const long = await api.run("many", items);
  const records = Array.from({ length: 40_000 }, (_, id) => ({ id, text: "word ".repeat(11) }));
  const large = await api.run("echo", records);
  const exact = await api.post<typeof large>(
    "/v1/flows/echo/runs",
    `{"wait": true, "input": [9007199254740993, ${JSON.stringify(records)}]}`,
  );
  expect([long.state, large.state, exact.state]).toEqual(["SUCCEEDED", "SUCCEEDED", "SUCCEEDED"]);

  const results = new Map<string, number[][]>();
  const time = (name: string, action: () => Promise<unknown>): Promise<void> => measure(page, results, name, action);
  const press = (selector: string): Promise<void> => page.locator(selector).dispatchEvent("click");
  for (let round = 0; round < rounds; round++) {
    await time("Load the page with all steps", () => page.goto(`/runs/${long.id}`).then(() => shows(page, ".run-tools", "10,003 steps")));
    await time("Expand all 15,003 rows", () => press('[aria-label="Expand all"]').then(() => shows(page, ".run-rows", "Shout")));
    await time("Scroll through them in 60 jumps", async () => {
      await page.locator(".run-rows").evaluate(async (rows) => {
        for (let jump = 1; jump <= 60; jump++) {
          rows.scrollTop = (rows.scrollHeight * jump) / 60;
          await new Promise(requestAnimationFrame);
        }
      });
      await shows(page, ".run-rows", "Done");
    });
    await time("Search", () =>
      page
        .locator(".run-tools [type=search]")
        .fill("Each/4321/Shout")
        .then(() => shows(page, ".run-rows", "Item 4321")),
    );
    await time("Open a step", () => press('[title="Each/4321/Shout"]').then(() => shows(page, ".run-side", "ITEM 4321")));

    await page.goto(`/runs/${(await api.run("held", items)).id}`);
    await shows(page, ".run-side", "Begin?");
    await time("Follow 10,000 steps live", () => press(".approval .primary").then(() => shows(page, ".run-tools", "10,004 steps")));
    await time("Load a run with 3 MB of input and of output", () =>
      page.goto(`/runs/${large.id}`).then(() => shows(page, '[aria-label="Input"]', "20,000")),
    );
    await time("The same, with a 16-digit integer in it", () =>
      page.goto(`/runs/${exact.id}`).then(() => shows(page, '[aria-label="Input"]', "9007199254740993")),
    );
  }
  console.log(`| Median of ${rounds} | Took | Longest frame |\n|---|---|---|`);
  for (const [name, samples] of results) {
    console.log(`| ${name} | ${median(samples.map(([took]) => took!))} | ${median(samples.map(([, frame]) => frame!))} |`);
  }
});
