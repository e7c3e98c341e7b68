import { readFile } from "node:fs/promises";
import type { Locator, Page } from "@playwright/test";
import { button, write } from "./editing";
import { type Api, expect, gate, shots, test } from "./fixtures";
import { chat, echo, refund } from "./runs-flows";

async function open(page: Page, api: Api, text: string): Promise<Locator> {
  await api.publish(text);
  await page.goto(`/flows/${/name: (\S+)/.exec(text)![1]}`);
  await page.getByRole("button", { name: "Test", exact: true }).click();
  return page.getByRole("complementary", { name: "Test" });
}

async function say(drawer: Locator, input: string): Promise<Locator> {
  const turns = drawer.getByRole("article", { name: "Turn" });
  const before = await turns.count();
  await drawer.getByRole("textbox", { name: "Input" }).fill(input);
  await drawer.getByRole("button", { name: "Run", exact: true }).click();
  return turns.nth(before);
}

test("streams Markdown, and shows the reply, the tokens and the trace", async ({ page, api, model }) => {
  const held = gate();
  model.say(["Your order **A-17** ", held.wait, "ships today.\n\n- By courier\n- <img src=x>"]);
  const drawer = await open(page, api, chat);
  await expect(drawer.getByText("Try the flow")).toBeVisible();
  await shots(page, "drawer-empty");
  const turn = await say(drawer, "Where is my order?");
  await expect(turn.getByRole("region", { name: "Reply" })).toHaveText("One moment.");
  await expect(turn.getByRole("strong")).toHaveText("A-17");
  await expect(turn.getByText("Running")).toBeVisible();
  await shots(page, "drawer-streaming");
  held.open();
  await expect(turn.getByText("150 tokens")).toBeVisible();
  await expect(turn.getByRole("listitem")).toHaveText(["By courier", "<img src=x>"]);
  await turn.getByRole("link", { name: "Trace" }).click();
  await expect(page.getByRole("treeitem", { name: "Answer, Succeeded" })).toBeVisible();
  await expect(page.getByText("Unpublished")).toBeVisible();
});

test("goes on after the server is killed, and drops the text that was void", async ({ page, api, model, server }) => {
  const held = gate();
  model.say(["A first try", gate().wait], ["The second ", held.wait, "try."]);
  const turn = await say(await open(page, api, chat), "Hello");
  const answer = turn.getByRole("region", { name: "Answer" });
  await expect(answer).toHaveText("A first try");
  const resumed = page.waitForRequest("**/events");
  await server.restart(() => expect(turn.getByText("Reconnecting")).toBeVisible());
  expect((await resumed).headers()["last-event-id"]).toMatch(/^\d+\.\d+-11$/);
  await expect(answer).toHaveText("The second", { timeout: 60_000 });
  await expect(turn.getByText("Reconnecting")).toBeHidden();
  await expect(turn.getByRole("region", { name: "Reply" })).toHaveText(["One moment."]);
  held.open();
  await expect(turn.getByRole("region", { name: "Output" })).toHaveText("The second try.");
});

test("takes a form, and an approval resumes the run with its digits", async ({ page, api }) => {
  const drawer = await open(page, api, refund);
  await drawer.getByLabel(/order/i).fill("A-17");
  await drawer.getByLabel(/amount/i).fill("9007199254740993");
  await drawer.getByRole("button", { name: "Run", exact: true }).click();
  await expect(drawer.getByText("Refund 9007199254740993 for A-17?")).toBeVisible();
  await shots(page, "drawer-approval");
  await drawer.getByRole("button", { name: "Approve" }).click();
  await expect(drawer.getByRole("region", { name: "Output" })).toContainText('"paid": 9007199254740993');

  await drawer.getByRole("tab", { name: "JSON" }).click();
  await say(drawer, '{"order": ');
  await expect(drawer.getByRole("alert")).toContainText("The input is not JSON");
  await say(drawer, '{"order": "A-18"}');
  await expect(drawer.getByRole("alert")).toContainText("amount");
  const turn = await say(drawer, '{"order": "A-18", "amount": 5}');
  await turn.getByRole("button", { name: "Cancel run" }).click();
  await expect(turn.getByText("Cancelled")).toBeVisible();
  await expect(turn.getByRole("button", { name: "Approve" })).toBeHidden();
});

test("a session lasts over turns and a reload, until it is reset", async ({ page, api }) => {
  const drawer = await open(
    page,
    api,
    `name: notes
session_defaults: {notes: ""}
nodes:
  - {name: Start, start: {}}
  - {name: Keep, set: {values: {notes: "{session.notes}{input}"}}}
  - {name: Tell, transform: {value: "{session.notes}"}}
  - {name: Done, output: {}}
`,
  );
  const answer = async (input: string): Promise<Locator> => (await say(drawer, input)).getByRole("region", { name: "Output" });
  await expect(await answer("a")).toHaveText("a");
  await page.reload();
  await page.getByRole("button", { name: "Test", exact: true }).click();
  await expect(drawer.getByRole("region", { name: "Output" })).toHaveText("a");
  await expect(await answer("b")).toHaveText("ab");
  await drawer.getByRole("button", { name: "New session" }).click();
  await expect(await answer("c")).toHaveText("c");
});

test("runs the unsaved text with its secret, and lights its nodes", async ({ page, api, model }) => {
  const held = gate();
  model.say([held.wait, "From my own model."]);
  const drawer = await open(page, api, chat);
  await button(page, "Split").click();
  const own = `---\nkind: connection\nname: own\ntype: local\nbase_url: ${model.url}\nsecret_env: OWN_KEY\n`;
  await write(page, chat.replace("model: {", "model: {model: own/chat, ") + own);
  await drawer.getByLabel("OWN_KEY").fill("not-a-real-key");
  const turn = await say(drawer, "Hello");
  const lit = (state: string): Locator => page.getByRole("img", { name: state, exact: true });
  await expect(lit("running")).toHaveCount(1);
  await expect(lit("succeeded")).toHaveCount(2);
  await shots(page, "drawer-secret");
  held.open();
  await expect(turn.getByRole("region", { name: "Output" })).toHaveText("From my own model.");
  await expect(lit("succeeded")).toHaveCount(4);
  expect(await page.evaluate("JSON.stringify([localStorage, sessionStorage])")).not.toContain("not-a-real-key");
  await drawer.getByRole("button", { name: "New session" }).click();
  await expect(lit("succeeded")).toHaveCount(0);
});

test("a failure names its node and its reason", async ({ page, api, model }) => {
  model.otherwise = () => ({ status: 400, message: "The prompt was refused." });
  const turn = await say(await open(page, api, chat), "Hello");
  await expect(turn.getByRole("alert")).toContainText(/Failed at Answer [A-Z_]+.*The prompt was refused/);
  await shots(page, "drawer-failed");
});

test("shows a picture among the files, and only downloads an SVG", async ({ page, api }) => {
  const drawer = await open(
    page,
    api,
    echo.replace("  - {name: Done", '  - {name: List, transform: {value: "{run.files}"}}\n  - {name: Done'),
  );
  const svg = '<svg xmlns="http://www.w3.org/2000/svg"><title>Logo</title></svg>';
  await drawer.getByLabel("Files to attach").setInputFiles([
    { name: "page.png", mimeType: "image/png", buffer: await page.screenshot({ clip: { x: 0, y: 0, width: 200, height: 90 } }) },
    { name: "logo.svg", mimeType: "image/svg+xml", buffer: Buffer.from(svg) },
  ]);
  const output = (await say(drawer, "Two files")).getByRole("region", { name: "Output" });
  await expect(output.getByRole("img", { name: "page.png" })).toHaveJSProperty("naturalWidth", 200);
  await expect(output.locator("img")).toHaveCount(1);
  const saved = page.waitForEvent("download");
  await output.getByRole("button", { name: "Download logo.svg" }).click();
  expect(await readFile(await (await saved).path(), "utf8")).toBe(svg);
  await shots(page, "drawer-files");
});

test("lists the sources of an answer", async ({ page, api, model }) => {
  await api.post("/v1/knowledgeBases/handbook:ingest", { documents: [{ id: "leave.md", text: "Staff get 25 days of leave." }] });
  model.say("You get 25 days [1].");
  const text = `name: ask
nodes:
  - {name: Start, start: {}}
  - {name: Find, retrieve: {knowledge_base: handbook}}
  - {name: Answer, model: {}}
  - {name: Done, output: {}}
`;
  const sources = (await say(await open(page, api, text), "How many days of leave?")).getByRole("region", { name: "Sources" });
  await sources.getByText("[1] leave.md").click();
  await expect(sources.getByText("Staff get 25 days of leave.")).toBeVisible();
});
