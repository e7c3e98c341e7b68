import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { components } from "../src/api/schema";
import { getAt } from "../src/flow/document";
import type { Catalog } from "../src/forms/catalog";
import { renameNode } from "../src/forms/rename";
import { type Api, expect, test } from "./fixtures";

const examples = join(import.meta.dirname, "../../../examples");
const styles = ["Étape 一 ", 'it\'s "No" #, [x]: ', "Шаг-", "n"];

async function faultsOf(api: Api, text: string): Promise<string[]> {
  const { faults = [] } = await api.post<components["schemas"]["registry.ValidateResponse"]>("/v1/definitions:validate", {
    sources: [{ text }],
  });
  return faults.map(({ message }) => message!);
}

test("every node of every example can be renamed, and renamed back", async ({ api }) => {
  test.slow();
  const catalog = await api.get<Catalog>("/v1/catalog");
  // Some examples name these. Nothing runs, so nothing connects to them.
  const connection = (name: string, type: string): string => `kind: connection\nname: ${name}\ntype: ${type}\nbase_url: ${api.url}\n`;
  await api.publish([connection("aws", "aws"), connection("search", "searxng")].join("---\n"));
  const files = readdirSync(examples).filter((name) => name.endsWith(".yaml"));
  expect(files.length).toBeGreaterThan(10);
  for (const file of files) {
    const original = readFileSync(join(examples, file), "utf8");
    const names = (getAt(original, ["nodes"]) as { name: string }[]).map(({ name }) => name);
    expect(await faultsOf(api, original), file).toEqual([]);
    for (const shift of styles.keys()) {
      // Within a style, each name begins with the one before.
      const renamed = names.map((_, i) => styles[(i + shift) % styles.length] + "x ".repeat(i) + "x");
      let text = original;
      for (const [i, name] of names.entries()) {
        text = renameNode(text, name, renamed[i]!, catalog);
        expect(getAt(text, ["nodes", i, "name"])).toBe(renamed[i]);
      }
      expect(await faultsOf(api, text), text).toEqual([]);
      for (const [i, name] of names.entries()) text = renameNode(text, renamed[i]!, name, catalog);
      expect(getAt(text, []), file).toEqual(getAt(original, []));
    }
  }
});
