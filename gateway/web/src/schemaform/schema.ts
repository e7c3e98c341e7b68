import { isFields, listOf } from "../flow/values";

export type Kind = "text" | "number" | "boolean" | "choice" | "list" | "group" | "json";

/** A JSON Schema as far as a form can draw it. The server checks the rest. */
export interface Shape {
  kind: Kind;
  /** The schema's own keywords, with references followed. */
  rules: Record<string, unknown>;
  nullable: boolean;
  choices: unknown[];
  item?: Shape;
  members: { name: string; required: boolean; shape: Shape }[];
}

export function member(value: unknown, name: string): unknown {
  return isFields(value) && Object.hasOwn(value, name) ? value[name] : undefined;
}

const undrawable = ["$ref", "$dynamicRef", "allOf", "anyOf", "oneOf", "if", "prefixItems", "patternProperties", "dependentSchemas"];
const scalars: Record<string, Kind> = { string: "text", number: "number", integer: "number", boolean: "boolean" };
// References can make a short schema describe any number of fields.
const mostFields = 500;

export function shapeOf(root: unknown): Shape {
  let fields = 0;
  function read(schema: unknown, followed: string[]): Shape {
    const rules = isFields(schema) ? schema : {};
    const json: Shape = { kind: "json", rules, nullable: false, choices: [], members: [] };
    if (++fields > mostFields) return json;

    const { $ref, anyOf, ...rest } = rules;
    if (typeof $ref === "string" && $ref.startsWith("#/") && !followed.includes($ref) && !anyOf && !rest.properties) {
      const target = $ref.split("/").slice(1).reduce(member, root);
      if (isFields(target)) return read({ ...target, ...rest }, [...followed, $ref]);
    }
    const [only, ...others] = listOf(anyOf).filter((option) => member(option, "type") !== "null");
    if (isFields(only) && others.length === 0 && !$ref && !rest.properties) {
      return { ...read({ ...only, ...rest }, followed), nullable: listOf(anyOf).length > 1 };
    }

    const choices = "const" in rules ? [rules.const] : listOf(rules.enum);
    if (choices.length > 0) return { ...json, kind: "choice", choices };
    const types = [rules.type ?? (rules.properties ? "object" : [])].flat();
    const [type, another] = types.filter((name) => name !== "null");
    if (another || undrawable.some((keyword) => keyword in rules)) return json;
    const shape = { ...json, nullable: types.includes("null") };
    if (type === "array" && isFields(rules.items)) return { ...shape, kind: "list", item: read(rules.items, followed) };
    if (type !== "object") return { ...shape, kind: (member(scalars, String(type)) as Kind | undefined) ?? "json" };

    const properties = Object.entries(isFields(rules.properties) ? rules.properties : {});
    const required = listOf(rules.required);
    const open = isFields(rules.additionalProperties) || required.some((name) => member(rules.properties, String(name)) === undefined);
    if (open || properties.length === 0) return shape;
    const members = properties.map(([name, inner]) => ({ name, required: required.includes(name), shape: read(inner, followed) }));
    return { ...shape, kind: "group", members };
  }
  return read(root, []);
}

/** What stands for a field that is left empty: nothing, unless it is required and has an empty form. */
export function emptyValue(shape: Shape, required: boolean): unknown {
  if (!required) return undefined;
  if (shape.nullable) return null;
  if (shape.kind === "list") return [];
  return shape.kind === "group" ? groupOf(shape, (inner) => emptyValue(inner.shape, inner.required)) : undefined;
}

/** An object of those members that have a value. */
export function groupOf(shape: Shape, valueOf: (inner: Shape["members"][number]) => unknown): Record<string, unknown> {
  return Object.fromEntries(shape.members.map((inner) => [inner.name, valueOf(inner)]).filter(([, value]) => value !== undefined));
}

export function startValue(shape: Shape, required: boolean): unknown {
  if ("default" in shape.rules) return shape.rules.default;
  if (shape.kind !== "group" || !required || shape.nullable) return emptyValue(shape, required);
  return groupOf(shape, (inner) => startValue(inner.shape, inner.required));
}

/** The value of an untouched form: the schema's defaults, and nothing else. */
export function initialValue(schema: unknown): unknown {
  return startValue(shapeOf(schema), true);
}
