import { expect, shots, test } from "./fixtures";

test("findings are marked where they are, after emoji too", async ({ page, api }) => {
  await api.publish("kind: guardrail\nname: house\ndescription: No code names.\nrules: [{words: {list: [project falcon]}}]\n");
  await page.goto("/guardrails");
  await expect(page.getByRole("row")).toHaveText([/Name/, /house/, /pii.*Built in/, /secrets.*Built in/]);
  await page.getByLabel("Text", { exact: true }).fill("😀𝒳 Write to ana@example.org\nabout Project Falcon.");
  const check = page.getByRole("button", { name: "Check" });
  const marks = page.getByRole("mark");
  await check.click();
  await expect(page.getByRole("status")).toContainText("Blocked");
  expect(await marks.allTextContents()).toEqual(["Project Falcon"]);

  await page.getByLabel("Guardrail", { exact: true }).selectOption("pii");
  await expect(marks).toHaveCount(0);
  await check.click();
  await expect(page.getByRole("group", { name: "What passes on" })).toContainText("Write to <EMAIL_ADDRESS>");
  expect(await marks.allTextContents()).toEqual(["ana@example.org"]);
  await shots(page, "guardrails");

  await page.getByLabel("Guardrail", { exact: true }).selectOption("secrets");
  await check.click();
  await expect(page.getByRole("status")).toHaveText("Passed Nothing was found.");
  await page.getByRole("button", { name: "Delete the guardrail house" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByRole("row")).toHaveCount(3);
});

test("a published guardrail replaces the built-in one of its name, and can be edited", async ({ page }) => {
  await page.goto("/guardrails");
  await page.getByRole("button", { name: "New guardrail" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("tab", { name: "YAML" }).click();
  await dialog.getByRole("textbox", { name: "YAML" }).press("ControlOrMeta+A");
  await page.keyboard.insertText("kind: guardrail\nname: pii\nrules: [{words: {list: [falcon]}}]\n");
  await dialog.getByRole("button", { name: "Publish" }).click();
  await page.getByRole("button", { name: "Edit pii" }).click();
  await dialog.getByLabel("Description", { exact: true }).fill("Our own.");
  await shots(page, "guardrail-edit");
  await dialog.getByRole("button", { name: "Publish" }).click();
  await expect(page.getByRole("row")).toHaveText([/Name/, /pii.*Our own/, /secrets.*Built in/]);
});
