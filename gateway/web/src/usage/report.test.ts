import { expect, test } from "vitest";
import { datesOf, everyDay } from "./report";

test("periods are in UTC and include both ends", () => {
  const now = new Date("2027-01-03T23:30:00-05:00");
  expect(datesOf("month", now)).toEqual({ since: "2027-01-01", until: "2027-01-04" });
  expect(datesOf("previous", now)).toEqual({ since: "2026-12-01", until: "2026-12-31" });
  expect(datesOf("7d", now)).toEqual({ since: "2026-12-29", until: "2027-01-04" });
});

test("quiet days are charted too", () => {
  const busy = { day: "2028-02-29", cost: 1 };
  expect(everyDay([busy], "2028-02-28", "2028-03-01")).toEqual([{ day: "2028-02-28" }, busy, { day: "2028-03-01" }]);
});
