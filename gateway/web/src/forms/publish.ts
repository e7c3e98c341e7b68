import { api, data, type Schema } from "../api/client";
import { getAt, setAt } from "../flow/document";
import { textOf } from "../flow/values";
import type { Kind } from "./catalog";
import { type Draft, secretField } from "./draft";

export type Definition = Schema["registry.Definition"];

export function loadDefinition(kind: string, name: string): Promise<Definition> {
  return data(api.GET("/v1/definitions/{kind}/{name}", { params: { path: { kind, name } } }));
}

/** Publishes one document. It is refused if `original` has changed since the draft began, or if a new name is taken. */
export async function publishDocument(kind: Kind, original: string | undefined, draft: Draft, secret: string): Promise<Definition> {
  let { text } = draft;
  const name = textOf(getAt(text, ["name"])).normalize("NFC");
  if (
    textOf(getAt(text, ["kind"]))
      .toLowerCase()
      .replace(/[ -]/g, "_") !== kind.name
  ) {
    throw new Error(`This editor publishes the kind ${kind.name}. Put “kind: ${kind.name}” in the YAML.`);
  }
  if (/\n---\s[^]*^[^\s#]/m.test(text.slice(Math.max(text.search(/^[^\s#%-]/m), 0)))) {
    throw new Error("This editor publishes one document. Remove the line --- and what follows it.");
  }
  const secrets: Record<string, string> = {};
  const field = secretField(kind);
  if (field && secret.trim()) {
    const variable = textOf(getAt(text, [field])) || `${name.toUpperCase().replace(/[^A-Z0-9]+/g, "_")}_KEY`.replace(/^\d/, "_$&");
    text = setAt(text, [field], variable);
    secrets[variable] = secret.trim();
  }
  const etags = { [`${kind.name}/${name}`]: name === original ? draft.etag : "" };
  const { definitions } = await data(api.POST("/v1/definitions:publish", { body: { sources: [{ text }], secrets, etags } }));
  return definitions![0]!;
}
