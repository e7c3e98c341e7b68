import type { Catalog } from "../src/forms/catalog";
import { expect, shots, test } from "./fixtures";
import { box, draftOf, expectAt, openFlow, select } from "./panel";

const flow = `name: demo
input_schema: {type: object, properties: {order: {type: string}}}
nodes:
  - {name: Start, start: {}}
  - name: First draft # stays
    model: {prompt: "Answer {input.order}"}
  - name: Each
    iteration: {template: "Line: "}
  - name: Fetch
    http: {url: "https://shop.example/"}
  - name: Helper
    agent:
      system_prompt: "Improve on {First draft.response}"
      tools:
        - name: weather
          parameters: {type: object, properties: {city: {type: string}}}
          http: {url: "https://weather.example/"}
  - {name: Done, output: {}}
`;

test("the form of every kind opens, with every field, and writes nothing", async ({ page, api }) => {
  test.slow();
  const { kinds = [] } = await api.get<Catalog>("/v1/catalog");
  const text = `name: demo\nnodes:\n${kinds.map(({ name }) => `  - {name: A ${name}, ${name}: {}}\n`).join("")}`;
  await openFlow(page, api, text);
  for (const { name, fields = [] } of kinds) {
    const panel = await select(page, `A ${name}`);
    await panel.evaluate((element) => element.querySelectorAll("details").forEach((fold) => (fold.open = true)));
    const labels = async (): Promise<string[]> =>
      (await panel.locator("label, legend").allTextContents()).map((label) => label.toLowerCase().replaceAll(" ", "_"));
    await expect
      .poll(labels, name)
      .toEqual(expect.arrayContaining([...fields.map((field) => field.name), name === "start" ? "name" : "on_error"]));
    if (name === "start") await expect(panel.getByText("Error handling")).toHaveCount(0);
  }
  expect(await draftOf(page)).toBe(text);
});

test("a kind that the console has never seen gets a whole form", async ({ page, api }) => {
  const catalog = await api.get<Catalog>("/v1/catalog");
  catalog.types!.push({
    name: "Layer",
    fields: [
      { name: "leaf", type: "string" },
      { name: "under", type: "object", type_ref: "Layer" },
    ],
  });
  catalog.kinds!.push({
    name: "brew",
    category: "Tools",
    description: "Makes <b>tea</b>.",
    ports: ["out"],
    fields: [
      { name: "cups", type: "integer", default: "2" },
      { name: "strength", type: "string", choices: ["mild", "strong"], default: "mild" },
      { name: "steep", type: "duration" },
      { name: "warm_pot", type: "boolean", default: "true" },
      { name: "guests", type: "text", list: true },
      { name: "prices", type: "number", map: true },
      { name: "blend", type: "object", type_ref: "Layer" },
      { name: "recipe", type: "string", code: "script" },
      { name: "teapot", type: "string", required: true },
      { name: "tap", type: "string", oneof: "water" },
      { name: "well", type: "object", oneof: "water", fields: [{ name: "depth", type: "number" }] },
    ],
  });
  await page.route("**/v1/catalog", (route) => route.fulfill({ json: catalog }));
  await openFlow(page, api, "name: demo\nnodes:\n  - name: Tea\n    brew: {}\n");
  const panel = await select(page, "Tea");
  await expect(panel.getByText("Makes <b>tea</b>.")).toBeVisible();
  await expect(panel.locator("label")).toHaveText(["Name", "Teapot", "Cups", "Strength", "Steep", "Water"]);
  await expect(box(panel, "Cups")).toHaveAttribute("placeholder", "2");
  await box(panel, "Teapot").fill("007");
  await box(panel, "Cups").pressSequentially("12");
  await box(panel, "Cups").clear();
  await box(panel, "Strength").selectOption("strong");
  await box(panel, "Steep").pressSequentially("3m 30s");
  await box(panel, "Water").selectOption("tap");
  await box(panel, "Tap").fill("cold");
  await box(panel, "Water").selectOption("well");
  await box(panel, "Depth").pressSequentially("1.05");
  await panel.getByText("More settings").click();
  await box(panel, "Warm pot").uncheck();
  for (const [i, guest] of ["a", "b", "c"].entries()) {
    await box(panel, "Add to Guests").click();
    await expect(box(panel, `Guests ${i + 1}`)).toBeFocused();
    await page.keyboard.type(guest);
  }
  await box(panel, "Move Guests 3 up").click();
  await box(panel, "Remove Guests 1").click();
  await expect(box(panel, "Guests 1")).toHaveValue("c");
  await box(panel, "Add to Prices").click();
  await box(panel, "Prices 1 name").fill("small cup");
  await box(panel, "Prices 1 value").fill("3");
  await box(panel, "Add Blend").click();
  await box(panel, "Add Under").click();
  await box(panel, "Leaf").last().fill("assam");
  await box(panel, "Recipe").pressSequentially("if hot:\n  pour()\n");
  await expectAt(page, ["nodes", 0, "brew"], {
    teapot: "007",
    strength: "strong",
    steep: "3m 30s",
    well: { depth: 1.05 },
    warm_pot: false,
    guests: ["c", "b"],
    prices: { "small cup": 3 },
    blend: { under: { leaf: "assam" } },
    recipe: "if hot:\n  pour()\n",
  });
});

test("chips offer what a field may read, in its syntax, at the cursor", async ({ page, api }) => {
  await openFlow(page, api, flow);
  let panel = await select(page, "Each");
  const chip = (name: string): ReturnType<typeof box> => panel.getByRole("toolbar").getByRole("button", { name, exact: true });
  await box(panel, "Template").press("End");
  await chip("item").click();
  await chip("First draft.response").click();
  await expect(chip("Fetch.status")).toHaveCount(0);
  await shots(page, "chips");
  await box(panel, "Items").focus();
  await expect(chip("item")).toHaveCount(0);
  await chip("First draft.output").click();
  await expectAt(page, ["nodes", 2, "iteration"], { template: "Line: {{ item }}{{ First_draft_response }}", items: "First draft.output" });

  panel = await select(page, "Fetch");
  await box(panel, "URL").press("End");
  await page.keyboard.type("/lines");
  for (let i = 0; i < 6; i++) await page.keyboard.press("ArrowLeft");
  await chip("input.order").click();
  await box(panel, "Query").pressSequentially("q: ");
  await chip("Each.results").click();
  await expectAt(page, ["nodes", 3, "http"], { url: "https://shop.example/{input.order}/lines", query: { q: "{Each.results}" } });

  panel = await select(page, "Helper");
  await shots(page, "agent-node");
  await box(panel, "URL").press("End");
  await chip("args.city").click();
  await expectAt(page, ["nodes", 4, "agent", "tools", 0, "http", "url"], "https://weather.example/{args.city}");
});

test("one check gives both the problems and the chips", async ({ page, api }) => {
  await openFlow(page, api, flow);
  const panel = await select(page, "Each");
  await box(panel, "Template").focus();
  await expect(panel.getByRole("toolbar").getByRole("button", { name: "First draft.response" })).toBeVisible();
  const checked: string[] = [];
  page.on("request", (request) => request.url().endsWith(":validate") && checked.push(request.postData()!));
  await box(panel, "Template").fill("{{ Nobody_output }}");
  await expect(box(panel, "Template")).toHaveAccessibleDescription(/Nobody/);
  expect(checked.filter((body) => body.includes("Nobody"))).toHaveLength(1);
});

test("YAML that does not parse is kept, and reaches the file once it does", async ({ page, api }) => {
  await openFlow(page, api, flow);
  const query = box(await select(page, "Fetch"), "Query");
  await query.fill("id: [9007199254740993");
  await expect(query).toHaveAccessibleDescription(/still applies/);
  await select(page, "Each");
  await page.reload();
  await select(page, "Fetch");
  await expect(query).toHaveValue("id: [9007199254740993");
  expect(await draftOf(page)).toBe(flow);
  await query.press("End");
  await query.press("]");
  await expect.poll(() => draftOf(page)).toContain("[9007199254740993]");
  await page.getByRole("button", { name: "Undo" }).click();
  await expect(query).toHaveValue("");
});

test("problems stand at their fields, and open the fold that they lie in", async ({ page, api }) => {
  await openFlow(
    page,
    api,
    flow.replace('{url: "https://shop.example/"}', "\n      body: '{Frist draft.output}'\n      colour: red\n    timeout: soon"),
  );
  const panel = await select(page, "Fetch");
  await expect(box(panel, "Body")).toHaveAccessibleDescription(/did you mean "First draft"/);
  await expect(box(panel, "Timeout")).toHaveAccessibleDescription(/takes a duration/);
  await panel.getByRole("button", { name: /Remove the unknown field/ }).click();
  await expect(box(panel, "URL")).toHaveAccessibleDescription(/url is missing/);
  await shots(page, "problems");
  await box(panel, "Timeout").fill("10s");
  await expect(box(panel, "Timeout")).toHaveAttribute("aria-invalid", "false");
});

test("renaming a node rewrites its references, and a bad name is refused", async ({ page, api }) => {
  await openFlow(page, api, flow);
  const name = box(await select(page, "First draft"), "Name");
  await name.fill("Fetch");
  await name.press("Enter");
  await expect(name).toHaveAccessibleDescription(/Another node is called/);
  await name.fill("Utkast 一");
  await name.press("Enter");
  await expect.poll(() => draftOf(page)).toBe(flow.replaceAll("First draft", "Utkast 一"));
});

test("renaming a route takes its edges along", async ({ page, api }) => {
  const text = `name: demo
nodes:
  - {name: Start, start: {}}
  - {name: Sort, router: {routes: [{name: refund, any: [{value: money}, {all: [{value: back}]}]}], default_route: refund}}
  - {name: Done, output: {}}
edges: [{from: Start, to: Sort}, {from: Sort, port: refund, to: Done}]
`;
  await openFlow(page, api, text);
  const name = box((await select(page, "Sort")).getByRole("group", { name: "Routes 1" }), "Name");
  await shots(page, "router");
  await name.fill("billing");
  await name.blur();
  await expect.poll(() => draftOf(page)).toBe(text.replaceAll("refund", "billing"));
});

test("a sub-node and the flow have settings, and a picker lists the models", async ({ page, api, model }) => {
  void model; // It publishes the connection whose models are listed.
  await openFlow(page, api, flow);
  const panel = await select(page, "weather");
  await shots(page, "tool");
  await expect(box(panel, "Kind").getByRole("option", { name: "Loop" })).toHaveCount(0);
  await expect(box(panel, "Requires approval")).toBeVisible();
  await box(panel, "Kind").selectOption("model");
  await box(panel, "Model").focus();
  await expect(panel.locator('datalist option[value="mock/chat"]')).toHaveCount(1);
  await box(panel, "Model").fill("mock/chat");
  await expectAt(page, ["nodes", 4, "agent", "tools", 0, "model"], { model: "mock/chat" });
  await expectAt(page, ["nodes", 4, "agent", "tools", 0, "http"], undefined);

  await page.getByRole("button", { name: "Flow settings" }).click();
  await box(panel, "Description").fill("Answers orders");
  await expectAt(page, ["description"], "Answers orders");
  await shots(page, "flow-settings");
});

test("an agent's model, retriever, skill and memory each have a form", async ({ page, api }) => {
  const agent = "{model: mock/chat, retrievers: [{knowledge_base: handbook}], skills: [{name: refunds}], memory: {}}";
  await openFlow(page, api, `name: demo\nnodes:\n  - {name: Helper, agent: ${agent}}\n`);
  const panel = page.getByRole("complementary", { name: "Settings" });
  for (const [part, label, typed] of [
    [/retriever of Helper/i, "Top k", "7"],
    [/skill of Helper/i, "Description", "Money back"],
    [/memory of Helper/i, "Window", "6"],
    [/model of Helper/i, "Model", "other/chat"],
  ] as const) {
    await page.getByLabel(part).dispatchEvent("click");
    await box(panel, label).clear();
    await box(panel, label).pressSequentially(typed);
  }
  await expectAt(page, ["nodes", 0, "agent"], {
    model: "other/chat",
    retrievers: [{ knowledge_base: "handbook", top_k: 7 }],
    skills: [{ name: "refunds", description: "Money back" }],
    memory: { window: 6 },
  });
});
