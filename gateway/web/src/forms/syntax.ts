// Where things stand in a YAML text. With the failsafe schema every scalar is its text, as the server reads a name.
import { type Document, isAlias, isMap, isScalar, isSeq, type Node, parseAllDocuments, Scalar, type YAMLMap } from "yaml";

/** The file's first flow, or else its first document. */
export function mainDocument(text: string): Document.Parsed | undefined {
  const documents = [...parseAllDocuments(text, { schema: "failsafe" })].filter((document) => isMap(document.contents));
  return documents.find((document) => /^(flow)?$/i.test(String(document.get("kind") ?? "").trim())) ?? documents[0];
}

export function resolve(document: Document, node: unknown): Node | undefined {
  return (isAlias(node) ? node.resolve(document) : (node ?? undefined)) as Node | undefined;
}

/** The entries of a mapping, with those that `<<` brings in. */
export function entriesOf(document: Document, node: unknown, around: unknown[] = []): Map<string, Node> {
  const map = resolve(document, node);
  const entries = new Map<string, Node>();
  if (!isMap(map) || around.includes(map)) return entries;
  for (const { key, value } of map.items) {
    if (!isScalar(key) || !value) continue;
    if (key.value !== "<<") entries.set(String(key.value), value as Node);
    else
      for (const source of itemsOf(document, value)) {
        for (const [name, item] of entriesOf(document, source, [...around, map])) if (!entries.has(name)) entries.set(name, item);
      }
  }
  return entries;
}

/** The items of a list. One value counts as a list of one. */
export function itemsOf(document: Document, node: unknown): Node[] {
  const list = resolve(document, node);
  return (isSeq(list) ? list.items : list ? [node] : []) as Node[];
}

/** Tells `{input}` without quotes, which YAML takes for a mapping. */
function bareReference(map: YAMLMap): string | undefined {
  const [pair] = map.items;
  if (!map.flow || map.items.length !== 1 || pair?.value !== null || !isScalar(pair.key)) return undefined;
  return pair.key.type === Scalar.PLAIN ? `{${String(pair.key.value)}}` : undefined;
}

export function textOf(document: Document, node: unknown): string | undefined {
  const target = resolve(document, node);
  return isScalar(target) ? String(target.value ?? "") : isMap(target) ? bareReference(target) : undefined;
}
