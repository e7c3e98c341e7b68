import { expect, test } from "vitest";
import { seeded } from "../../tests/flows";
import { Rows } from "./rows";

test("whatever reaches between two heights is found, once and in order", () => {
  const pick = seeded(1);
  const span = (): [number, number] => {
    const top = pick([-1e9, -300, 0, 255, 256, 1000, 20_000]) + pick([0, 1, 100]);
    return [top, top + pick([0, 56, 600, 9000, 1e12])];
  };
  const spans = Array.from({ length: 200 }, span);
  const rows = new Rows<[number, number]>();
  for (const one of spans) rows.add(one, ...one);
  for (const [top, bottom] of Array.from({ length: 200 }, span)) {
    const reaches = ([from, to]: [number, number]): boolean => from <= bottom && to >= top;
    expect(rows.near(top, bottom).filter(reaches)).toEqual(spans.filter(reaches));
  }
});
