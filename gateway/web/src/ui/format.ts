const units: [Intl.RelativeTimeFormatUnit, number][] = [
  ["year", 31_536_000],
  ["month", 2_592_000],
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
];
const relative = new Intl.RelativeTimeFormat("en", { numeric: "always" });

/** "3 minutes ago", or "in 2 days". */
export function ago(time: string | undefined): string {
  if (!time) return "";
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const unit = units.find(([, length]) => Math.abs(seconds) >= length);
  if (!unit) return seconds > 5 ? "in under a minute" : "just now";
  return relative.format(Math.round(seconds / unit[1]), unit[0]);
}

export function duration(ms: number): string {
  if (ms < 1000) return `${ms < 10 ? ms.toFixed(1) : Math.round(ms)} ms`;
  if (ms < 120_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${Math.round(ms / 3_600_000)} h`;
}

/** The API sends 64-bit counts as strings. */
export function count(n: number | string | undefined): string {
  return Number(n ?? 0).toLocaleString("en");
}

export function dollars(cost: number | undefined): string {
  const n = Number(cost ?? 0);
  return `$${n.toLocaleString("en", n > 0 && n < 1 ? { maximumSignificantDigits: 3 } : { minimumFractionDigits: 2, maximumFractionDigits: 2 })}`;
}
