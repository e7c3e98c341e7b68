import { expect, shots, test } from "./fixtures";

test("a connection is made, edited without its secret, and deleted", async ({ page, api }) => {
  const secret = "not-for-the-browser";
  const held = (): Promise<string> => page.evaluate(() => JSON.stringify([localStorage, sessionStorage, document.body.innerHTML]));
  await page.goto("/connections");
  await expect(page.getByText("No connections yet")).toBeVisible();
  await shots(page, "connections-empty");
  await page.getByRole("button", { name: "New connection" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Name", { exact: true }).fill("shop");
  await dialog.getByLabel("Type", { exact: true }).selectOption("http");
  await dialog.getByLabel("Base URL", { exact: true }).fill(`${api.url}/shop`);
  await dialog.getByLabel("Secret", { exact: true }).fill(secret);
  await dialog.getByRole("button", { name: "Publish" }).click();
  const row = page.getByRole("row", { name: /shop/ });
  await expect(row).toContainText("Stored");
  expect(await held()).not.toContain(secret);

  await page.getByRole("button", { name: "Edit shop" }).click();
  await expect(dialog.getByLabel("Secret", { exact: true })).toHaveValue("");
  await dialog.getByLabel("Base URL", { exact: true }).fill(`${api.url}/shop/v2`);
  await shots(page, "connection-edit");
  await dialog.getByRole("button", { name: "Publish" }).click();
  await expect(row).toContainText("/shop/v2");
  await expect(row).toContainText("Stored");
  await shots(page, "connections");

  await page.getByRole("button", { name: "Delete the connection shop" }).click();
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("No connections yet")).toBeVisible();
});

test.describe("a viewer", () => {
  test.use({ role: "viewer" });
  test("reads the resource pages, and is offered no change", async ({ page, api }) => {
    await api.publish(`kind: connection\nname: shop\ntype: http\nbase_url: ${api.url}\n`);
    await api.publish("kind: guardrail\nname: house\nrules: [{secrets: {}}]\n");
    await api.post("/v1/knowledgeBases/notes:ingest", { documents: [{ id: "memo", text: "Hello." }] });
    await api.post("/v1/budgets", { limit: 5 });
    const pages = { "/connections": "shop", "/guardrails": "house", "/knowledge/notes": "memo", "/usage": "Whole workspace" };
    for (const [path, text] of Object.entries(pages)) {
      await page.goto(path);
      await expect(page.getByRole("row", { name: text })).toBeVisible();
      await expect(page.getByRole("button", { name: /New|Edit|Delete|Remove|Upload|Set|Change|Check/ })).toHaveCount(0);
    }
    await page.goto("/keys");
    await expect(page.getByRole("alert")).toContainText("Ask an admin");
  });
});
