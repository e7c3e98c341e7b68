import { api, data } from "../api/client";
import type { Definition } from "../api/definitions";
import { getAt, setAt } from "../flow/document";
import { partsOf } from "../flow/file";
import { textOf } from "../flow/values";
import type { Kind } from "./catalog";
import { type Draft, secretField } from "./draft";

/** Publishes one document. It is refused if `original` has changed since the draft began, or if a new name is taken. */
export async function publishDocument(kind: Kind, original: string | undefined, draft: Draft, secret: string): Promise<Definition> {
  let { text } = draft;
  const [part, another] = partsOf(text);
  if (!part || part.kind !== kind.name)
    throw new Error(`This editor publishes the kind ${kind.name}. Put “kind: ${kind.name}” in the YAML.`);
  if (another) throw new Error("This editor publishes one document. Remove the line --- and what follows it.");
  const { name } = part;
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
