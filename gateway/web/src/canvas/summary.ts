import type { Catalog, FlowNode, SubNode } from "../flow/graph";
import { titleOf } from "../flow/nodes";
import { fieldsOf, isFields, listOf, textOf } from "../flow/values";
import { categoryOf } from "./look";

const telling = [
  "use",
  "template",
  "prompt",
  "system_prompt",
  "message",
  "url",
  "statement",
  "expression",
  "model",
  "items",
  "text",
  "mode",
];

function brief(value: unknown): string {
  if (Array.isArray(value)) return value.map((item) => textOf(isFields(item) ? Object.values(item)[0] : item)).join(", ");
  return isFields(value) ? Object.keys(value).join(", ") : textOf(value);
}

/** One line on what a node does: its comparison, or else its most telling field. */
export function summaryOf({ kind, settings }: FlowNode, catalog: Catalog): string {
  if (!kind) return "Unknown kind";
  const fields = catalog.kinds?.find(({ name }) => name === kind)?.fields ?? [];
  const names = [...fields.filter((field) => field.required), ...telling.map((name) => ({ name })), ...fields].map(({ name = "" }) => name);
  const clauses = listOf(settings.all ?? settings.any).length;
  const comparison = [
    settings.key ?? settings.field,
    textOf(settings.operator).replaceAll("_", " "),
    settings.value ?? settings.match_text,
  ];
  let detail = names.map((name) => (typeof settings[name] === "boolean" ? "" : brief(settings[name]))).find(Boolean);
  if (settings.operator) detail = comparison.map(textOf).join(" ");
  else if (clauses) detail = `${settings.all ? "all" : "any"} of ${clauses}`;
  if (kind === "start") return "Passes on the input";
  return [titleOf(kind), detail?.slice(0, 200).replace(/\s+/g, " ").trim()].filter(Boolean).join(" · ");
}

export const slotNouns = { model: "model", tools: "tool", retrievers: "retriever", skills: "skill", memory: "memory" };

/** A sub-node's label, and the kind and category whose look it takes. */
export function describeSubNode({ slot, kind, value }: SubNode, catalog: Catalog): { label: string; kind: string; category: string } {
  const fields = fieldsOf(value);
  if (slot === "model") return { label: textOf(value) || "Default model", kind: slot, category: "Models" };
  if (slot === "memory") return { label: `${titleOf(textOf(fields.store) || "default")} memory`, kind: slot, category: "Agents" };
  if (slot === "skills") return { label: textOf(fields.name) || "Skill", kind: slot, category: "Control" };
  if (slot === "retrievers") return { label: textOf(fields.knowledge_base) || "Retriever", kind: slot, category: "Knowledge" };
  const label = textOf(fields.name) || textOf(fields.use) || titleOf(kind || "tool");
  return { label, kind, category: categoryOf(kind, catalog) || "Tools" };
}
