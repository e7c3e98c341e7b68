import { expect, test } from "vitest";
import { toJson } from "../api/json";
import { readNumber, readText } from "./read";
import { initialValue, shapeOf } from "./schema";

test("an untouched form has its defaults, and nothing that is optional", () => {
  const inner = { type: "object", properties: { a: { type: "string", default: "x" } } };
  const properties = { on: { type: "boolean" }, n: { default: 0 }, tags: { type: "array", items: {} }, maybe: inner, must: inner };
  expect(initialValue({ properties, required: ["on", "must"] })).toStrictEqual({ n: 0, must: { a: "x" } });
});

test("a required field that may be null starts as null", () => {
  const properties = { a: { type: ["string", "null"] }, b: { anyOf: [{ type: "integer" }, { type: "null" }] } };
  expect(initialValue({ properties, required: ["a", "b"] })).toStrictEqual({ a: null, b: null });
});

test("references are followed, and one that recurs becomes a JSON field", () => {
  const shape = shapeOf({
    $ref: "#/$defs/node",
    $defs: { node: { properties: { name: { type: "string" }, next: { $ref: "#/$defs/node" } } } },
  });
  expect(shape.members.map((inner) => inner.shape.kind)).toEqual(["text", "json"]);
});

test.for([true, {}, { type: "object" }, { type: ["string", "number"] }, { oneOf: [] }, { properties: { a: {} }, required: ["b"] }])(
  "%j is edited as JSON",
  (schema) => expect(shapeOf(schema).kind).toBe("json"),
);

test.for([
  ["9007199254740993", "9007199254740993"],
  ["0.10000000000000000001", "0.10000000000000000001"],
  [" 12.50 ", "12.50"],
  ["-.5", "-0.5"],
  ["+3", "3"],
])("%j is sent as %s", ([typed, sent]) => expect(toJson(readNumber(typed!, {}).value)).toBe(sent));

test.for(["1,200", "1,5", "1e", "0x10", "NaN", "007", "+-1"])("%j is no number", (typed) => {
  expect(readNumber(typed, {})).toEqual({ problem: expect.stringContaining("Enter a number") });
});

test("bounds are exact, and lengths count code points", () => {
  expect(readNumber("100.00000000000000001", { maximum: 100 }).problem).toBe("Enter at most 100.");
  expect(readNumber("0", { exclusiveMinimum: 0 }).problem).toBe("Enter more than 0.");
  expect(readNumber("0.0", { minimum: 0 }).problem).toBeUndefined();
  expect(readNumber("0.05", { minimum: 0, maximum: 1 }).value).toBe(0.05);
  expect(readText("😀😀", { maxLength: 2 })).toEqual({ value: "😀😀" });
});
