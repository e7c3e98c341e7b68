import type { Schema } from "../api/client";
import { count, dollars } from "../ui/format";

export type Row = Schema["model.UsageRow"];
export type Group = "day" | "model" | "flow" | "key";

export const periods = { month: "This month", previous: "Last month", "7d": "Last 7 days", "30d": "Last 30 days", custom: "Other dates" };

const day = 86_400_000;

function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** The first and last day of a period, in UTC, as usage is counted. */
export function datesOf(period: Exclude<keyof typeof periods, "custom">, now = new Date()): { since: string; until: string } {
  const month = (offset: number): number => Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + offset);
  if (period === "previous") return { since: dayOf(month(-1)), until: dayOf(month(0) - day) };
  return { since: dayOf(period === "month" ? month(0) : now.getTime() - (parseInt(period) - 1) * day), until: dayOf(now.getTime()) };
}

const mostDays = 366;

/** A row for each day, quiet ones too, of at most the last year of a period. */
export function everyDay(rows: Row[], since: string, until: string): Row[] {
  const last = Date.parse(until);
  const length = Math.min(mostDays, (last - Date.parse(since)) / day + 1);
  const byDay = new Map(rows.map((row) => [row.day, row]));
  return Array.from({ length }, (_, index) => dayOf(last - (length - 1 - index) * day)).map((one) => byDay.get(one) ?? { day: one });
}

export function sum(rows: Row[], field: Exclude<keyof Row, Group>): number {
  return rows.reduce((total, row) => total + Number(row[field] ?? 0), 0);
}

export function labelOf(row: Row, group: Group): string {
  return row[group] || (group === "flow" ? "Direct calls" : "None");
}

export interface Measure {
  name: string;
  of: (row: Row) => number;
  show: (n: number) => string;
}

export const measures = {
  cost: { name: "Cost", of: (row) => sum([row], "cost"), show: dollars },
  tokens: { name: "Tokens", of: (row) => sum([row], "input_tokens") + sum([row], "output_tokens"), show: count },
  calls: { name: "Calls", of: (row) => sum([row], "calls"), show: count },
} satisfies Record<string, Measure>;
