import { type Document, isMap, isSeq, type Node } from "yaml";
import { placeholder } from "../flow/graph";
import { type Catalog, type Field, fieldsOf, nodeFields } from "./catalog";
import { attribute, builtIn, identifier, type KeyMapper, mapKey, mapText, scanTemplate } from "./references";
import { type Rewriter, rewriteStrings } from "./rewrite";
import { entriesOf, itemsOf, mainDocument, resolve, textOf } from "./syntax";

interface Named {
  name: string;
  keys: string[];
  /** It may have keys that the file does not show. */
  open: boolean;
  /** Its output is an object with a field for each node that leads to it. */
  byNode: boolean;
}

const nfc = (text: string | undefined): string => (text ?? "").normalize("NFC");
const reserved = [...builtIn, "args", "item", "index"];

function describe(document: Document, node: Node, catalog: Catalog): Named {
  const entries = entriesOf(document, node);
  const kind = catalog.kinds?.find(({ name }) => entries.has(name!));
  const settings = entriesOf(document, entries.get(kind?.name ?? ""));
  const keys = [
    ...["output", "error", "loop_count"],
    ...(kind?.keys ?? []).map(({ name }) => name!),
    ...itemsOf(document, settings.get("output_fields")).map((field) => nfc(textOf(document, entriesOf(document, field).get("name")))),
    ...entriesOf(document, entriesOf(document, settings.get("output_schema")).get("properties")).keys(),
    ...entriesOf(document, entries.get("default_value")).keys(),
  ];
  return {
    name: nfc(textOf(document, entries.get("name"))),
    keys,
    open: !kind || kind.name === placeholder || settings.has("use") || settings.has("output_schema"),
    byNode: kind?.name === "merge" && textOf(document, settings.get("mode"))?.toLowerCase() === "json",
  };
}

function checkName(name: string, others: Named[]): void {
  const twin = others.find((other) => other.name.replaceAll(" ", "_") === name.replaceAll(" ", "_"));
  if (name === "") throw new Error("A node needs a name.");
  if (/[.{}~\p{Cc}]/u.test(name)) throw new Error("A name may not hold . { } ~ or a line break.");
  if (name.trim() !== name) throw new Error("A name may not begin or end with a space.");
  if (reserved.includes(name) || name === "current") throw new Error(`“${name}” would be taken for a built-in key. Choose another name.`);
  if (twin?.name === name) throw new Error(`Another node is called “${name}”. Choose another name.`);
  if (twin) throw new Error(`Templates could not tell this name from “${twin.name}”. Choose another name.`);
}

function keyMapper(node: Named, to: string, nodes: Named[], locals: string[]): KeyMapper {
  return (parts) => {
    const [head, key = "", field] = parts.map(nfc);
    const isBuiltIn = [...builtIn, ...locals].includes(node.name) && !node.keys.includes(key);
    if (head === node.name && !isBuiltIn) return parts.with(0, to);
    return key === "output" && field === node.name && nodes.some(({ name, byNode }) => byNode && name === head) ? parts.with(2, to) : parts;
  };
}

function templateRewriter(node: Named, to: string, nodes: Named[]): Rewriter {
  const variablesOf = (name: string, { keys }: Named): string[] => keys.map((key) => identifier(`${name}_${key}`));
  const owners = new Map(nodes.flatMap((owner) => variablesOf(owner.name, owner).map((variable) => [variable, owner] as const)));
  const open = nodes.filter((other) => other.open).sort((a, b) => b.name.length - a.name.length);
  const ownerOf = (name: string): Named | undefined =>
    builtIn.includes(name) ? undefined : (owners.get(name) ?? open.find((other) => name.startsWith(`${identifier(other.name)}_`)));
  const future = variablesOf(to, node);
  const field = /^(?:\.([\p{L}\p{N}\p{M}_]+)|\['([^']*)'\]|\["([^"]*)"\])/u;
  return (source) => {
    const { variables } = scanTemplate(source);
    return variables.reduceRight((text, { name: written, at }) => {
      const [name, end] = [nfc(written), at + written.length];
      const owner = ownerOf(name);
      const next = owner === node ? identifier(to) + name.slice(identifier(node.name).length) : name;
      if (owner === node && !/^[\p{L}_]/u.test(next)) throw new Error("A template reads this node, so its name must begin with a letter.");
      const taken = next !== name && ((owners.get(next) ?? node) !== node || variables.some((other) => other.name === next));
      if (taken || (owner && owner !== node && future.includes(name))) {
        throw new Error(`In a template, ${next} would have two meanings. Choose another name.`);
      }
      if (owner === node) return text.slice(0, at) + next + text.slice(end);
      const step = owner?.byNode && name === `${identifier(owner.name)}_output` ? field.exec(text.slice(end)) : null;
      return step?.slice(1).includes(node.name) ? text.slice(0, end) + attribute(to) + text.slice(end + step[0].length) : text;
    }, source);
  };
}

/**
 * Renames a node of the file's first flow, and every reference to it. Nothing else in the text changes.
 * It throws an Error, worded for the author, if the name cannot be used.
 */
export function renameNode(text: string, from: string, to: string, catalog: Catalog): string {
  if (from === to) return text;
  const document = mainDocument(text);
  if (!document || document.errors.length > 0) throw new Error("The YAML has a fault. Mend it before you rename a node.");
  const flow = entriesOf(document, document.contents);
  const written = itemsOf(document, flow.get("nodes"));
  const nodes = written.map((item) => describe(document, item, catalog));
  const node = nodes.find(({ name }) => name === nfc(from));
  if (!node) throw new Error(`The flow has no node “${from}”.`);
  checkName(
    nfc(to),
    nodes.filter((other) => other !== node),
  );

  const rewriters = new Map<Node, Rewriter>();
  const name: Rewriter = (old) => (nfc(old) === node.name ? to : old);
  const template = templateRewriter(node, to, nodes);
  const seen = new Set<Node | undefined>();
  const strings = (value: Node, rewrite: Rewriter): void => {
    const target = resolve(document, value);
    if (textOf(document, value) !== undefined) rewriters.set(value, rewrite);
    else if (!seen.has(target) && (isSeq(target) || isMap(target))) {
      seen.add(target);
      for (const item of isSeq(target) ? itemsOf(document, target) : entriesOf(document, target).values()) strings(item, rewrite);
    }
  };
  const walk = (holder: Node, fields: Field[], locals: string[]): void => {
    if (seen.has(resolve(document, holder))) return;
    seen.add(resolve(document, holder));
    const entries = entriesOf(document, holder);
    for (const field of fields) {
      const value = entries.get(field.name!);
      if (!value) continue;
      const within = [...locals, ...(field.locals ?? [])];
      const keys = keyMapper(node, to, nodes, within);
      if (field.type === "object") {
        const items = field.map ? entriesOf(document, value).values() : itemsOf(document, value);
        for (const item of items) walk(item, fieldsOf(field, catalog), field.sub_node ? [...within, "args"] : within);
      } else if (field.type === "template") strings(value, template);
      else if (field.type === "key") strings(value, (old) => mapKey(old, keys));
      else if (["text", "url", "structured"].includes(field.type!)) strings(value, (old) => mapText(old, keys));
      else if (field.name === "node") strings(value, name);
    }
  };
  const fields = nodeFields(catalog);
  for (const item of written) walk(item, fields, []);
  const ends = itemsOf(document, flow.get("edges")).flatMap((edge) => ["from", "to"].map((end) => entriesOf(document, edge).get(end)));
  for (const end of [entriesOf(document, written[nodes.indexOf(node)]).get("name"), ...ends]) if (end) rewriters.set(end, name);
  return rewriteStrings(text, document, rewriters);
}
