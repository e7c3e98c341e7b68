import { readFileSync } from "node:fs";
import { join } from "node:path";
import { button, choose, create, greet, publish, stored, verdict } from "./editing";
import { expect, shots, test } from "./fixtures";

function file(path: string): string {
  return readFileSync(join(import.meta.dirname, "../../..", path), "utf8");
}

test("a blank flow is a draft until it is published", async ({ page, api }) => {
  await page.goto("/flows");
  await expect(page.getByText("No flow is published yet")).toBeVisible();
  await shots(page, "list-empty");
  await create(page, "Café orders v1.2");
  await page.reload();
  await page.getByRole("link", { name: "All flows" }).click();
  await page.getByRole("table", { name: "Drafts" }).getByRole("link", { name: "Café orders v1.2" }).click();
  await publish(page);
  expect((await api.run("Café orders v1.2", "hi")).output).toBe("hi");
  await page.getByRole("link", { name: "All flows" }).click();
  await expect(page.getByRole("table", { name: "Flows" })).toContainText("Café orders v1.2");
  await expect(page.getByRole("table", { name: "Drafts" })).toBeHidden();
});

test("a starter opens under a name that is free and allowed", async ({ page, api }) => {
  await api.publish(greet);
  const { starters } = await api.get<{ starters: { name: string; title: string; text: string }[] }>("/v1/starters");
  const starter = starters[0]!;
  await page.goto("/flows");
  await button(page, "New flow").click();
  await page.getByRole("radio", { name: starter.title }).check();
  await shots(page, "new");
  const name = page.getByLabel("Name", { exact: true });
  for (const [typed, why] of Object.entries({ greet: "exists already", "a/b": "letters, digits" })) {
    await name.fill(typed);
    await name.press("Enter");
    await expect(page.getByRole("alert")).toContainText(why);
  }
  await name.fill("mine");
  await name.press("Enter");
  await publish(page);
  const { source } = await stored(api, "mine");
  expect(starter.text).toContain(source.replace("name: mine", `name: ${starter.name}`));
});

test("the list searches, tells how to call a flow, and deletes", async ({ page, api }) => {
  for (const example of ["refund", "triggers", "invoice"])
    await api.publish(file(`examples/${example}.yaml`), { SHOP_SECRET: `whsec_${btoa("s".repeat(32))}` });
  await create(page, "scratch");
  await page.goto("/flows");
  const flows = page.getByRole("table", { name: "Flows" });
  await expect(flows.getByRole("row", { name: "note-order" })).toContainText("cron");
  await shots(page, "list");
  await button(page, "Discard the draft of scratch").click();
  await button(page, "Discard").click();
  await expect(page.getByText("scratch")).toBeHidden();

  await button(page, "How to call note-order").click();
  await expect(page.getByRole("table", { name: "Triggers" })).toContainText(/order-paid.*\/hooks\/.*weekly-order.*30 8 \* \* MON/);
  await shots(page, "call");
  await page.keyboard.press("Escape");
  await button(page, "Delete add-tax").click();
  await button(page, "Delete").click();
  await expect(page.getByRole("alert")).toContainText("invoice");
  await button(page, "Cancel").click();

  await page.getByRole("searchbox").fill("LARGE grants");
  await expect(flows.getByRole("row")).toHaveCount(2);
  await button(page, "How to call refund").click();
  const command = await page.getByText(/^curl .*refund/).innerText();
  const [, path, body] = /(\/v1\/[^']*)'.*-d '(.*)'/s.exec(command)!;
  expect(await api.post(path!, body)).toMatchObject({ state: "SUCCEEDED" });
  await page.keyboard.press("Escape");
  await button(page, "Delete refund").click();
  await button(page, "Delete").click();
  await expect(page.getByText("No published flow matches")).toBeVisible();
  await expect(stored(api, "refund")).rejects.toThrow("404");
});

test("a file reads the same however it was saved, and can replace its flow", async ({ page, api }) => {
  await api.publish(greet.replace("Hello", "Hi"));
  const windows = `\uFEFF${greet.replaceAll("\n", "\r\n")}`;
  for (const encoding of ["utf8", "utf16le"] as const) {
    const dialog = await choose(page, "greet.yaml", Buffer.from(windows, encoding));
    await button(dialog, "Open in the editor").click();
    await button(dialog, "Open as a change to it").click();
    await publish(page);
    expect(await stored(api)).toMatchObject({ source: greet, revision: 2 });
  }
});

const langflow = JSON.stringify({
  name: "echo",
  data: {
    nodes: ["ChatInput", "ChatOutput"].map((type) => ({ id: type, data: { id: type, type, node: { display_name: type, template: {} } } })),
    edges: [
      {
        source: "ChatInput",
        target: "ChatOutput",
        data: { sourceHandle: { name: "message" }, targetHandle: { fieldName: "input_value" } },
      },
    ],
  },
});

for (const [format, text] of Object.entries({ Dify: file("internal/importer/dify/testdata/tools.yml"), Langflow: langflow })) {
  test(`a dropped ${format} export is translated, with its report`, async ({ page }) => {
    await page.goto("/flows");
    const dataTransfer = await page.evaluateHandle((text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], "export"));
      return transfer;
    }, text);
    await page.getByText("No flow is published yet").dispatchEvent("drop", { dataTransfer });
    await expect(page.getByRole("dialog")).toContainText(`Translated from ${format}`);
    await expect(page.getByRole("table", { name: "Import report" })).toContainText("exact");
    await shots(page, `import-${format}`);
    await button(page, "Open in the editor").click();
    await expect(verdict(page)).toHaveText("No problems");
  });
}

test("a bad file says why", async ({ page }) => {
  const files: [string | Buffer, RegExp][] = [
    ["# nothing\n", /empty/],
    [Buffer.from([0x89, 0x50, 0x4e, 0x47, 0xff]), /not UTF-8 text/],
    ["kind: guardrail\nname: house\n", /no flow, only guardrail\/house/],
    ['{"name": "x", "nodes": [{"type": "n8n-nodes-base.set"}], "connections": {}}', /n8n/],
    ["a,b\n1,2\n", /Langflow/],
  ];
  for (const [content, why] of files) await expect((await choose(page, "bad.yaml", content)).getByRole("alert")).toContainText(why);
  await shots(page, "import-bad");
  await button(await choose(page, "greet.yaml", greet.replace("start: {}}", "start: {}")), "Open in the editor").click();
  await expect(page.getByRole("region", { name: "Problems" })).toContainText("not YAML");
});
