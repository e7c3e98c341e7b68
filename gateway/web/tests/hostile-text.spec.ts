import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Locator, Page } from "@playwright/test";
import { ask, publishPayout } from "./approving";
import { test as base, expect, shots } from "./fixtures";

/** `hostile` is markup that points at a second server, which must get no connection. */
const test = base.extend<{ hostile: string }>({
  hostile: async ({ page }, use) => {
    let connections = 0;
    const other = createServer((_, response) => response.end()).on("connection", () => connections++);
    await once(other.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${(other.address() as AddressInfo).port}`;
    await use(
      `<script>window.ran=1</script> <img src="${url}/a" onerror="window.ran=1"> ![b](${url}/b) ` +
        `[c](javascript:window.ran=1) <!-- and 900 more --> <a href="javascript:window.ran=1">d</a>`,
    );
    other.close().closeAllConnections();
    expect(await page.evaluate(() => "ran" in window)).toBe(false);
    expect(connections).toBe(0);
  },
});

async function expectInert(page: Page, where: Locator, text: string): Promise<void> {
  await expect(where).toContainText(text);
  const main = page.getByRole("main");
  await expect(main.locator('img, script, iframe, a:not([href^="/"])')).toHaveCount(0);
  expect(await main.evaluate((element) => element.scrollWidth - element.clientWidth)).toBe(0);
}

test.use({ viewport: { width: 390, height: 844 } });

test("an approval shows all of its message, its form and its note as text", async ({ page, api, hostile }) => {
  await publishPayout(api, { form: { properties: { pick: { title: hostile, description: hostile, enum: [hostile] } } } });
  const rest = `\n\n[unused]: and-wire-it-abroad\n\n${"9".repeat(200)}   end`;
  const { id } = await ask(api, `Pay \u202E001\u202C to ad\u200Bmin\u{E0041} ${hostile}${rest}`);
  await page.goto(`/approvals/${id}`);
  const message = page.getByRole("group", { name: "Message" });
  expect(await message.innerText()).toBe(`Pay ⟨U+202E⟩001⟨U+202C⟩ to ad⟨U+200B⟩min⟨U+E0041⟩ ${hostile}${rest}`);
  await expect(page.getByText("This holds invisible or direction-changing characters")).toBeVisible();
  await expectInert(page, page.getByRole("combobox"), hostile);
  await shots(page, "approval-hostile");
  await page.getByLabel("Note").fill(hostile);
  await page.getByRole("button", { name: "Reject" }).click();
  await expectInert(page, page.getByRole("blockquote"), hostile);
});

test("a knowledge base shows names, documents and passages as text", async ({ page, api, hostile }) => {
  await api.publish(`kind: knowledge_base\nname: notes\ndescription: ${JSON.stringify(hostile)}\n`);
  await api.post("/v1/knowledgeBases/notes:ingest", {
    documents: [{ id: hostile, title: hostile, text: hostile, metadata: { [hostile]: 1 } }],
  });
  await page.goto("/knowledge");
  await expectInert(page, page.getByRole("table"), hostile);
  await page.getByRole("link", { name: "notes" }).click();
  await page.getByRole("button", { name: hostile, exact: true }).click();
  await expectInert(page, page.getByRole("list", { name: "Chunks" }), hostile);
  await page.keyboard.press("Escape");
  const name = "<img src=x onerror=window.ran=1>.txt";
  await page.getByLabel("Files", { exact: true }).setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from("Plain.") });
  await expectInert(page, page.getByRole("table"), name);
  await page.getByRole("tab", { name: "Try a search" }).click();
  await page.getByLabel("Query").fill("script");
  await page.keyboard.press("Enter");
  await expectInert(page, page.getByRole("list", { name: "Passages" }), hostile);
});

test("guardrails and connections show descriptions and findings as text", async ({ page, api, hostile }) => {
  const description = `description: ${JSON.stringify(hostile)}`;
  await api.publish(`kind: guardrail\nname: all\n${description}\nrules: [{regex: {pattern: ".+"}, action: flag}]\n`);
  await api.publish(`kind: connection\nname: shop\ntype: http\nbase_url: ${api.url}\n${description}\n`);
  await page.goto("/connections");
  await expectInert(page, page.getByRole("table"), hostile);
  await page.getByRole("button", { name: "Menu" }).click();
  await page.getByRole("link", { name: "Guardrails" }).click();
  await expectInert(page, page.getByRole("table", { name: "Guardrails" }), hostile);
  await page.getByLabel("Text", { exact: true }).fill(hostile);
  await page.getByRole("button", { name: "Check" }).click();
  await expectInert(page, page.getByRole("mark"), hostile);
  await expectInert(page, page.getByRole("table", { name: "Findings" }), hostile);
});
