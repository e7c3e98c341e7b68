// Makes the README's picture: npm run screenshot. The run is real, and the model's answers are scripted.
import { statSync } from "node:fs";
import { join } from "node:path";
import { button, verdict } from "./editing";
import { Api, expect, test as base } from "./fixtures";

const test = base.extend({ api: ({ server }, use) => use(new Api(server.url, server.operatorKey)) });

const path = join(import.meta.dirname, "../../../docs/images/console.png");

const flow = `name: support
description: Answers customers, and asks a person before it promises a refund.
nodes:
  - {name: Start, start: {}}
  - name: Screen
    guardrail: {policies: [pii]}
  - name: Assistant
    agent:
      model: chat
      system_prompt: You help the customers of a tea shop.
      tools:
        - name: get_order
          description: Looks up one order.
          parameters: {type: object, properties: {id: {type: string}}, required: [id]}
          transform: {value: {id: "{args.id}", item: teapot, paid: 48}}
        - calculator: {}
      memory: {window: 20}
  - name: Is refund
    condition: {operator: contains, value: refund, ignore_case: true}
  - name: Review
    approval: {message: "Send this reply? {Assistant.response}", expires_after: 3d}
  - {name: Reply, output: {}}
edges:
  - {from: Start, to: Screen}
  - {from: Screen, to: Assistant}
  - {from: Assistant, to: Is refund}
  - {from: Is refund, port: true, to: Review}
  - {from: Is refund, port: false, to: Reply}
  - {from: Review, port: approve, to: Reply}
---
kind: model
name: chat
models: [mock/chat]
`;

test("the editor, with a run that waits for approval", async ({ page, api, model }) => {
  model.say(
    { tool: "get_order", arguments: { id: "A-17" } },
    "I am sorry about the teapot. We will refund the €48 that you paid for order A-17.",
  );
  await api.publish(flow);
  await page.goto("/flows/support");
  await button(page, "Test").click();
  const drawer = page.getByRole("complementary", { name: "Test" });
  await drawer.getByRole("textbox", { name: "Input" }).fill("The teapot in order A-17 arrived cracked. Can I have my money back?");
  await button(drawer, "Run").click();
  await expect(button(drawer, "Approve")).toBeVisible();
  await expect(verdict(page)).toHaveText("No problems");
  await page.getByRole("button", { name: "Fit to view" }).click();
  await page.getByRole("heading", { name: "support" }).click();
  await page.screenshot({ path, animations: "disabled" });
  expect(statSync(path).size).toBeLessThan(300_000);
});
