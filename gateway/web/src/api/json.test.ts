import { isSafeNumber, LosslessNumber, parse } from "lossless-json";
import { expect, test } from "vitest";
import { seeded } from "../../tests/flows";
import { fromJson, toJson } from "./json";

test("JSON is read as an exact parser reads it, whatever its strings hold", () => {
  const pick = seeded(1);
  const numbers = ["1", "-0.5", "1e3", "1e999", "9007199254740993", "-9007199254740993", "0.12345678901234567890", "1234567890123456"];
  const string = (): string => JSON.stringify([0, 1, 2].map(() => pick(['"', "\\", ":", ",", "[", " ", ...numbers])).join(""));
  const value = (depth: number): string =>
    pick([
      () => pick(numbers),
      string,
      () => (depth ? `[${value(depth - 1)},${pick(["", "\n "])}${value(depth - 1)}]` : "null"),
      () => (depth ? `{${string()}: ${value(depth - 1)}, "b":${value(depth - 1)}}` : "true"),
    ])();
  for (let i = 0; i < 3000; i++) {
    const text = value(4);
    expect(fromJson(text), text).toEqual(
      parse(text, null, (digits) => (isSafeNumber(digits) ? Number(digits) : new LosslessNumber(digits))),
    );
  }
});

test("a large number makes nothing JSON that was not, and every key stays a key", () => {
  for (const text of ['{"a": 1, 1e999: 2}', "[1e999e9]", "[09007199254740993]", "[1e999"]) expect(() => fromJson(text), text).toThrow();
  expect(toJson(fromJson('{"__proto__":9007199254740993}'))).toBe('{"__proto__":9007199254740993}');
});
