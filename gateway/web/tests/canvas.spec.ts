import type { Locator, Page } from "@playwright/test";
import { parse } from "yaml";
import { button, node } from "./editing";
import { type Api, expect, shots, test } from "./fixtures";

const chain = `# Greets.
name: demo
nodes:
  - {name: Start, start: {}}
  - {name: Greet, transform: {template: "Hello {{ input }}"}} # kindly
  - {name: Shout, transform: {template: "{{ Greet_output | upper }}"}}
  - {name: Done, output: {}}
`;

const support = `name: demo
nodes:
  - {name: Start, start: {}}
  - name: Topic
    router:
      routes: [{name: orders, operator: contains, value: order}, {name: praise, operator: contains, value: thanks}]
      default_route: other
  - name: Helper
    agent:
      model: mock/chat
      system_prompt: You help with orders.
      tools: [{calculator: {}}, {name: clock, current_time: {}}]
      memory: {window: 20}
    on_error: branch
  - {name: Thank, transform: {template: "Thank you!"}}
  - {name: Write, model: {prompt: "Answer kindly: {input}"}}
  - {name: Good, if_else: {operator: contains, match_text: regards, max_iterations: 3}}
  - {name: Check, approval: {message: "Send this?"}}
  - {name: Done, output: {}}
edges:
  - {from: Start, to: Topic}
  - {from: Topic, port: orders, to: Helper}
  - {from: Topic, port: praise, to: Thank}
  - {from: Topic, port: other, to: Write}
  - {from: Write, to: Good}
  - {from: Good, port: false, to: Write}
  - {from: Good, port: true, to: Check}
  - {from: Helper, to: Done}
  - {from: Helper, port: error, to: Check}
  - {from: Thank, to: Done}
  - {from: Check, to: Done}
`;

const canvas = (page: Page): Locator => page.getByRole("group", { name: "Canvas", exact: true });
const edge = (page: Page, name: string): Locator => canvas(page).getByLabel(`Edge from ${name}`, { exact: true });

async function open(page: Page, api: Api, text: string): Promise<void> {
  await api.publish(text);
  await page.goto("/flows/demo");
  await expect(node(page, "Start")).toBeVisible();
}

/** The flow's text, as the editor exports it. */
async function exported(page: Page): Promise<string> {
  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: /^Export/ }).click();
  return Buffer.concat(await (await (await download).createReadStream()).toArray()).toString();
}

async function drag(page: Page, from: Locator, to: Locator | { x: number; y: number }): Promise<void> {
  await from.hover();
  await page.mouse.down();
  const box = "x" in to ? { ...to, width: 0, height: 0 } : (await to.boundingBox())!;
  await page.mouse.move(box.x + box.width / 2, box.y + box.height / 2, { steps: 8 });
  await page.mouse.up();
}

async function press(page: Page, ...keys: string[]): Promise<void> {
  for (const key of keys) await page.keyboard.press(key);
}

test("a click in the palette adds after the selected node, and a chain stays one", async ({ page, api }) => {
  await open(page, api, chain);
  await node(page, "Greet").click();
  await expect(button(page, "Add Merge")).toBeAttached();
  await expect(button(page, "Add Unsupported")).toHaveCount(0);
  await page.getByRole("searchbox", { name: "Search nodes" }).fill("wait");
  await button(page, "Add Wait").click();
  await expect(edge(page, "Wait to Shout")).toBeAttached();
  await expect(node(page, "Wait").getByRole("img", { name: /problem.*duration/ })).toBeVisible();
  await shots(page, "canvas-problem");
  await press(page, "Delete");
  await expect(node(page, "Wait")).toBeHidden();
  await press(page, "Control+z");
  expect(await exported(page)).toBe(chain.replace("kindly\n", "kindly\n  - name: Wait\n    wait: {}\n"));
  await press(page, "Control+Shift+z");
  expect(await exported(page)).toBe(chain);
});

test("the pointer adds, moves, connects, reconnects and deletes", async ({ page, api }) => {
  await open(page, api, chain);
  await node(page, "Greet").hover(); // It waits until the view has settled.
  const { x, y } = (await node(page, "Greet").boundingBox())!;
  await drag(page, node(page, "Greet"), { x: x - 200, y: y + 20 });
  await expect.poll(async () => (await node(page, "Greet").boundingBox())!.x).toBeLessThan(x - 200);
  await drag(page, button(page, "Add Condition"), { x: x + 110, y: y + 10 });
  await expect(node(page, "Condition")).toBeVisible();
  await drag(page, node(page, "Condition").locator('[data-handleid="false"]'), node(page, "Done"));
  await expect(edge(page, "Condition (false) to Done")).toBeAttached();
  await drag(page, edge(page, "Start to Greet").locator(".react-flow__edgeupdater-target"), node(page, "Condition"));
  await expect(edge(page, "Start to Condition")).toBeAttached();
  await edge(page, "Shout to Done").dispatchEvent("click");
  await button(page, "Delete the selection").click();
  const flow = parse(await exported(page));
  expect(flow.edges).toEqual([
    { from: "Start", to: "Condition" },
    { from: "Greet", to: "Shout" },
    { from: "Condition", port: "false", to: "Done" },
  ]);
  expect(flow.nodes.filter((item: object) => "position" in item)).toHaveLength(5);
  await button(page, "Lay out").click();
  await expect.poll(async () => (await node(page, "Greet").boundingBox())!.y - (await node(page, "Start").boundingBox())!.y).toBe(0);
});

test("the keyboard alone adds, connects and moves", async ({ page, api }) => {
  await open(page, api, chain);
  await canvas(page).focus();
  await press(page, "ArrowDown", "ArrowDown", "/");
  await expect(page.getByRole("dialog").getByRole("searchbox")).toBeFocused();
  await page.keyboard.type("approval\n");
  await expect(edge(page, "Approval (approve) to Shout")).toBeAttached();
  await press(page, "c");
  await expect(page.getByRole("dialog").getByLabel("Port", { exact: true })).toHaveValue("reject");
  await press(page, "Tab", "D");
  await shots(page, "canvas-edges");
  await press(page, "Tab", "Enter");
  await expect(edge(page, "Approval (reject) to Done")).toBeAttached();
  const before = (await node(page, "Approval").boundingBox())!;
  await press(page, "Alt+ArrowRight");
  await expect.poll(async () => (await node(page, "Approval").boundingBox())!.x).toBeGreaterThan(before.x);
  await press(page, "?");
  await expect(page.getByRole("dialog", { name: "Keyboard shortcuts" })).toBeVisible();
  await shots(page, "canvas-shortcuts");
  await press(page, "Escape");
  await expect(canvas(page)).toBeFocused();
});

test("nodes go through the system clipboard as YAML", async ({ page, api, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write", "local-network-access"]);
  await open(page, api, chain);
  await canvas(page).focus();
  await press(page, "ArrowDown", "ArrowDown", "Shift+ArrowDown", "Control+c");
  await expect
    .poll(async () => parse(await page.evaluate(() => navigator.clipboard.readText()))?.edges)
    .toEqual([{ from: "Greet", to: "Shout" }]);
  await press(page, "Control+v");
  await expect(node(page, "Shout 2")).toContainText("Greet_2_output");
  await press(page, "Control+d");
  await expect(edge(page, "Greet 3 to Shout 3")).toBeAttached();
  await press(page, "Control+x");
  await expect(node(page, "Greet 3")).toBeHidden();
  await page.evaluate(() => navigator.clipboard.writeText("not: [a flow"));
  await press(page, "Control+v");
  await expect(page.getByRole("alert").filter({ hasText: "nothing to paste" })).toBeVisible();
});

test("an agent's sub-nodes are added, opened and removed", async ({ page, api, model }) => {
  void model; // It publishes the connection that the flow names.
  await open(page, api, support);
  await expect(edge(page, "Helper (error) to Check")).toBeAttached();
  await expect(edge(page, "Good (false) to Write")).toHaveClass(/canvas-back/);
  await shots(page, "canvas");
  await button(page, "Add tool to Helper").click();
  await shots(page, "canvas-tools");
  await page.getByRole("dialog").getByRole("button", { name: "Add HTTP" }).click();
  await expect(node(page, "http, tool of Helper").getByRole("img", { name: /problem/ })).toBeVisible();
  await button(page, "Add skill to Helper").click();
  await expect(node(page, "skill, skill of Helper")).toBeVisible();
  for (const name of ["Calculator, tool", "Default memory, memory"]) {
    await node(page, `${name} of Helper`).click();
    await press(page, "Delete");
    await expect(node(page, `${name} of Helper`)).toBeHidden();
  }
  expect(parse(await exported(page)).nodes[2].agent).toEqual({
    model: "mock/chat",
    system_prompt: "You help with orders.",
    tools: [
      { name: "clock", current_time: {} },
      { name: "http", http: {} },
    ],
    skills: [{ name: "skill", description: "" }],
  });
});

test("a test run lights up the nodes and edges that it takes", async ({ page, api }) => {
  await open(page, api, chain.replace("  - {name: Done", "  - {name: Check, approval: {}}\n  - {name: Done"));
  await button(page, "Test").click();
  await page.getByRole("textbox", { name: "Input" }).fill("world");
  await button(page, "Run").click();
  await expect(node(page, "Check").getByRole("img", { name: "waiting" })).toBeVisible();
  await expect(node(page, "Greet").getByRole("img", { name: "succeeded" })).toBeVisible();
  await expect(edge(page, "Shout to Check")).toHaveClass(/canvas-lit/);
  await expect(edge(page, "Check (approve) to Done")).not.toHaveClass(/canvas-lit/);
});

test("a phone adds a node through a dialog", async ({ page, api }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await open(page, api, chain);
  await expect(node(page, "Done")).toBeInViewport({ ratio: 1 });
  await button(page, "Add node").click();
  await page.getByRole("dialog").getByRole("button", { name: "Add Merge" }).click();
  await expect(edge(page, "Merge to Done")).toBeAttached();
});

test.describe("a viewer", () => {
  test.use({ role: "viewer" });
  test("can look but not change", async ({ page, api }) => {
    await open(page, api, chain);
    await node(page, "Greet").click();
    await press(page, "Delete", "Alt+ArrowRight", "l");
    await expect(page.getByRole("searchbox", { name: "Search nodes" })).toBeHidden();
    expect(await exported(page)).toBe(chain);
  });
});
