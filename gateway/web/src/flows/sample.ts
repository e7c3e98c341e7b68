import { fieldsOf, listOf } from "../flow/values";

/** A value in the shape of a JSON Schema, to show in a request. */
export function sample(schema: unknown): unknown {
  const { type, properties, examples, minimum, ...rest } = fieldsOf(schema);
  const given = rest.const ?? listOf(examples)[0] ?? rest.default ?? listOf(rest.enum)[0];
  if (given !== undefined) return given;
  switch (listOf(type)[0] ?? type ?? (properties ? "object" : "string")) {
    case "object":
      return Object.fromEntries(Object.entries(fieldsOf(properties)).map(([name, property]) => [name, sample(property)]));
    case "array":
      return [sample(rest.items)];
    case "integer":
    case "number":
      return minimum ?? 1;
    case "boolean":
      return true;
    default:
      return "text";
  }
}
