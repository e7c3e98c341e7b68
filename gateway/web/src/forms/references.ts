// How each syntax spells a state key. These rules follow internal/flow/expr and internal/jinja.
import type { Schema } from "../api/client";

/** A name as a template spells it. */
export function identifier(name: string): string {
  return name.normalize("NFC").replace(/[^\p{L}\p{Nd}\p{M}]/gu, "_");
}

/** Gives the parts of a dotted key their replacement. */
export type KeyMapper = (parts: string[]) => string[];

function mapDotted(padded: string, map: KeyMapper): string {
  const key = padded.trim();
  return padded.replace(key, () => map(key.split(".")).join("."));
}

/** Maps the one key of a key field, which may stand in braces. */
export function mapKey(source: string, map: KeyMapper): string {
  const [, open = "", key, close = ""] = /^(\s*\{)?([^{}]*)(\}\s*)?$/.exec(source) ?? [];
  return key === undefined ? source : open + mapDotted(key, map) + close;
}

// After a backslash a brace is literal, and after \p, \P or \x it is part of a regular expression.
const reference = /(?<!\\[pPx]?)\{([^{}\n]*)\}/g;

/** Maps the references of a text, a URL or a string in a structured value. */
export function mapText(source: string, map: KeyMapper): string {
  // A node may be called 3, and {3} is a count even so.
  return source.replace(reference, (whole, key: string) => (/^[\d,\s]*$/.test(key) ? whole : `{${mapDotted(key, map)}}`));
}

const rawBlock = /\{%[-+]?\s*raw\s*[-+]?%\}[^]*?(?:\{%[-+]?\s*endraw\s*[-+]?%\}|$)/y;
const comment = /\{#[^]*?(?:#\}|$)/y;
const token = /\s+|"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\[^])*'|[\p{L}\p{N}\p{M}_]+|[^]/uy;

function matchAt(pattern: RegExp, source: string, at: number): string {
  pattern.lastIndex = at;
  return pattern.exec(source)?.[0] ?? "";
}

export interface Variable {
  name: string;
  at: number;
}

/** A template's variables, without its attributes, filters, tests and keyword arguments, and whether it ends inside a tag. */
export function scanTemplate(source: string): { variables: Variable[]; open: boolean } {
  const variables: Variable[] = [];
  let [closer, previous, depth] = ["", "", 0];
  for (let at = 0; at < source.length;) {
    if (!closer) {
      const skipped = matchAt(rawBlock, source, at) || matchAt(comment, source, at);
      if (!skipped) closer = source.startsWith("{{", at) ? "}}" : source.startsWith("{%", at) ? "%}" : "";
      [previous, depth] = ["", 0];
      at += skipped.length || (closer ? 2 : 1);
    } else if (depth === 0 && source.startsWith(closer, at)) {
      closer = "";
      at += 2;
    } else {
      const text = matchAt(token, source, at);
      if (/^[([{]$/.test(text)) depth++;
      if (/^[)\]}]$/.test(text) && depth > 0) depth--;
      const keyword = depth > 0 && matchAt(/\s*=(?!=)/y, source, at + text.length) !== "";
      if (/^[\p{L}_]/u.test(text) && ![".", "|", "is"].includes(previous) && !keyword) variables.push({ name: text, at });
      if (text.trim() && !(previous === "is" && text === "not")) previous = text;
      at += text.length;
    }
  }
  return { variables, open: closer !== "" };
}

export const builtIn = ["input", "current_output", "error", "session", "run"];

// In a template these are the methods of an object, even if it has such a field.
const methods = ["items", "keys", "values", "get", "pop", "popitem", "update", "copy", "clear", "setdefault", "fromkeys"];

/** One step into a value, as a template writes it. */
export function attribute(name: string): string {
  return /^[\p{L}_][\p{L}\p{Nd}_]*$/u.test(name) && !methods.includes(name) ? `.${name}` : `['${name.replace(/['\\]/g, "\\$&")}']`;
}

export type StateKey = Schema["registry.StateKey"];

/** A key that belongs to no node, such as `args.city`, in each syntax. */
export function localKey(key: string): StateKey {
  const [head, ...steps] = key.split(".");
  return { key, text: `{${key}}`, template: `{{ ${head}${steps.map(attribute).join("")} }}` };
}

/** What to type for a key in a field of this type, after the text `before`. It is empty if the syntax cannot spell the key. */
export function spell({ key = "", text = "", template = "" }: StateKey, type: string, before = ""): string {
  if (type !== "template") return type === "key" ? key : text;
  return scanTemplate(before).open ? template.replace(/^\{\{ | \}\}$/g, "") : template;
}
