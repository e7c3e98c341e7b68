import { readFileSync } from "node:fs";
import { askToPublish, button, greet, node, openYaml, publish, stored, verdict, write, yaml } from "./editing";
import { expect, gate, shots, test } from "./fixtures";

test.beforeEach(({ api }) => api.publish(greet));

test("the YAML and the canvas stay in step, with one history", async ({ page }) => {
  await page.goto("/flows/greet");
  await button(page, "Split").click();
  await write(page, greet.replace("name: Text", "name: Welcome"));
  await node(page, "Welcome").click();
  await page.getByRole("textbox", { name: /^Template/i }).fill("Good day");
  await expect(yaml(page)).toContainText("Good day");
  await shots(page, "split");
  await yaml(page).press("ControlOrMeta+z");
  await expect(page.getByRole("textbox", { name: /^Template/i })).toHaveValue("Hello");
  await button(page, "Undo").click();
  await expect(node(page, "Text")).toBeVisible();
  await expect(page.getByText("Unpublished changes")).toBeHidden();
  await yaml(page).press("ControlOrMeta+Shift+z");
  await expect(node(page, "Welcome")).toBeVisible();

  await yaml(page).press("ControlOrMeta+End");
  await page.keyboard.type('  - "oops');
  await expect(page.getByText("last good picture")).toBeVisible();
  await expect(node(page, "Welcome")).toBeVisible();
  await expect(verdict(page)).toHaveText("1 problem");
  await expect(button(page, "Publish")).toBeDisabled();
  await shots(page, "broken");
});

test("a problem leads to its node, or to its line", async ({ page }) => {
  await openYaml(page);
  await write(page, greet.replace("Hello", '"{{ Nobody_output }}"'));
  const problem = page.getByRole("region", { name: "Problems" }).getByRole("button", { name: /^Line 8/ });
  await problem.click();
  await expect(yaml(page)).toBeFocused();
  await expect(yaml(page).locator(".cm-activeLine .cm-lintRange-error").first()).toContainText("Nobody");
  await button(page, "Canvas").click();
  await problem.click();
  await expect(page.getByRole("textbox", { name: /^Template/i })).toHaveAttribute("aria-invalid", "true");
  await shots(page, "problem");
});

test("an answer about an earlier text is dropped, and a failed check can be tried again", async ({ page }) => {
  await openYaml(page);
  const [asked, held, answered] = [gate(), gate(), gate()];
  await page.route("**/v1/definitions:validate", async (route) => {
    if (route.request().postData()!.includes("Offline")) return route.abort();
    if (!route.request().postData()!.includes("transfrom")) return route.continue();
    const response = await route.fetch();
    asked.open();
    await held.wait;
    await route.fulfill({ response });
    answered.open();
  });
  await write(page, greet.replace("transform", "transfrom"));
  await asked.wait;
  await write(page, greet.replace("Hello", "Hi"));
  await expect(verdict(page)).toHaveText("No problems");
  held.open();
  await answered.wait;
  await publish(page);

  await write(page, greet.replace("Hello", "Offline"));
  await expect(verdict(page)).toContainText("Not checked");
  await page.unroute("**/v1/definitions:validate");
  await button(page, "Check again").click();
  await expect(verdict(page)).toHaveText("No problems");
});

test("export gives the text as it stands", async ({ page }) => {
  await openYaml(page);
  const text = `${greet}session_defaults: {big: 9007199254740993}\n`;
  await write(page, text);
  const saved = page.waitForEvent("download");
  await button(page, "Export").click();
  expect((await saved).suggestedFilename()).toBe("greet.yaml");
  expect(readFileSync(await (await saved).path(), "utf8")).toBe(text);
});

test("publishing names the file's other documents, and replaces none unasked", async ({ page, api }) => {
  const house = "kind: guardrail\nname: house\nrules:\n  - words: {list: [falcon]}\n";
  await api.publish(house);
  await openYaml(page);
  await write(
    page,
    `${greet}---\n${house.replace("falcon", "eagle")}---\nkind: connection\nname: shop\ntype: http\nbase_url: https://shop.example\nsecret_env: SHOP_KEY\n`,
  );
  const dialog = await askToPublish(page);
  await expect(dialog).toContainText("The guardrail house exists already");
  await button(dialog, "Take theirs").click();
  await expect(dialog).toContainText("3 documents");
  await expect(dialog.getByLabel("Secret SHOP_KEY")).toHaveAttribute("required");
  await dialog.getByLabel("Secret SHOP_KEY").fill("a-secret");
  await shots(page, "publish");
  await button(dialog, "Publish").click();
  await expect(page.getByText("Stored on their own: guardrail house, connection shop.")).toBeVisible();
  await expect(yaml(page)).not.toContainText("falcon");
  expect(await stored(api, "house", "guardrail")).toMatchObject({ source: house, revision: 1 });
  expect((await stored(api, "shop", "connection")).revision).toBe(1);
});

test("a flow renamed to an existing name leaves that one alone", async ({ page, api }) => {
  await api.publish(greet.replace("name: greet", "name: other"));
  await openYaml(page);
  await write(page, greet.replace("name: greet", "name: other").replace("Hello", "Mine"));
  const dialog = await askToPublish(page);
  await expect(dialog).toContainText("The flow other exists already");
  await button(dialog, "Rename mine").click();
  await page.getByRole("dialog").getByLabel("Name", { exact: true }).fill("third");
  await button(page, "Rename").click();
  await expect(dialog).toContainText("greet stays as it is");
  await button(dialog, "Publish").click();
  await expect(page).toHaveURL(/\/flows\/third$/);
  const outputs = await Promise.all(["greet", "other", "third"].map(async (name) => (await api.run(name)).output));
  expect(outputs).toEqual(["Hello", "Hello", "Mine"]);
});

test("revisions show their changes, take an alias and roll back", async ({ page, api }) => {
  await api.publish(greet.replace("Hello", "Hi"));
  await openYaml(page);
  await button(page, "Revisions").click();
  const diff = page.getByRole("figure", { name: "From revision 1 to 2" });
  await expect(diff.getByRole("deletion")).toHaveText("template: Hello");
  await expect(diff.getByRole("insertion")).toHaveText("template: Hi");
  await page.getByLabel("Alias", { exact: true }).fill("prod");
  await button(page, "Point at revision 2").click();
  await expect(button(page, "Remove the alias prod")).toBeVisible();
  await shots(page, "revisions");
  await page.getByRole("button", { name: /^Revision 1/ }).click();
  await button(page, "Roll back to revision 1").click();
  await expect(yaml(page)).toContainText("Hello");
  expect(await stored(api)).toMatchObject({ source: greet, revision: 3 });
  expect((await stored(api, "greet@prod")).revision).toBe(2);
  await button(page, "Revisions").click();
  await page.getByRole("button", { name: /^Revision 2/ }).click();
  await button(page, "Remove the alias prod").click();
  await expect(button(page, "Remove the alias prod")).toBeHidden();
  await expect(stored(api, "greet@prod")).rejects.toThrow("404");
});

test("a flow that is not there says so", async ({ page }) => {
  await page.goto("/flows/nothing");
  await page.getByRole("link", { name: "Go to the list of flows" }).click();
  await expect(page.getByRole("table", { name: "Flows" })).toBeVisible();
});

test.describe("a viewer", () => {
  test.use({ role: "viewer" });
  test("reads everything and changes nothing", async ({ page }) => {
    await page.goto("/flows");
    await expect(button(page, "How to call greet")).toBeVisible();
    await expect(page.getByRole("button", { name: /New flow|Import|Delete/ })).toHaveCount(0);
    await page.getByRole("link", { name: "greet", exact: true }).click();
    await button(page, "Split").click();
    await node(page, "Text").click();
    await page.keyboard.press("Delete");
    await expect(page.getByRole("textbox", { name: /^Template/i })).not.toBeEditable();
    await write(page, "gone");
    await expect(yaml(page)).toContainText("template: Hello");
    await shots(page, "viewer");
    await button(page, "Revisions").click();
    await expect(page.getByRole("figure")).toBeVisible();
    await expect(page.getByRole("button", { name: /Publish|Test|Point at/ })).toHaveCount(0);
  });
});
