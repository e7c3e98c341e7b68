import { expect, test } from "vitest";
import { spans } from "./spans";

test("findings count code points, may overlap, and may have no place", () => {
  const cut = spans("😀abcd", [{ type: "A", start: 1, end: 3 }, { type: "B", start: 2, end: 4 }, { type: "WHOLE" }]);
  expect(cut.map(({ text, findings }) => `${text}:${findings.map(({ type }) => type)}`)).toEqual(["😀:", "a:A", "b:A,B", "c:B", "d:"]);
});
