import type { Locator, Page } from "@playwright/test";
import { type Api, expect } from "./fixtures";

export const greet = `# Greets.
name: greet
description: Says hello.
nodes:
  - {name: Start, start: {}}
  - name: Text
    transform:
      template: Hello
  - {name: Done, output: {}}
`;

export function button(within: Page | Locator, name: string): Locator {
  return within.getByRole("button", { name, exact: true });
}

export function yaml(page: Page): Locator {
  return page.getByRole("textbox", { name: "Flow YAML" });
}

export function node(page: Page, name: string): Locator {
  return page.getByRole("group", { name: "Canvas", exact: true }).getByRole("group", { name, exact: true });
}

export function verdict(page: Page): Locator {
  return page.getByRole("region", { name: "Problems" }).getByRole("status");
}

export async function openYaml(page: Page, name = "greet"): Promise<void> {
  await page.goto(`/flows/${name}`);
  await button(page, "YAML").click();
}

/** Pastes over the whole text. */
export async function write(page: Page, text: string): Promise<void> {
  await yaml(page).press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
}

export async function askToPublish(page: Page): Promise<Locator> {
  await expect(verdict(page)).toHaveText("No problems");
  await button(page, "Publish").click();
  return page.getByRole("dialog", { name: "Publish" });
}

export async function publish(page: Page): Promise<void> {
  const dialog = await askToPublish(page);
  await button(dialog, "Publish").click();
  await expect(dialog).toBeHidden();
}

export function stored(api: Api, name = "greet", kind = "flow"): Promise<{ source: string; revision: number }> {
  return api.get(`/v1/definitions/${kind}/${encodeURIComponent(name)}`);
}

export async function choose(page: Page, name: string, content: string | Buffer): Promise<Locator> {
  await page.goto("/flows");
  const chooser = page.waitForEvent("filechooser");
  await button(page, "Import").click();
  await (await chooser).setFiles({ name, mimeType: "application/octet-stream", buffer: Buffer.from(content) });
  return page.getByRole("dialog", { name: `Import ${name}` });
}

export async function create(page: Page, name: string): Promise<void> {
  await page.goto("/flows");
  await button(page, "New flow").click();
  await page.getByLabel("Name", { exact: true }).fill(name);
  await button(page, "Create").click();
  await expect(page.getByRole("heading", { name, exact: true })).toBeVisible();
}
