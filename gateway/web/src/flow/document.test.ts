import { LosslessNumber } from "lossless-json";
import { expect, test } from "vitest";
import { exampleFlows, seeded } from "../../tests/flows";
import { getAt, type Path, setAt, syntaxError } from "./document";
import { changed, moved, type Timeline } from "./history";
import { isFields, same, withValue } from "./values";
import { inline } from "./write";

const exact = (digits: string): LosslessNumber => new LosslessNumber(digits);

test("values read as the server reads them", () => {
  expect(inline(getAt("a: [1e3, -.5, 1., +47, 0x1F, 007, True, no, '1', !!str 2, ~, 3.0, 9007199254740993]", ["a"]), true)).toBe(
    '[1e3, -0.5, "1.", "+47", "0x1F", "007", true, "no", "1", "2", null, 3.0, 9007199254740993]',
  );
  expect(getAt("a: [{input}, { Ä node.x }, {a: }, {'a'}]", ["a"])).toEqual(["{input}", "{Ä node.x}", { a: null }, { a: null }]);
  expect(getAt("a: &a {x: 1, y: 1}\nb: {<<: [{x: 2}, *a], y: 3, '<<': 4}", ["b"])).toEqual({ y: 3, "<<": 4, x: 2 });
  expect(getAt("a: 1", ["constructor"])).toBeUndefined();
});

test.each<[string, Path, unknown, string]>([
  ["a:   1   # one\nb: 3.0\n", ["a"], "true", 'a:   "true"   # one\nb: 3.0\n'],
  ["a: x # note\nb: 1\n", ["a"], "two\nlines", "a: |- # note\n  two\n  lines\nb: 1\n"],
  ["a: | # note\n  old\n\nb: 1\n", ["a"], "new", "a: new # note\n\nb: 1\n"],
  ["a: x\n    # deep\n", ["a"], "two\nlines", 'a: "two\\nlines"\n    # deep\n'],
  ["a:\nb: 1", ["a", "c"], exact("9007199254740993"), "a: {c: 9007199254740993}\nb: 1"],
  ["a: {input}\n", ["a"], "{input} and more", 'a: "{input} and more"\n'],
  ["l:\n- a: 1\n  b: 2\n", ["l", 0, "a"], undefined, "l:\n- b: 2\n"],
  ["l:\n  - a # A\n  # about b\n  - b # B\n  - c # C\n", ["l", 0], undefined, "l:\n  # about b\n  - b # B\n  - c # C\n"],
  ["l: [a, # A\n  b]\n", ["l", 1], undefined, "l: [a, # A\n  ]\n"],
  ["\uFEFFa: 1\r\nb:\r\n  - x\r\n", ["b", 1], "y", "\uFEFFa: 1\r\nb:\r\n  - x\r\n  - y\r\n"],
  ["kind: tool\na: 1\n--- # flow\na: 1\n---\nb: [\n", ["a"], 2, "kind: tool\na: 1\n--- # flow\na: 2\n---\nb: [\n"],
  ['{\n\t"a": 3.0,\n\t"b": []\n}', ["c", "d"], "no", '{\n\t"a": 3.0,\n\t"b": [],\n\t"c": {"d": "no"}\n}'],
  ["a: &x {n: 1}\nb: *x\nc: 1\n", ["c"], 2, "a: &x {n: 1}\nb: *x\nc: 2\n"],
  ["a: &x {n: 1}\nb: *x\n", ["a", "n"], 2, "a: &x {n: 2}\nb: {n: 1}\n"],
  ["a: &x {n: 1}\nb: *x\n", ["a"], undefined, "b: {n: 1}\n"],
  ["a: &x {n: 1, m: 1}\nb: {<<: *x}\n", ["b", "n"], 2, "a: &x {n: 1, m: 1}\nb: {n: 2, <<: *x}\n"],
  ["a: &x {n: 1, m: 1}\nb: {<<: *x, o: 1}\n", ["b", "n"], undefined, "a: &x {n: 1, m: 1}\nb: {o: 1, m: 1}\n"],
  ["# only a comment", ["name"], "x", "# only a comment\nname: x\n"],
  ["", ["name"], "x", "name: x\n"],
])("%j with %j set to %j", (before, path, value, after) => {
  expect(setAt(before, path, value)).toBe(after);
});

const bomb = Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`).join("\n");

test.each(["a: [1", "a: 1\na: 2", "a: *gone", "a: &a [*a]", "a: [\n---\nname: second\n", `a0: &a0 x\n${bomb}`])(
  "%j is left alone",
  (text) => {
    expect(syntaxError(text)).toBeTruthy();
    expect(setAt(text, ["name"], "x")).toBe(text);
  },
);

const awkward = `# top
name: odd   # trailing
shared: &shared
  timeout: 3.0
  list: &list [1, "two", {three: 3}]
nodes:
-   name: A
    <<: *shared
    text: >
      folded
      text

    keep: |+
      kept

    # between
    empty:
    plain: several words
      over two lines
-   - nested
    - *list
-
-   !!str 5
flow: {
  a: 1,
  b: [x, y,],
  c: {d},
}
`;
const strings = [
  "",
  " ",
  "true",
  "no",
  "~",
  "3.0",
  "007",
  "a: b",
  "a #b",
  "{x}",
  "x\n",
  "x\ny",
  " x\ny\n\n",
  "---\n...",
  "é😀\u2028\x85",
  "\t",
  "a\r\nb",
  "<<",
  "- x",
  "it's",
  "a, b",
];

function randomValue(pick: ReturnType<typeof seeded>, depth = 0): unknown {
  const some = (): unknown[] => Array.from({ length: pick([0, 1, 2, 3]) }, () => randomValue(pick, depth + 1));
  return pick<() => unknown>([
    () => pick(strings),
    () => pick([null, true, 0, -1.5, exact("3.0"), exact("9007199254740993")]),
    ...(depth < 2 ? [some, () => Object.fromEntries(some().map((item) => [pick([...strings, "__proto__"]), item]))] : []),
  ])();
}

function pathsIn(value: unknown, path: Path = []): Path[] {
  if (Array.isArray(value)) return [...value.flatMap((item, i) => [[...path, i], ...pathsIn(item, [...path, i])]), [...path, value.length]];
  if (!isFields(value)) return [];
  return [...Object.entries(value).flatMap(([key, item]) => [[...path, key], ...pathsIn(item, [...path, key])]), [...path, "fresh"]];
}

test("any run of edits gives exactly the values that were set, and keeps the text around the document", () => {
  const pick = seeded(1);
  const examples = exampleFlows()
    .filter(({ name }) => name.startsWith("examples"))
    .map(({ text }) => text);
  const json = JSON.stringify({ name: "j", nodes: [{ name: "A", start: {} }, { list: [1, 2] }] }, null, 2);
  const [head, tail] = ["# head\nkind: tool\nn: 1.0\n---\n", "---\nkind: agent # tail\n"];
  for (let round = 0; round < 300; round++) {
    const [start, newline] = [pick([awkward, awkward, json, pick(examples)]), pick(["\n", "\r\n"])];
    let text = (start === json ? json : head + start + tail).replaceAll("\n", newline);
    for (let step = 0; step < 8; step++) {
      const path = pick(pathsIn(getAt(text, [])));
      const value = pick([undefined, randomValue(pick), randomValue(pick)]);
      const edited = setAt(text, path, value);
      expect(
        same(getAt(edited, []), withValue(getAt(text, []), path, value)),
        `${inline(path)} = ${value === undefined ? "nothing" : inline(value)} in\n${text}`,
      ).toBe(true);
      text = edited;
    }
    if (newline === "\r\n") expect(text).not.toMatch(/[^\r]\n/);
    if (start === json) JSON.parse(text);
    else expect([text.startsWith(head.replaceAll("\n", newline)), text.endsWith(tail.replaceAll("\n", newline))]).toEqual([true, true]);
  }
}, 60_000);

test("history merges changes with one key, but not across an undo", () => {
  let timeline: Timeline = { texts: [""], at: 0 };
  for (const text of ["a", "ab"]) timeline = changed(timeline, text, "field");
  expect(timeline.texts).toEqual(["", "ab"]);
  timeline = changed(moved(changed(timeline, "abc"), -1), "abd", "field");
  expect(timeline.texts).toEqual(["", "ab", "abd"]);
  expect(moved(timeline, 1).at).toBe(2);
});
