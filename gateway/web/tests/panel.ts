import type { Locator, Page } from "@playwright/test";
import { getAt, type Path } from "../src/flow/document";
import { type Api, expect } from "./fixtures";

/** Publishes a placeholder, and opens the editor with `text` as its unpublished work, which therefore may have faults. */
export async function openFlow(page: Page, api: Api, text: string): Promise<void> {
  await api.publish("name: demo\nnodes: [{name: Start, start: {}}, {name: Done, output: {}}]\n");
  await page.goto("/flows/demo");
  await page.getByRole("button", { name: "YAML", exact: true }).click();
  const editor = page.getByRole("textbox", { name: "Flow YAML" });
  await editor.press("ControlOrMeta+a");
  await editor.evaluate((element, pasted) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", pasted);
    element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  }, text);
  await page.getByRole("button", { name: "Canvas", exact: true }).click();
}

/** Selects a node or a sub-node, and returns its settings. */
export async function select(page: Page, name: string): Promise<Locator> {
  await page.getByRole("main").getByText(name, { exact: true }).first().dispatchEvent("click");
  const panel = page.getByRole("complementary", { name: "Settings" });
  await expect(panel.getByRole("heading")).toHaveText(name);
  return panel;
}

/** The unpublished text, as the editor keeps it. */
export function draftOf(page: Page): Promise<string> {
  return page.evaluate(() => {
    const key = Object.keys(localStorage).find((name) => name.startsWith("headrace.draft/"));
    return key ? (JSON.parse(localStorage.getItem(key)!) as { text: string }).text : "";
  });
}

export async function expectAt(page: Page, path: Path, value: unknown): Promise<void> {
  await expect.poll(async () => getAt(await draftOf(page), path)).toEqual(value);
}

export function box(within: Locator, name: string): Locator {
  return within.getByLabel(name, { exact: true });
}
