import { expect, test } from "vitest";
import { insertKey } from "./insert";
import { localKey } from "./references";

// ^ is the cursor.
test.each([
  ["text", "Dear ^,", "Dear {input.items}^,"],
  ["url", "/orders/^", "/orders/{input.items}^"],
  ["key", "current_^output", "input.items^"],
  ["template", "All: ^", "All: {{ input['items'] }}^"],
  ["template", "{% for x in ^ %}", "{% for x in input['items']^ %}"],
  ["template", "{{ '{{' }} ^", "{{ '{{' }} {{ input['items'] }}^"],
  ["structured", "^", '"{input.items}"^'],
  ["structured", "a:^", 'a: "{input.items}"^'],
  ["structured", "a: [1, ^]", 'a: [1, "{input.items}"^]'],
  ["structured", 'a: "No. ^"', 'a: "No. {input.items}^"'],
  ["structured", "a: ^ left", 'a: "{input.items}^left"'],
  ["structured", "a: No. ^", 'a: "No. {input.items}^"'],
  ["structured", "a: No.^!", 'a: "No.{input.items}^!"'],
  ["structured", "a: |\n  x ^\n", "a: |\n  x {input.items}^\n"],
])("in a %s field, %j", (type, before, after) => {
  const at = before.indexOf("^");
  const { text, cursor } = insertKey(before.replace("^", ""), at, at, localKey("input.items"), type);
  expect(`${text.slice(0, cursor)}^${text.slice(cursor)}`).toBe(after);
});
