import { button, create, node, publish, verdict } from "./editing";
import { expect, shots, test } from "./fixtures";

test("a flow is built, tried, approved and published, and its run is in the list", async ({ page, model }) => {
  model.say({ tool: "calculator", arguments: { expression: "3 * 14" } }, "We owe you 42.");
  const settings = page.getByRole("complementary", { name: "Settings" });
  const drawer = page.getByRole("complementary", { name: "Test" });
  async function add(kind: string, after: string): Promise<void> {
    await node(page, after).click();
    await page.getByRole("searchbox", { name: "Search nodes" }).fill(kind);
    await button(page, `Add ${kind}`).click();
    await expect(settings.getByRole("heading", { name: kind, exact: true })).toBeVisible();
  }
  async function run(input: string): Promise<void> {
    await drawer.getByRole("textbox", { name: "Input" }).fill(input);
    await button(drawer, "Run").click();
  }

  await create(page, "refunds");
  await add("Condition", "Start");
  await settings.getByLabel("Operator", { exact: true }).selectOption("not_contains");
  await settings.getByLabel("Value", { exact: true }).fill("refund");
  // The port true has taken over the edge to Done, so the agent goes on the free port, false.
  await add("Agent", "Condition");
  await settings.getByLabel("System prompt", { exact: true }).fill("Work out what we owe.");
  await button(page, "Add tool to Agent").click();
  await button(page.getByRole("dialog"), "Add Calculator").click();
  await add("Approval", "Agent");
  await settings.getByLabel("Message", { exact: true }).fill("Send this? {Agent.response}");
  await button(page, "Connect to…").click();
  await page.getByRole("dialog").getByLabel("Port", { exact: true }).selectOption("approve");
  await page.getByRole("dialog").getByLabel("To", { exact: true }).selectOption("Done");
  await button(page.getByRole("dialog"), "Connect").click();
  await expect(verdict(page)).toHaveText("No problems");

  await button(page, "Test").click();
  await run("Thank you");
  await expect(drawer.getByRole("region", { name: "Output" })).toHaveText("Thank you");
  expect(model.requests).toHaveLength(0);
  await run("Please refund three cups at 14 each");
  await expect(drawer.getByText("Send this? We owe you 42.")).toBeVisible();
  expect(model.requests[0]!.messages[0]).toMatchObject({ role: "system", content: "Work out what we owe." });
  expect(model.requests[1]!.messages.at(-1)).toMatchObject({ role: "tool", content: "42" });
  await shots(page, "journey");
  await button(drawer, "Approve").click();
  await expect(drawer.getByRole("region", { name: "Output" })).toHaveText(["Thank you", "We owe you 42."]);

  await publish(page);
  await page.getByRole("link", { name: "All flows" }).click();
  await page.getByRole("link", { name: "Runs of refunds" }).click();
  const rows = page.getByRole("row", { name: /refunds/ });
  await expect(rows).toHaveText([/Succeeded/, /Succeeded/]);
  await rows.first().getByRole("link", { name: "refunds", exact: true }).click();
  await expect(page.getByRole("treeitem", { name: "Approval, Succeeded" })).toBeVisible();
});
