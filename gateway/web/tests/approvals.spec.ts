import { ask, gatedFlow, publishPayout } from "./approving";
import { expect, shots, test } from "./fixtures";

test.use({ role: "approver", viewport: { width: 390, height: 844 } });

const form = {
  type: "object",
  required: ["amount", "urgent"],
  properties: {
    amount: { type: "number", minimum: 0, description: "In euros." },
    urgent: { type: "boolean" },
    method: { enum: ["transfer", "voucher"], default: "transfer" },
    comment: { type: "string", maxLength: 500 },
    notify: { type: "boolean" },
    due: { type: "string", format: "date-time" },
    tags: { type: "array", items: { type: "string" } },
    payee: { type: "object", required: ["name"], properties: { name: { type: "string" }, email: { type: "string", format: "email" } } },
    extra: { type: "object" },
  },
};

test("an approver fills in the form, and the flow gets only what was meant", async ({ page, api }) => {
  await publishPayout(api, { form, expires_after: "3d" });
  const { run, id } = await ask(api, "Pay out for claim 4471? A pipe burst in the kitchen.");
  await page.goto(`/approvals/${id}`);
  await expect(page.getByText("expires in 3 days")).toBeVisible();
  const approve = page.getByRole("button", { name: "Approve" });
  await page.getByLabel("amount").fill("1,5");
  await approve.click();
  await expect(page.getByLabel("amount")).toBeFocused();
  await expect(page.getByText("without commas")).toBeVisible();
  await page.getByLabel("amount").fill("9007199254740993");
  await page.getByLabel("urgent").selectOption("No");
  for (const label of ["comment", "email"]) {
    await page.getByLabel(label).fill("second thoughts");
    await page.getByLabel(label).clear();
  }
  await page.getByLabel("due").fill("2030-05-06T07:08");
  for (const [index, tag] of ["dropped", "water"].entries()) {
    await page.getByRole("button", { name: "Add to tags" }).click();
    await page.getByRole("textbox", { name: `tags ${index + 1}` }).fill(tag);
  }
  await page.getByRole("button", { name: "Remove tags 1" }).click();
  await page.getByLabel("extra").fill('{"a": ');
  await approve.click();
  await expect(page.getByLabel("extra")).toBeFocused();
  await shots(page, "approval-form");
  await page.getByLabel("extra").fill('{"a": 1}');
  await page.getByLabel("Note").fill("Checked the invoice");
  await page.getByLabel("amount").press("Enter");

  await page.reload();
  await expect(page.getByLabel("Note")).toHaveValue("Checked the invoice");
  const sent = page.waitForRequest(/:approve$/);
  await approve.click();
  expect((await sent).postData()).toBe(
    '{"note":"Checked the invoice","data":{"amount":9007199254740993,"urgent":false,"method":"transfer",' +
      '"due":"2030-05-06T07:08:00.000Z","tags":["water"],"extra":{"a":1}}}',
  );
  await expect(page.getByText("Approved by the-approver.")).toBeVisible();
  await expect
    .poll(() => api.get(`/v1/runs/${run}`))
    .toMatchObject({ state: "SUCCEEDED", output: { note: "Checked the invoice", data: { tags: ["water"] } } });
});

test("a refresh moves nothing and keeps a half-typed note", async ({ page, api }) => {
  await publishPayout(api);
  await page.goto("/");
  await expect(page.getByText("Nothing is waiting")).toBeVisible();
  await shots(page, "approvals-empty");
  const first = await ask(api, "Pay 120 euros for a broken window?");
  await ask(api, "Pay 80 euros for a lost suitcase?");
  const window = page.getByRole("article").filter({ hasText: "window" });
  const suitcase = page.getByRole("article").filter({ hasText: "suitcase" });
  await window.getByLabel("Note").fill("Mine");
  await suitcase.getByLabel("Note").fill("No rece");
  const place = await suitcase.boundingBox();

  await api.post(`/v1/approvals/${first.id}:approve`, { note: "Seen the photos" });
  await ask(api, "Pay 15 euros for a late train?");
  await expect(window.getByRole("status")).toHaveText("Approved by admin. Your answer was not recorded.");
  await expect(page.getByRole("article")).toHaveCount(3);
  expect(await suitcase.boundingBox()).toEqual(place);
  await page.keyboard.type("ipt");
  await expect(suitcase.getByLabel("Note")).toHaveValue("No receipt");
  await shots(page, "approvals");

  await suitcase.getByRole("button", { name: "Reject" }).click();
  await expect(suitcase.getByRole("status")).toHaveText("Rejected by the-approver.");
  await page.getByRole("button", { name: "Clear the decided ones" }).click();
  await expect(page.getByRole("article")).toHaveText([/late train/]);
  await page.getByRole("tab", { name: "Decided" }).click();
  await expect(page.getByRole("article")).toHaveText([/suitcase.*No receipt/, /window.*Seen the photos/]);
  await shots(page, "approvals-decided");
});

test("a decision that comes second says who came first", async ({ page, api }) => {
  await publishPayout(api);
  const { id } = await ask(api, "Pay?");
  await page.route(/:approve$/, async (route) => {
    await api.post(`/v1/approvals/${id}:reject`);
    await route.continue();
  });
  await page.goto("/approvals");
  await page.getByRole("link", { name: "Link to this approval" }).click();
  await expect(page.getByRole("heading", { name: "Approval", exact: true })).toBeVisible();
  await page.getByRole("button", { name: "Approve" }).click();
  await expect(page.getByRole("status")).toHaveText("Rejected by admin. Your answer was not recorded.");
});

test("an approval that has expired, was withdrawn or does not exist cannot be decided", async ({ page, api }) => {
  await publishPayout(api);
  const withdrawn = await ask(api, "Pay?");
  await page.goto(`/approvals/${withdrawn.id}`);
  await expect(page.getByRole("button", { name: "Approve" })).toBeVisible();
  await api.post(`/v1/runs/${withdrawn.run}:cancel`);
  await expect(page.getByRole("status")).toContainText("Withdrawn");
  await publishPayout(api, { expires_after: "3s" });
  await page.goto(`/approvals/${(await ask(api, "Pay?")).id}`);
  await expect(page.getByRole("status")).toContainText("Expired");
  await expect(page.getByRole("button", { name: "Approve" })).toHaveCount(0);
  await page.goto("/approvals/none-1");
  await expect(page.getByRole("alert")).toContainText("Go back to the list");
  await shots(page, "approval-missing");
});

test("a gated call shows its tool and its exact arguments", async ({ page, api, model }) => {
  await api.publish(gatedFlow);
  model.say({ tool: "refund", arguments: { order: "A-1\u202E0042", amount: 49.9, reason: "**Late** <!-- twice -->" } }, "Refunded.");
  const run = await api.run("support", "Refund my order");
  await page.goto("/approvals");
  await expect(page.getByText("to call refund with")).toBeVisible();
  expect(await page.getByRole("group", { name: "Arguments" }).innerText()).toBe(
    '{\n  "order": "A-1⟨U+202E⟩0042",\n  "amount": 49.9,\n  "reason": "**Late** <!-- twice -->"\n}',
  );
  await shots(page, "approval-tool");
  await page.getByRole("button", { name: "Approve" }).click();
  await expect.poll(() => api.get(`/v1/runs/${run.id}`)).toMatchObject({ output: "Refunded." });
});

test.describe("an editor", () => {
  test.use({ role: "editor" });
  test("sees approvals, and cannot decide them", async ({ page, api }) => {
    await publishPayout(api);
    await ask(api, "Pay?");
    await page.goto("/approvals");
    await expect(page.getByText("Waiting for someone with the role approver")).toBeVisible();
    await expect(page.getByRole("button", { name: "Approve" })).toHaveCount(0);
  });
});
