import { expect, shots, test } from "./fixtures";

function file(name: string, buffer: Buffer): { name: string; mimeType: string; buffer: Buffer } {
  return { name, mimeType: "application/octet-stream", buffer };
}

test("files reach the server byte for byte, each with its own result", async ({ page, api }) => {
  await api.publish("kind: knowledge_base\nname: handbook\n");
  const text = "Café refunds take ten days.\r\n";
  const files = [
    file("bom.txt", Buffer.from(`\uFEFF${text}`)),
    file("utf-16.txt", Buffer.from(`\uFEFF${text}`, "utf16le")),
    file("noise.bin", Buffer.from(Array.from({ length: 256 }, (_, byte) => byte))),
    file("empty.txt", Buffer.alloc(0)),
    file("Q&A #1 100%?.txt", Buffer.from(text, "latin1")),
  ];
  await page.goto("/knowledge/handbook");
  await expect(page.getByRole("heading", { name: "No documents yet" })).toBeVisible();
  await shots(page, "knowledge-base-empty");
  await page.getByLabel("Files", { exact: true }).setInputFiles([...files, file("bom.txt", Buffer.from("Another"))]);
  const upload = page.getByRole("region", { name: "Upload" });
  await expect(upload.getByRole("status")).toHaveText("3 of 6 files uploaded");
  await expect(upload.getByRole("listitem")).toHaveText([/^Stored/, /^Stored/, /^Failed/, /^Failed/, /^Stored/, /^Failed.*same name/]);
  // A document is unchanged only if its name and every byte are the same.
  const documents = files.map(({ name, buffer }) => ({ filename: name, data: buffer.toString("base64") }));
  expect(await api.post("/v1/knowledgeBases/handbook:ingest", { documents })).toMatchObject({
    results: ["unchanged", "unchanged", "failed", "failed", "unchanged"].map((status) => ({ status })),
  });
  await expect(page.getByText("3 documents · 3 chunks")).toBeVisible();
  await shots(page, "knowledge-upload");
  for (const name of ["bom.txt", "utf-16.txt", "Q&A #1 100%?.txt"]) {
    await page.getByRole("button", { name, exact: true }).click();
    await expect(page.getByRole("dialog").getByRole("listitem")).toContainText("Café refunds take ten days.");
    await page.keyboard.press("Escape");
  }

  const large = file('a "big" one.txt', Buffer.from(`Thirty${" ".repeat(17 << 20)}days.`));
  await page.getByLabel("Files", { exact: true }).setInputFiles([files[0]!, large]);
  await expect(upload.getByRole("listitem")).toHaveText([/^Unchanged/, /^Stored/], { timeout: 60_000 });
  await expect(page.getByRole("button", { name: large.name, exact: true })).toBeVisible();
});

test("a search takes a mode and a filter, and documents and the base can be deleted", async ({ page, api, model }) => {
  void model;
  await api.publish("kind: knowledge_base\nname: handbook\ndescription: Company policies\nembedding_model: mock/embed\n");
  const documents = [
    { id: "billing/refunds.md", title: "Refunds", text: "Refunds are paid within ten days.", metadata: { team: "billing" } },
    { id: "hr/travel.md", title: "Travel", text: "Travel refunds need a receipt.", metadata: { team: "hr" } },
  ];
  await api.post("/v1/knowledgeBases/handbook:ingest", { documents });
  await page.goto("/knowledge");
  await expect(page.getByRole("row", { name: /handbook/ })).toContainText("mock/embed");
  await shots(page, "knowledge");
  await page.getByRole("link", { name: "handbook" }).click();
  await page.getByRole("tab", { name: "Try a search" }).click();
  const passages = page.getByRole("list", { name: "Passages" }).getByRole("listitem");
  const search = page.getByRole("button", { name: "Search", exact: true });
  await page.getByLabel("Query").fill("zebra");
  await page.getByLabel("Mode").selectOption("keyword");
  await search.click();
  await expect(page.getByText("Nothing was found")).toBeVisible();
  await page.getByLabel("Mode").selectOption("vector");
  await search.click();
  await expect(passages).toHaveCount(2);
  await page.getByLabel("Query").fill("refunds");
  await page.getByLabel("Filter").fill('{"team": "hr"}');
  await search.click();
  await expect(passages).toHaveText([/Score 0\.\d{3}.*need a receipt/]);
  await shots(page, "knowledge-search");
  await passages.getByRole("button").click();
  await expect(page.getByText("Chunk 1 of 1")).toBeVisible();
  await shots(page, "knowledge-chunks");
  await page.keyboard.press("Escape");

  await page.getByRole("tab", { name: "Documents" }).click();
  await page.getByRole("button", { name: "Delete the document hr/travel.md" }).click();
  await shots(page, "knowledge-delete");
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("1 document · 1 chunk")).toBeVisible();
  await page.getByRole("button", { name: "Delete the knowledge base" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("No knowledge bases yet")).toBeVisible();
});

test("deleting a document named .. does not delete its knowledge base", async ({ page, api }) => {
  await api.post("/v1/knowledgeBases/notes:ingest", { documents: [{ id: "..", text: "Up." }] });
  await page.goto("/knowledge/notes");
  await page.getByRole("button", { name: "Delete the document .." }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByRole("alert")).toContainText("headrace kb");
  expect(await api.get("/v1/knowledgeBases/notes")).toMatchObject({ document_count: 1 });
});

test("a new knowledge base opens ready for files", async ({ page }) => {
  await page.goto("/knowledge");
  await page.getByRole("button", { name: "New knowledge base" }).click();
  await page.getByRole("dialog").getByLabel("Name", { exact: true }).fill("policies");
  await page.getByRole("button", { name: "Publish" }).click();
  await expect(page).toHaveURL("/knowledge/policies");
  await page.getByLabel("Files", { exact: true }).setInputFiles(file("leave.md", Buffer.from("# Leave\n\nThirty days.")));
  await expect(page.getByRole("row", { name: /leave.md/ })).toContainText("Leave");
});
