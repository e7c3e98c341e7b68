import type { Schema } from "../api/client";

export type Catalog = Schema["registry.Catalog"];
export type Field = Schema["registry.CatalogField"] & { locals?: string[] };

/** The fields of an object. */
export function fieldsOf(field: Field, catalog: Catalog): Field[] {
  const own = field.fields ?? catalog.kinds?.find(({ name }) => name === field.name)?.fields ?? [];
  return own.map((inner) =>
    inner.type === "object" && !inner.fields && ["all", "any"].includes(inner.name!) ? { ...inner, fields: own } : inner,
  );
}

/** All that a node's mapping may hold: its own fields, and one of the kinds. */
export function nodeFields(catalog: Catalog): Field[] {
  const kinds = (catalog.kinds ?? []).map(({ name, description, fields }) => ({ name, description, fields, type: "object" }));
  return [...(catalog.node_fields ?? []), ...kinds];
}
