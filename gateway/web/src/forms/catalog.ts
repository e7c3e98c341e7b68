import type { Schema } from "../api/client";
import type { Catalog } from "../flow/graph";
import { type Fields, fieldsOf as valuesOf, type Path, valueAt } from "../flow/values";

export type { Catalog };
export type Field = Schema["registry.CatalogField"];
export type Kind = Schema["registry.NodeKind"];

export function named<T extends { name?: string }>(list: T[] | undefined, name: unknown): T | undefined {
  return list?.find((entry) => entry.name === name);
}

/** The fields of an object. */
export function fieldsOf(field: Field, catalog: Catalog): Field[] {
  return (field.kind ? named(catalog.kinds, field.kind) : field.type_ref ? named(catalog.types, field.type_ref) : field)?.fields ?? [];
}

/** All that a node's mapping may hold: its own fields, and one of the kinds. */
export function nodeFields(catalog: Catalog): Field[] {
  const kinds = (catalog.kinds ?? []).map(({ name, description }) => ({ name, description, kind: name, type: "object", oneof: "kind" }));
  return [...(catalog.node_fields ?? []), ...kinds];
}

/** The kind of a node or a tool. */
export function kindOf(node: unknown, catalog: Catalog): Kind | undefined {
  return catalog.kinds?.find(({ name }) => Object.hasOwn(valuesOf(node), name!));
}

/** The keys by which a tool's fields read its arguments. */
export function argumentsOf(tool: Fields, catalog: Catalog): string[] {
  const kind = kindOf(tool, catalog);
  const implied = kind?.tool_argument && valueAt(tool, [kind.name!, kind.tool_argument]) === undefined ? [kind.tool_argument] : [];
  const names = tool.parameters ? Object.keys(valuesOf(valueAt(tool, ["parameters", "properties"]))) : implied;
  return names.length > 0 ? [...names.map((name) => `args.${name}`), "args"] : [];
}

/** The field that a path into a flow ends in, and the arguments of the tool that it lies in. */
export function fieldAt(flow: unknown, path: Path, catalog: Catalog): { field: Field | undefined; locals: string[] } {
  let field: Field | undefined = { type: "object", fields: named(catalog.documents, "flow")?.fields };
  let locals: string[] = [];
  for (const [i, step] of path.entries()) {
    if (!field) break;
    const inner: Field[] = i === 2 && path[0] === "nodes" ? nodeFields(catalog) : fieldsOf(field, catalog);
    const isEntry: boolean = Boolean(field.list || field.map);
    if (!isEntry && i > 2 && inner.some(({ kind }) => kind)) locals = argumentsOf(valuesOf(valueAt(flow, path.slice(0, i))), catalog);
    field = isEntry ? { ...field, list: false, map: false } : named(inner, step);
  }
  return { field, locals };
}

const fewFields = 5;

/** Whether a field is shown unfolded even while it is not set. Messages list their main fields first. */
export function isCommon(field: Field, all: Field[]): boolean {
  const simple = all.filter(({ type, name }) => type !== "object" && name !== "name");
  const leading = simple.length <= fewFields ? simple : simple.slice(0, 3);
  const central = field.required || field.sub_node || field.multiline || ["name", "description", "model"].includes(field.name!);
  return Boolean(all.length <= fewFields || central || field.default?.includes("current_output") || leading.includes(field));
}
