import { parseAllDocuments, visit, isScalar } from "yaml";
import { getAt } from "../flow/document";
import { isRecord } from "../runs/model";

/** What a flow's text asks of whoever runs it. */
export interface Needs {
  name: string;
  schema?: Record<string, unknown>;
  /** The names in the `secret_env` of the file's own connections. */
  secrets: string[];
}

function secretsOf(text: string): string[] {
  const names = new Set<string>();
  for (const document of text.includes("secret_env") ? parseAllDocuments(text) : []) {
    visit(document, {
      Pair(_, { key, value }) {
        if (isScalar(key) && key.value === "secret_env" && isScalar(value) && typeof value.value === "string") names.add(value.value);
      },
    });
  }
  return [...names];
}

export function needsOf(text: string): Needs {
  const schema = getAt(text, ["input_schema"]);
  return { name: String(getAt(text, ["name"]) ?? ""), schema: isRecord(schema) ? schema : undefined, secrets: secretsOf(text) };
}
