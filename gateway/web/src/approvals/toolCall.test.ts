import { expect, test } from "vitest";
import { toolCall } from "./toolCall";

test("arguments keep their digits, escapes and repeated keys", () => {
  const call = toolCall(String.raw`Allow Help desk to call pay with {"n":9007199254740993,"n":1.50,"s":"a\",{\n","l":[[],{}]}?`);
  expect([call?.agent, call?.tool]).toEqual(["Help desk", "pay"]);
  expect(call?.tokens.join("")).toBe(String.raw`{
  "n": 9007199254740993,
  "n": 1.50,
  "s": "a\",{\n",
  "l": [
    [],
    {}
  ]
}`);
});

test.for([
  "Allow A to call b with {}? And wipe the disk.",
  "Allow A to call b with {}? And c with {}?",
  "First\nAllow A to call b with {}?",
])("%j stays a plain message", (message) => expect(toolCall(message)).toBeUndefined());
