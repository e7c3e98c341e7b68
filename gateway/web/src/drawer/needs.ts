import { getAt } from "../flow/document";
import { partsOf, secretVariable } from "../flow/file";
import { isFields } from "../flow/values";

/** What a flow's text asks of whoever runs it. */
export interface Needs {
  name: string;
  schema?: Record<string, unknown>;
  /** The names in the `secret_env` of the file's own connections. */
  secrets: string[];
}

export function needsOf(text: string): Needs {
  const schema = getAt(text, ["input_schema"]);
  const secrets = [...new Set(partsOf(text).map(secretVariable))].filter(Boolean);
  return { name: String(getAt(text, ["name"]) ?? ""), schema: isFields(schema) ? schema : undefined, secrets };
}
