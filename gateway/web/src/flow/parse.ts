import { LosslessNumber } from "lossless-json";
import { type Alias, isAlias, isMap, isScalar, type ParsedNode, parseDocument, type Scalar, type YAMLMap } from "yaml";
import { entriesOf, type Fields, isFields, textOf, valueAt } from "./values";

/** One document of a file, read by the server's rules (internal/flow/tree). */
export type Parsed = {
  /** Where it stands in the file. */
  start: number;
  end: number;
  /** Its text, with "\n" for every line ending. The ranges of the nodes count in this. */
  source: string;
  root: ParsedNode | null;
  value: unknown;
  values: Map<ParsedNode, unknown>;
  aliases: Map<Alias.Parsed, ParsedNode>;
  error?: string;
};

const number = /^-?((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]+)?$/;
const mostValues = 1_000_000;

function scalarValue(node: Scalar.Parsed): unknown {
  const text = node.source;
  if (node.type !== "PLAIN" || node.tag === "tag:yaml.org,2002:str") return text;
  if (/^(|~|null|Null|NULL)$/.test(text)) return null;
  if (/^(true|True|TRUE|false|False|FALSE)$/.test(text)) return text.toLowerCase() === "true";
  if (!number.test(text)) return text;
  return String(Number(text)) === text ? Number(text) : new LosslessNumber(text.replace(/^(-?)\./, "$10."));
}

export function isMerge(key: ParsedNode): boolean {
  return isScalar(key) && key.type === "PLAIN" && key.source === "<<";
}

function uniqueKeys(a: ParsedNode, b: ParsedNode): boolean {
  return isScalar(a) && isScalar(b) && a.source === b.source && !isMerge(a) && !isMerge(b);
}

/** `{input}` without quotes is that text, not a mapping. */
function reference(map: YAMLMap.Parsed): string | undefined {
  const [pair] = map.items;
  if (!map.flow || map.items.length !== 1 || !pair || pair.value !== null) return undefined;
  return isScalar(pair.key) && pair.key.type === "PLAIN" ? `{${pair.key.source}}` : undefined;
}

function evaluate({ root, values, aliases }: Parsed): unknown {
  const anchors = new Map<string, ParsedNode>();
  const sizes = new Map<ParsedNode, number>();
  let size = 0;

  function follow(alias: Alias.Parsed): unknown {
    const target = anchors.get(alias.source);
    if (!target || !values.has(target)) throw new Error(`The alias *${alias.source} has no anchor before it`);
    if ((size += sizes.get(target) ?? 0) > mostValues) throw new Error("The aliases expand to too many values");
    aliases.set(alias, target);
    return values.get(target);
  }

  function mapping(map: YAMLMap.Parsed): Fields {
    const own = new Map<string, unknown>();
    const merged: unknown[] = [];
    for (const pair of map.items) {
      if (!isScalar(pair.key)) throw new Error('A key must be text; text that starts with "{" needs quotes');
      read(pair.key);
      if (isMerge(pair.key)) merged.push(...[read(pair.value)].flat());
      else own.set(pair.key.source, read(pair.value));
    }
    for (const fields of merged) {
      if (!isFields(fields)) throw new Error('"<<" merges only mappings');
      for (const [key, value] of entriesOf(fields)) if (!own.has(key)) own.set(key, value);
    }
    return Object.fromEntries(own);
  }

  function read(node: ParsedNode | null): unknown {
    if (!node) return null;
    const before = size++;
    if (node.anchor) anchors.set(node.anchor, node);
    let value: unknown;
    if (isAlias(node)) value = follow(node);
    else if (isScalar(node)) value = scalarValue(node);
    else value = isMap(node) ? (reference(node) ?? mapping(node)) : node.items.map(read);
    if (node.anchor) sizes.set(node, size - before);
    values.set(node, value);
    return value;
  }

  return read(root);
}

/** The line of the file on which an offset in a document's source lies. */
export function lineAt(text: string, { start, source }: Parsed, offset: number): number {
  return (text.slice(0, start) + source.slice(0, offset)).split(/\r\n?|\n/).length;
}

function parseRange(text: string, start: number, end: number): Parsed {
  const source = text.slice(start, end).replace(/\r\n?/g, "\n");
  const parsed: Parsed = { start, end, source, root: null, value: undefined, values: new Map(), aliases: new Map() };
  try {
    const document = parseDocument(source, { schema: "failsafe", keepSourceTokens: true, prettyErrors: false, uniqueKeys });
    const [error] = document.errors;
    if (error) return { ...parsed, error: `Line ${lineAt(text, parsed, error.pos[0])}: ${error.message}` };
    parsed.root = document.contents;
    return { ...parsed, value: evaluate(parsed) };
  } catch (error) {
    return { ...parsed, error: (error as Error).message };
  }
}

function split(text: string): Parsed[] {
  const starts = [0, ...Array.from(text.matchAll(/(?<=[\r\n])\uFEFF?---(?=[ \t\r\n]|$)/g), (match) => match.index)];
  return starts.flatMap((start, i) => {
    const end = starts[i + 1] ?? text.length;
    if (!/^[ \t]*[^\s#%]/m.test(text.slice(start, end))) return [];
    const parsed = parseRange(text, text[start] === "\uFEFF" ? start + 1 : start, end);
    return parsed.value === null ? [] : [parsed];
  });
}

const recent = new Map<string, Parsed[]>();

/** The documents of a file that are not empty. Those of the last few files are kept and shared, so nothing may change one. */
export function documentsOf(text: string): Parsed[] {
  const documents = recent.get(text) ?? split(text);
  recent.delete(text);
  recent.set(text, documents);
  if (recent.size > 6) recent.delete(recent.keys().next().value as string);
  return documents;
}

/** A field at the top of a document, as text. In one that cannot be read, it is looked for on a line of its own. */
export function heading({ value, source, error }: Parsed, field: string): string {
  return error ? (new RegExp(`^${field}: *["']?([^\\n#"']*)`, "m").exec(source)?.[1]?.trim() ?? "") : textOf(valueAt(value, [field]));
}

export function documentKind(parsed: Parsed): string {
  return heading(parsed, "kind").trim().toLowerCase().replace(/[ -]/g, "_") || "flow";
}

/** The file's first flow, or else its first document. */
export function parse(text: string): Parsed {
  const documents = documentsOf(text);
  return documents.find((one) => documentKind(one) === "flow") ?? documents[0] ?? parseRange(text, text.length, text.length);
}
