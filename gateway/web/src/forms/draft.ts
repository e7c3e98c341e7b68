import { edit, getAt } from "../flow/document";
import { entriesOf, fieldsOf, textOf } from "../flow/values";
import { toYaml } from "../flow/write";
import type { Kind } from "./catalog";
import { keep, recall } from "./stored";

/** A document's text, with the revision that it was made from. A new one has none, and an empty etag. */
export interface Draft {
  text: string;
  etag: string;
  revision?: number;
}

export function secretField(kind: Kind): string | undefined {
  return kind.fields?.find(({ secret }) => secret)?.name;
}

const plainAddress = /^\w+:\/\/[\w.-]+(:\d{1,5})?(\/(v\d+\/?)?)?$/;

/** Where people paste a secret by mistake: headers, an address's user, path or query, and the field that only names the secret. */
function mayBeSecret(kind: Kind, name: string, value: unknown): boolean {
  const field = kind.fields?.find((known) => known.name === name);
  if (!field) return name !== "kind";
  return Boolean(field.map || field.secret) || (name.endsWith("url") && !plainAddress.test(textOf(value)));
}

/** Keeps unsaved work. Of a document that takes a secret it keeps no comment, and no field that might hold one. */
export function keepDraft(key: string, kind: Kind, draft: Draft): void {
  if (!secretField(kind)) return keep(key, draft);
  const safe = entriesOf(fieldsOf(getAt(draft.text, []))).filter(([name, value]) => !mayBeSecret(kind, name, value));
  if (safe.length > 0) keep(key, { ...draft, text: toYaml(Object.fromEntries(safe)) });
}

/** The unsaved work, with what could not be kept taken from the published text. */
export function recallDraft(key: string, kind: Kind, published: string): Draft | undefined {
  const draft = recall<Draft>(key);
  if (!draft || !secretField(kind)) return draft;
  const text = edit(published, (root) => ({
    ...Object.fromEntries(entriesOf(fieldsOf(root)).filter(([name, value]) => mayBeSecret(kind, name, value))),
    ...fieldsOf(getAt(draft.text, [])),
  }));
  return { ...draft, text };
}
