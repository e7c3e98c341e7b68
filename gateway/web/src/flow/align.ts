import type { Entry } from "./entries";
import { entriesOf, type Fields, same, valueAt } from "./values";
import { inline } from "./write";

/** What becomes of a collection: the entries that stay, each with its new value, and between them those that are new. */
export type Step = { entry?: Entry; key?: string; value: unknown };

function lastPlaces(texts: string[]): Map<string | undefined, number> {
  return new Map(texts.map((text, i) => [text, i]));
}

/** Pairs a list's items with those that they were, so that adding or removing one leaves the others' text alone. */
export function alignList(entries: Entry[], before: unknown[], after: unknown[]): Step[] {
  const [old, fresh] = [before.map((item) => inline(item)), after.map((item) => inline(item))];
  const [lastOld, lastFresh] = [lastPlaces(old), lastPlaces(fresh)];
  const steps: Step[] = [];
  let i = 0;
  for (const [j, value] of after.entries()) {
    const comes = (lastOld.get(fresh[j]) ?? -1) >= i;
    const ahead = !comes ? -1 : before.includes(value, i) ? before.indexOf(value, i) : old.indexOf(fresh[j] as string, i);
    const stillWanted = (lastFresh.get(old[i]) ?? -1) > j;
    const [shrinks, grows] = [old.length - i > fresh.length - j, old.length - i < fresh.length - j];
    if (ahead > i && (shrinks || !stillWanted)) i = ahead;
    else if (ahead !== i && stillWanted && (grows || ahead < 0) && old[i] !== old[i + 1]) {
      steps.push({ value });
      continue;
    }
    steps.push({ entry: entries[i++], value });
  }
  return steps;
}

/** The same for a mapping. What it inherits by `<<` stays so, unless one of those keys must go. */
export function alignMap(entries: Entry[], after: Fields, inheritedBy: (merge: Entry) => Fields[]): Step[] {
  const inherited = Object.fromEntries(entries.flatMap((entry) => (entry.merge ? inheritedBy(entry).flatMap(entriesOf) : [])).reverse());
  const merges = Object.keys(inherited).every((key) => valueAt(after, [key]) !== undefined);
  const steps: Step[] = entries
    .filter((entry) => (entry.merge ? merges : valueAt(after, [entry.key as string]) !== undefined))
    .map((entry) => ({ entry, key: entry.key, value: after[entry.key as string] }));
  let at = 0;
  for (const [key, value] of entriesOf(after)) {
    const own = steps.findIndex((step) => step.key === key && !step.entry?.merge);
    if (own >= 0) at = own + 1;
    else if (!merges || !same(valueAt(inherited, [key]), value)) steps.splice(at++, 0, { key, value });
  }
  return steps;
}
