import { getAt } from "../src/flow/document";
import { expect, shots, test } from "./fixtures";
import { box } from "./panel";

const helper = "kind: agent\nname: helper # stays\ndescription: Answers questions about orders\nsystem_prompt: Be brief.\n";
type Stored = { source: string; revision: number };

test("an agent is made, tried and deleted", async ({ page, api, model }) => {
  await page.goto("/agents");
  await expect(page.getByText("No agents yet")).toBeVisible();
  await shots(page, "agents-empty");
  await page.getByRole("button", { name: "New agent" }).click();
  const dialog = page.getByRole("dialog");
  await box(dialog, "Name").fill("Sums 一");
  await box(dialog, "Description").fill("Does arithmetic for other agents");
  await box(dialog, "System prompt").fill("Use the calculator. {nonsense}");
  await expect(box(dialog, "System prompt")).toHaveAccessibleDescription(/no key "nonsense"/);
  await dialog.getByRole("button", { name: "Publish" }).click();
  await expect(dialog.getByRole("alert")).toContainText("Nothing was published");
  await shots(page, "agent-editor");
  await box(dialog, "System prompt").fill("Use the calculator.");
  await box(dialog, "Add to Tools").click();
  await box(dialog, "Kind").selectOption("calculator");
  await dialog.getByRole("button", { name: "Publish" }).click();

  model.say({ tool: "calculator", arguments: { expression: "6*7" } }, "It is 42.");
  await page.getByRole("button", { name: "Try Sums 一" }).click();
  await page.getByRole("textbox", { name: "Input" }).fill("Six sevens?");
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await expect(page.getByRole("log")).toContainText("It is 42.");
  expect(JSON.stringify(model.requests[1]!.messages)).toMatch(/Use the calculator.*Six sevens.*42/);
  await shots(page, "agents-try");

  await page.getByRole("button", { name: "Delete the agent Sums 一" }).click();
  await dialog.getByRole("button", { name: "Delete", exact: true }).click();
  await expect(page.getByText("No agents yet")).toBeVisible();
  expect(await api.get("/v1/definitions/agent")).not.toHaveProperty("definitions.0");
});

test("unsaved work survives a reload, and meets another's edit as a conflict", async ({ page, api }) => {
  await api.publish(helper);
  await page.goto("/agents");
  await page.getByRole("button", { name: "Edit helper" }).click();
  const dialog = page.getByRole("dialog");
  await box(dialog, "System prompt").fill("Be kind.");
  await api.publish(helper.replace("brief", "exact"));
  await page.reload();
  await expect(box(dialog, "System prompt")).toHaveValue("Be kind.");
  await dialog.getByRole("tab", { name: "YAML" }).click();
  await expect(dialog.getByRole("textbox", { name: "YAML" })).toContainText("system_prompt: Be kind.");
  await dialog.getByRole("button", { name: "Publish" }).click();
  await expect(dialog.getByRole("figure", { name: "Their changes" }).getByRole("insertion")).toHaveText("system_prompt: Be exact.");
  await shots(page, "agent-conflict");
  expect((await api.get<Stored>("/v1/definitions/agent/helper")).revision).toBe(2);
  await dialog.getByRole("button", { name: "Keep mine" }).click();
  await dialog.getByRole("button", { name: "Publish" }).click();
  await expect(dialog).toBeHidden();
  expect((await api.get<Stored>("/v1/definitions/agent/helper")).source).toBe(helper.replace("brief", "kind"));
});

test("two edits of a document are merged, and a deletion loses no work", async ({ page, api }) => {
  await api.publish(helper);
  await page.goto("/agents?edit=helper");
  const dialog = page.getByRole("dialog");
  const publish = dialog.getByRole("button", { name: "Publish" });
  await box(dialog, "System prompt").fill("Be kind.");
  await api.publish(helper.replace("orders", "refunds"));
  await publish.click();
  await dialog.getByRole("button", { name: "Merge both" }).click();
  await expect(box(dialog, "Description")).toHaveValue(/refunds/);
  await api.call("DELETE", "/v1/definitions/agent/helper");
  await publish.click();
  await expect(dialog.getByRole("alert")).toContainText("was deleted");
  await dialog.getByRole("button", { name: "Keep mine" }).click();
  await publish.click();
  await expect(dialog).toBeHidden();
  expect((await api.get<Stored>("/v1/definitions/agent/helper")).source).toBe(helper.replace("orders", "refunds").replace("brief", "kind"));
});

test("a new document replaces no other, and is not published past YAML that does not parse", async ({ page, api }) => {
  await api.publish(helper);
  await page.goto("/agents?edit=");
  const dialog = page.getByRole("dialog");
  await box(dialog, "Name").fill("helper");
  await dialog.getByRole("button", { name: "Publish" }).click();
  await expect(dialog.getByRole("alert")).toContainText("is taken");
  await box(dialog, "Name").fill("other");
  await dialog.getByText("More settings").click();
  await box(dialog, "Options").fill("seed: [1");
  await dialog.getByRole("tab", { name: "YAML" }).click();
  await dialog.getByRole("button", { name: "Publish" }).click();
  await expect(box(dialog, "Options")).toHaveValue("seed: [1");
  await box(dialog, "Options").fill("seed: 1");
  await dialog.getByRole("button", { name: "Publish" }).click();
  await expect(dialog).toBeHidden();
  expect(await api.get("/v1/definitions/agent/other")).toMatchObject({ revision: 1, source: expect.stringContaining("seed: 1") });
});

test("a connection's secret is sent, and never stored in the browser", async ({ page, api }) => {
  await page.goto("/connections");
  const open = page.getByRole("button", { name: "New connection" }).first();
  await open.click();
  const dialog = page.getByRole("dialog");
  await box(dialog, "Name").fill("shop");
  await box(dialog, "Type").selectOption("http");
  await box(dialog, "Base URL").pressSequentially("https://ann:hunter2@shop.example");
  await box(dialog, "Secret").fill("hunter2");
  await dialog.getByText("More settings").click();
  await box(dialog, "Add to Headers").click();
  await box(dialog, "Headers 1 value").fill("hunter2");
  await shots(page, "connection-editor");
  expect(await page.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]))).not.toContain("hunter2");
  await page.reload();
  await open.click();
  await expect(box(dialog, "Name")).toHaveValue("shop");
  await expect(box(dialog, "Secret")).toHaveValue("");
  await box(dialog, "Base URL").fill("https://shop.example");
  await box(dialog, "Secret").fill("hunter2");
  const sent = page.waitForRequest("**/v1/definitions:publish");
  await dialog.getByRole("button", { name: "Publish" }).click();
  expect((await sent).postDataJSON()).toMatchObject({ secrets: { SHOP_KEY: "hunter2" } });
  await expect(dialog).toBeHidden();
  expect((await api.get<Stored>("/v1/definitions/connection/shop")).source).toContain("secret_env: SHOP_KEY");
});

test("a guardrail's rule is one of several checks", async ({ page, api }) => {
  await page.goto("/guardrails");
  await page.getByRole("button", { name: "New guardrail" }).click();
  const dialog = page.getByRole("dialog");
  await box(dialog, "Name").fill("contact");
  await box(dialog, "Add to Rules").click();
  await box(dialog, "Action").selectOption("mask");
  await box(dialog, "Check").selectOption("pii");
  await box(dialog, "EMAIL_ADDRESS").check();
  await shots(page, "guardrail-editor");
  await dialog.getByRole("button", { name: "Publish" }).click();
  await expect(dialog).toBeHidden();
  const { source } = await api.get<Stored>("/v1/definitions/guardrail/contact");
  expect(getAt(source, ["rules"])).toEqual([{ action: "mask", pii: { entities: ["EMAIL_ADDRESS"] } }]);
});

test.describe("a viewer", () => {
  test.use({ role: "viewer" });
  test("reads an agent, and can change nothing", async ({ page, api }) => {
    await api.publish(helper);
    await page.goto("/agents");
    await page.getByRole("button", { name: "View helper" }).click();
    await expect(box(page.getByRole("dialog"), "System prompt")).toBeDisabled();
    await expect(page.getByRole("button", { name: /Publish|New agent|Delete|Try/ })).toHaveCount(0);
  });
});
