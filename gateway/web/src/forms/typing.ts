import { LosslessNumber } from "lossless-json";
import { useState } from "react";
import { getAt, syntaxError } from "../flow/document";
import { isFields, type Path, same, textOf } from "../flow/values";
import { toYaml } from "../flow/write";
import { type Slot, useForm } from "./context";
import { keep, keysUnder, recall } from "./stored";

export function isYaml(type: string | undefined): boolean {
  return ["structured", "json", "schema"].includes(type ?? "");
}

/** A value as it is typed in a field of this type. */
function format(value: unknown, type: string | undefined): string {
  if (value === undefined) return "";
  return isYaml(type) || isFields(value) || Array.isArray(value) ? toYaml(value).replace(/^(.*)\n$/, "$1") : textOf(value);
}

/** What typed text means. Nothing typed is no value, so that the default applies. */
function read(text: string, type: string | undefined): { value?: unknown; error?: string } {
  if (isYaml(type)) {
    if (text.trim() === "") return {};
    const error = /^---(\s|$)/m.test(text) ? "This field takes one value, so no line may be ---" : syntaxError(text);
    return error ? { error } : { value: getAt(text, []) ?? null };
  }
  if (!["integer", "number", "duration"].includes(type ?? "")) return { value: text || undefined };
  const digits = text.trim();
  if (!/^-?(0|[1-9]\d*)(\.\d+)?$/.test(digits)) return { value: digits || undefined };
  return { value: String(Number(digits)) === digits ? Number(digits) : new LosslessNumber(digits) };
}

export function typingKey(scope: string, path: Path): string {
  return `${scope}#${path.join(".")}`;
}

/** Text that does not parse, with the value that it was typed over. */
interface Unfinished {
  path: Path;
  text: string;
  over: string;
}

/** A field of this form whose text has not reached the file. */
export function unfinishedField(scope: string, text: string): Path | undefined {
  const kept = keysUnder(typingKey(scope, [])).map((key) => recall<Unfinished>(key));
  return kept.find((one) => one && one.over === format(getAt(text, one.path), "json"))?.path;
}

export function forgetTyping(scope: string): void {
  for (const key of keysUnder(typingKey(scope, []))) keep(key, undefined);
}

/**
 * The text of a field. It stays as typed while it means the value, and follows the value when that changes from outside.
 * Text that does not parse never reaches the file, and is kept until it does, also while the field is not shown.
 */
export function useTyping({ path, value, onChange }: Slot, type: string | undefined): [string, (text: string) => void, string | undefined] {
  const key = typingKey(useForm().scope, path);
  const [state, setState] = useState(() => {
    const kept = recall<Unfinished>(key);
    return { value, text: kept?.over === format(value, type) ? kept.text : format(value, type), own: undefined as unknown };
  });
  if (!same(state.value, value)) setState({ value, text: same(state.own, value) ? state.text : format(value, type), own: value });
  function change(text: string): void {
    const typed = read(text, type);
    keep(key, typed.error ? { path, text, over: format(value, type) } : undefined);
    setState({ value, text, own: typed.error ? value : typed.value });
    if (!typed.error) onChange(typed.value, key);
  }
  const error = read(state.text, type).error;
  return [state.text, change, error && `${error}. The last value that could be read still applies.`];
}
