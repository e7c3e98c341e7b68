import type { Page } from "@playwright/test";
import { type Api, expect, test } from "../tests/fixtures";
import { largeFlow } from "../tests/flows";
import { frame, mainThread, median, shows } from "./timing";

const rounds = 3;
const moves = 20;

async function edit(page: Page, api: Api, size: number): Promise<void> {
  await api.publish(largeFlow(size));
  const results = new Map<string, number[]>();
  const count = await mainThread(page);
  async function time(name: string, action: () => Promise<unknown>, times = 1): Promise<void> {
    results.set(name, [...(results.get(name) ?? []), (await count(action)) / times]);
  }

  async function work(view: string, name: string): Promise<void> {
    const node = `.react-flow__node[data-id="${name}"]`;
    async function aim(): Promise<{ x: number; y: number }> {
      const box = (await page.locator(node).boundingBox())!;
      // Off centre, since the handles of a tiny node are within a pixel of it.
      const point = { x: Math.ceil(box.x + box.width / 20), y: Math.round(box.y + box.height / 2) };
      await page.mouse.move(point.x, point.y);
      return point;
    }
    await aim();
    await time(`Select a node and show its form, ${view}`, async () => {
      await page.mouse.down();
      await page.mouse.up();
      await shows(page, `${node}.selected`, name);
    });
    await page.getByRole("textbox", { name: /^Template/i }).fill("");
    await time(`Type a letter in the form, ${view}`, () => page.keyboard.type("hello").then(() => shows(page, node, "hello")), 5);
    const { x, y } = await aim();
    await page.mouse.down();
    await time(
      `Drag, for each frame, ${view}`,
      async () => {
        for (let i = 1; i <= moves; i++) await page.mouse.move(x - 3 * i, y).then(() => frame(page));
      },
      moves,
    );
    await time(`Drop, ${view}`, () => page.mouse.up());
    expect((await aim()).x).toBeLessThan(x - moves);
  }

  for (let round = 0; round < rounds; round++) {
    await page.goto("/flows");
    const link = page.getByRole("table", { name: "Flows" }).getByRole("link", { name: "large", exact: true });
    await link.waitFor();
    await time("Open, with layout", () => link.dispatchEvent("click").then(() => shows(page, ".react-flow__nodes", "Check 1")));
    await work("near", "Yes 1");
    await page.getByRole("button", { name: "Fit to view" }).click();
    const drawn = page.locator('.react-flow__node[data-id^="No "]');
    await expect.poll(() => drawn.count()).toBeGreaterThan(70);
    // A longer flow than 300 nodes is now too small for the pointer.
    while (await drawn.evaluateAll(([node]) => node!.getBoundingClientRect().height < 3)) {
      await page.getByRole("group", { name: "Canvas", exact: true }).press("+");
      await frame(page);
    }
    await work("zoomed out", await drawn.evaluateAll((nodes) => nodes[nodes.length >> 1]!.dataset.id!));
    await time("Duplicate a node", () => page.keyboard.press("Control+d").then(() => shows(page, ".react-flow__nodes", `No ${size / 4}`)));
    await time("Lay out", () => page.keyboard.press("l"));
    await page.goto("/flows");
    await page.evaluate(() => {
      for (const key of Object.keys(localStorage)) if (key !== "headrace.key") localStorage.removeItem(key);
    });
  }
  console.log(`| ${size} nodes, median of ${rounds} | Main thread |\n|---|---|`);
  for (const [name, samples] of results) console.log(`| ${name} | ${median(samples)} |`);
}

for (const size of [300, 1000]) test(`a flow of ${size} nodes`, ({ page, api }) => edit(page, api, size));
