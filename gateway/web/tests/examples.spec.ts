import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { askToPublish, button, choose, node, publish, stored } from "./editing";
import { Api, expect, test } from "./fixtures";

const folder = join(import.meta.dirname, "../../../examples");
const secret = `whsec_${btoa("s".repeat(32))}`;
// Some examples name these. Nothing runs here, so nothing calls them.
const connections = `{kind: connection, name: aws, type: aws, region: us-east-1, base_url: "https://aws.example"}
---
{kind: connection, name: search, type: searxng, base_url: "https://search.example"}
`;

for (const file of readdirSync(folder).filter((name) => name.endsWith(".yaml"))) {
  test(`${file} is stored as it was written`, async ({ page, api, server }) => {
    const text = readFileSync(join(folder, file), "utf8");
    const variables = [...text.matchAll(/^secret_env: (\w+)/gm)].map((match) => match[1]!);
    // Another workspace gets the file without the console.
    const name = `plain-${file.replace(".yaml", "")}`;
    const plain = new Api(
      server.url,
      (await new Api(server.url, server.operatorKey).post<{ secret: string }>("/v1/workspaces", { name })).secret,
    );
    for (const workspace of [api, plain]) await workspace.publish(connections);
    const { definitions = [] } = await plain.publish(text, Object.fromEntries(variables.map((variable) => [variable, secret])));
    expect(definitions).not.toHaveLength(0);

    await button(await choose(page, file, text), "Open in the editor").click();
    const dialog = await askToPublish(page);
    for (const variable of variables) await dialog.getByLabel(`Secret ${variable}`).fill(secret);
    await button(dialog, "Publish").click();
    await expect(page.getByText("Published revision 1.")).toBeVisible();

    // Looking at a node's settings must change nothing either.
    await page.reload();
    await node(page, "Start").first().click();
    await button(page, "Flow settings").click();
    await publish(page);
    await expect(page.getByText("it stays at revision 1")).toBeVisible();
    for (const { kind, name } of definitions) {
      const { source } = await stored(plain, name, kind);
      expect(await stored(api, name, kind)).toMatchObject({ source, revision: 1 });
    }
  });
}
