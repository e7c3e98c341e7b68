import { once } from "node:events";
import { stat } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, gate, shots, test } from "./fixtures";
import { echo, many, planned, refund, support } from "./runs-flows";

const refused = { status: 400, message: "The prompt was refused." };

test("the list filters by its address, and refreshes", async ({ page, api }) => {
  await page.goto("/runs");
  await expect(page.getByText("No runs yet")).toBeVisible();
  await shots(page, "list-empty");
  await Promise.all([api.publish(echo), api.publish(refund), api.publish(many)]);
  await api.run("echo", "a", { session_id: "a&b=c" });
  await api.run("many", [1, 2]);
  await api.run("refund", { order: "A-17", amount: 250 });
  const flows = page.getByRole("row").getByRole("link", { name: /^(echo|many|refund)$/ });
  await expect(flows).toHaveText(["refund", "many", "echo"]);
  await shots(page, "list");

  await page.getByLabel("State").selectOption("Waiting");
  await expect(flows).toHaveText(["refund"]);
  await page.reload();
  await expect(flows).toHaveText(["refund"]);
  await page.getByRole("button", { name: "Clear filters" }).click();
  await page.getByRole("link", { name: "a&b=c" }).click();
  await expect(flows).toHaveText(["echo"]);
  await page.goto("/runs?time=1h");
  await page.getByLabel("Flow", { exact: true }).fill("many");
  await expect(flows).toHaveText(["many"]);
  await page.getByLabel("Began").selectOption("Between…");
  await page.getByLabel("Until").fill("2020-01-01T00:00");
  await expect(page.getByText("No run matches")).toBeVisible();
  await expect(page).toHaveURL(/until=2020-01-01T00/);
  await shots(page, "list-none");
});

test("a failed run opens on its step, and a fork goes on from there", async ({ page, api, model }) => {
  await api.publish(support);
  model.say({ tool: "calculator", arguments: { expression: "6 * 7" } }, "The total is 42.", refused, refused, "All **done**.");
  const run = await api.run("support", ["A-17", "A-18"]);
  await api.publish(support.replaceAll("Clerk", "Renamed"));
  await page.goto(`/runs/${run.id}`);

  const step = page.getByRole("region", { name: "Step", exact: true });
  const rows = page.getByRole("treeitem");
  await expect(step.getByRole("alert")).toContainText("Failed at Summary");
  await expect(step.getByRole("region", { name: "Earlier attempts" }).getByRole("listitem")).toHaveCount(1);
  await expect(step.getByRole("region", { name: "Input" })).toContainText("The total is 42.");
  await expect(page.getByRole("treeitem", { selected: true })).toHaveAccessibleName("Summary, Failed");
  await expect(page.getByRole("region", { name: "Graph" }).getByText("Clerk", { exact: true })).toBeVisible();
  await shots(page, "run-failed");

  await page.getByRole("region", { name: "Graph" }).getByText("Clerk", { exact: true }).click();
  await expect(step).toContainText(/240 in, 60 out.*\$0\.0048/);
  await page.getByLabel("Failed only").check();
  await expect(rows).toHaveText([/Summary/]);
  await page.getByLabel("Failed only").uncheck();
  await page.getByLabel("Search steps").fill("calculator");
  await expect(rows).toHaveText([/Clerk/, /Round 1/, /calculator/]);
  await page.getByRole("tree").press("End");
  await page.getByRole("tree").press("Enter");
  await expect(step.getByRole("region", { name: "Output" })).toContainText("42");
  await expect(step.getByRole("region", { name: "Input" })).toContainText("6 * 7");
  await page.getByLabel("Search steps").fill("in/out");
  await expect(rows).toHaveText([/Each/, /Item 0/, /Tidy/, /In\/out/, /Item 1/, /Tidy/, /In\/out/]);

  await page.goto(`/runs/${run.id}`);
  await step.getByRole("button", { name: "Fork from this step" }).click();
  await shots(page, "run-fork");
  await page.getByRole("button", { name: "Fork", exact: true }).click();
  const overview = page.getByRole("region", { name: "Overview" });
  await expect(overview.getByRole("region", { name: "Output" })).toHaveText("All done.");
  await expect(page.getByRole("treeitem", { name: "Clerk" })).toContainText("inherited");
  expect(model.requests).toHaveLength(5);
  await shots(page, "run-forked");

  await overview.getByRole("link", { name: run.id }).click();
  await step.getByRole("button", { name: "Fork from this step" }).click();
  await page.getByLabel("The current revision").check();
  await page.getByRole("button", { name: "Fork", exact: true }).click();
  await expect(page.getByRole("link", { name: "Revision 2" })).toBeVisible();
});

test("a waiting run is approved, or cancelled and deleted", async ({ page, api }) => {
  await api.publish(refund);
  await page.goto(`/runs/${(await api.run("refund", { order: "A-17", amount: 250 })).id}`);
  await expect(page.getByRole("treeitem", { name: "Review, Waiting" })).toBeVisible();
  await shots(page, "run-waiting");
  await page.getByRole("button", { name: "Approve" }).click();
  await expect(page.getByRole("treeitem", { name: "Done, Succeeded" })).toBeVisible();
  await expect(page.getByRole("region", { name: "Output" })).toContainText('"paid": 250');

  const { id } = await api.run("refund", { order: "A-18", amount: 1 });
  await page.goto(`/runs/${id}`);
  await page.getByRole("button", { name: "Cancel run" }).click();
  await expect(page.getByRole("treeitem", { name: "Review, Cancelled" })).toBeVisible();
  await page.getByRole("button", { name: "Delete run" }).click();
  await page.getByRole("button", { name: "Delete", exact: true }).click();
  await expect(page.getByRole("link", { name: "refund" })).toHaveCount(1);
  await page.goto(`/runs/${id}`);
  await expect(page.getByRole("alert")).toContainText("It may have been deleted");
  await shots(page, "run-missing");
});

test("a task graph follows its tasks", async ({ page, api, model }) => {
  await api.publish(planned);
  const held = gate();
  const task = (id: string, title: string, capability: string, depends_on: string[]): object => ({
    id,
    title,
    description: title,
    capability,
    depends_on,
  });
  const tasks = [
    task("tea", "Research tea", "research", []),
    task("coffee", "Research coffee", "research", []),
    task("compare", "Compare the two", "writing", ["tea", "coffee"]),
    task("advise", "Write the advice", "writing", ["compare"]),
  ];
  model.say(JSON.stringify({ tasks }), "Facts.", "Facts.", [held.wait, "Tea is cheaper."]);
  await page.goto(`/runs/${(await api.run("planned", "Tea or coffee?", { wait: false })).id}`);
  await page.getByRole("tab", { name: "Tasks of Work" }).click();
  const boxes = page.getByRole("group", { name: "Task graph" }).getByRole("button");
  await expect(boxes.nth(2)).toHaveAccessibleName(/^Running Compare the two/);
  await expect(boxes.nth(3)).toHaveAccessibleName(/^Queued Write the advice/);
  await expect(page.getByText("450 tokens")).toBeVisible();
  await shots(page, "run-tasks");
  held.open();
  await expect(boxes.nth(3)).toHaveAccessibleName(/^Succeeded/);
  await boxes.nth(2).click();
  await expect(page.getByRole("region", { name: "Output" })).toContainText("Tea is cheaper.");
});

test("a long run draws few rows, and a large value is cut but downloads whole", async ({ page, api }) => {
  await Promise.all([api.publish(many), api.publish(echo)]);
  const { id } = await api.run("many", [...Array(500).keys()]);
  await page.goto(`/runs/${id}?step=Each/400/Shout`);
  await expect(page.getByText("1,003 steps")).toBeVisible();
  await expect(page.getByRole("treeitem", { selected: true })).toBeInViewport();
  await expect(page.getByRole("region", { name: "Output" })).toContainText("ITEM 400");
  expect(await page.getByRole("treeitem").count()).toBeLessThan(60);

  await page.goto(`/runs/${(await api.run("echo", "word ".repeat(200_000))).id}?step=Done`);
  const output = page.getByRole("region", { name: "Step", exact: true }).getByRole("region", { name: "Output" });
  await expect(output).toContainText("These are the first 20,000 characters");
  const saved = page.waitForEvent("download");
  await output.getByRole("button", { name: "Download Output" }).click();
  expect((await stat(await (await saved).path())).size).toBe(1_000_000);
});

test("shows how a callback fares", async ({ page, api }) => {
  const receiver = createServer((_, response) => response.writeHead(410).end());
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  try {
    await api.publish(echo);
    const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`;
    await api.publish(`kind: connection\nname: shop\ntype: webhook\nbase_url: ${url}\nsecret_env: SHOP\n`, {
      SHOP: `whsec_${"dGVzdHRl".repeat(4)}`,
    });
    await page.goto(`/runs/${(await api.run("echo", "a", { callback: { connection: "shop" } })).id}`);
    await expect(page.getByRole("region", { name: "Callbacks" })).toContainText(/run\.ended.*failed.*410/);
    await shots(page, "run-callback");
  } finally {
    receiver.close().closeAllConnections();
  }
});

test.describe("a viewer", () => {
  test.use({ role: "viewer" });

  test("reads a run and changes nothing", async ({ page, api }) => {
    await api.publish(refund);
    await page.goto(`/runs/${(await api.run("refund", { order: "A-17", amount: 250 })).id}?step=Review`);
    await expect(page.getByRole("region", { name: "Input" })).toContainText("A-17");
    await expect(page.getByRole("button", { name: /Cancel|Delete|Fork|Approve/ })).toHaveCount(0);
  });
});
