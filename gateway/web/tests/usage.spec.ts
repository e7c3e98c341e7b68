import { Api, expect, shots, test } from "./fixtures";

test("usage is summed and grouped", async ({ page, api, model }) => {
  await page.goto("/usage");
  await expect(page.getByText("No model calls in this period")).toBeVisible();
  await shots(page, "usage-empty");
  await api.publish(`kind: connection\nname: priced\ntype: openai\nbase_url: ${model.url}\n`);
  await api.publish(
    "name: chat\nnodes: [{name: Start, start: {}}, {name: Ask, model: {model: priced/gpt-4o}}, {name: Done, output: {}}]\n",
  );
  const backend = new Api(api.url, await api.createKey("caller", "backend"));
  for (const caller of [api, backend, backend]) await caller.run("chat", "Hello");
  await expect(page.getByRole("group", { name: "Total input tokens" })).toContainText("360", { timeout: 40_000 }); // It refreshes every 10 s.
  await expect(page.getByRole("group", { name: "Total cost" })).toContainText("$0.00");
  await expect(page.getByRole("img", { name: "Cost by day" })).toBeVisible();
  await shots(page, "usage");
  const names = page.getByRole("table", { name: "Usage" }).locator("td:first-child");
  for (const [group, expected] of Object.entries({ Model: ["priced/gpt-4o"], Flow: ["chat"], Key: ["backend", "admin"] })) {
    await page.getByLabel("Group by").selectOption(group);
    await expect(names).toHaveText(expected);
  }
  await shots(page, "usage-keys");
  await page.getByLabel("Period").selectOption("Other dates");
  await page.getByLabel("From").fill("2020-01-01");
  await page.getByLabel("Until").fill("2020-01-31");
  await expect(page.getByText("No model calls in this period")).toBeVisible();
});

test("budgets are set, changed and removed", async ({ page, api }) => {
  await api.createKey("caller", "backend");
  await api.post("/v1/budgets", { limit: 500 });
  await page.goto("/usage");
  await page.getByRole("button", { name: "Set a budget" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Key").fill("backend");
  await dialog.getByLabel("Limit").fill("12.50");
  await dialog.getByLabel("For").selectOption("A week");
  await shots(page, "budget-new");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("row", { name: /backend/ })).toContainText("$0.00 of $12.50 a week");
  await page.getByRole("button", { name: "Change the budget of backend" }).click();
  await dialog.getByLabel("Limit").fill("0");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("row", { name: /backend/ })).toContainText("$0.00 of $0.00 a week");
  await shots(page, "budgets");
  await page.getByRole("button", { name: "Remove the budget of backend" }).click();
  await dialog.getByRole("button", { name: "Remove" }).click();
  await expect(page.getByRole("row", { name: /backend/ })).toHaveCount(0);
  expect(await api.get("/v1/budgets")).toMatchObject({ budgets: [{ limit: 500 }] });
});
