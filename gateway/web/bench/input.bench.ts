import { expect, test } from "../tests/fixtures";
import { echo } from "../tests/runs-flows";
import { mainThread, median, shows } from "./timing";

const rounds = 3;
const sizes = { "100 kB": 100_000, "1 MB": 1_000_000 };

test("a run with a large input, from the editor to its trace", async ({ page, api }) => {
  await api.publish(echo);
  const count = await mainThread(page);
  const results = new Map<string, number[][]>();
  for (const [column, size] of Object.values(sizes).entries()) {
    async function time(name: string, action: () => Promise<unknown>): Promise<void> {
      const row = results.get(name) ?? results.set(name, []).get(name)!;
      (row[column] ??= []).push(await count(action));
    }
    const input = "A line of some words, as in a pasted document.\n".repeat(size / 40).slice(0, size);
    for (let round = 0; round < rounds; round++) {
      await page.goto("/flows/echo");
      await page.evaluate(() => sessionStorage.clear());
      await page.getByRole("button", { name: "Test", exact: true }).click();
      const box = page.getByRole("textbox", { name: "Input" });
      await box.focus();
      await page.context().grantPermissions(["clipboard-read", "clipboard-write", "local-network-access"]);
      await page.evaluate((text) => navigator.clipboard.writeText(text), input.slice(0, -1));
      await time("Paste the input", () => page.keyboard.press("Control+v"));
      await time("Type a letter after it", () => page.keyboard.type("x"));
      const run = page.getByRole("button", { name: "Run", exact: true });
      await time("Run, and show the output", () => run.dispatchEvent("click").then(() => shows(page, '[aria-label="Output"]', "20,000")));
      const trace = page.getByRole("link", { name: "Trace" });
      const id = (await trace.getAttribute("href"))!.split("/").at(-1);
      expect((await api.get<{ output: string }>(`/v1/runs/${id}`)).output === `${input.slice(0, -1)}x`).toBe(true);
      await time("Open its trace", () => trace.dispatchEvent("click").then(() => shows(page, '.run-side [aria-label="Input"]', "20,000")));
    }
  }
  console.log(`| Main thread, median of ${rounds} | ${Object.keys(sizes).join(" | ")} |\n|---|---|---|`);
  for (const [name, row] of results) console.log(`| ${name} | ${row.map(median).join(" | ")} |`);
});
