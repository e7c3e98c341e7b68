import { type ChangeEvent, type ReactNode, useEffect, useRef } from "react";
import { flushSync } from "react-dom";
import type { Field } from "./catalog";
import { Chips } from "./Chips";
import { type FieldProps, useForm } from "./context";
import { Frame } from "./Frame";
import { insertKey } from "./insert";
import type { StateKey } from "./references";
import { Suggestions } from "./Suggestions";
import { isYaml, useTyping } from "./typing";

const readsKeys = ["text", "key", "url", "template", "structured"];
const examples: Record<string, string> = { duration: "Such as 30s, 5m or 2d", schema: "type: object\nproperties:\n  name: {type: string}" };

function placeholderOf({ default: fallback, type = "", minimum, maximum, refers_to }: Field): string | undefined {
  if (!fallback && refers_to) return "Choose or type a name";
  if (!fallback && minimum !== undefined && maximum !== undefined) return `${minimum} to ${maximum}`;
  if (!fallback) return examples[type] ?? (isYaml(type) ? "YAML or JSON" : undefined);
  return fallback.trim() ? fallback : JSON.stringify(fallback).slice(1, -1);
}

/** Every field that is typed: texts, keys, templates, numbers, durations, names of documents, code and YAML. */
export function TextField(props: FieldProps): ReactNode {
  const { field, value, locals, onChange } = props;
  const { type = "string" } = field;
  const form = useForm();
  const [text, setText, error] = useTyping(props, type);
  const element = useRef<HTMLInputElement & HTMLTextAreaElement>(null);
  // Keeps a form from being sent without this text.
  useEffect(() => element.current?.setCustomValidity(error ?? ""), [error]);

  function insert(key: StateKey): void {
    const input = element.current!;
    const inserted = insertKey(text, input.selectionStart ?? text.length, input.selectionEnd ?? text.length, key, type);
    flushSync(() => setText(inserted.text));
    input.focus();
    input.setSelectionRange(inserted.cursor, inserted.cursor);
  }

  const isCode = Boolean(field.code);
  const roomy = isCode || field.multiline || type === "schema";
  const oneLine =
    ["integer", "number", "duration", "key", "url"].includes(type) || field.refers_to || field.secret || field.name === "name";
  const mono = isCode || isYaml(type) || ["template", "key", "url"].includes(type);
  return (
    <Frame {...props} error={error}>
      {(control) => {
        const shared = {
          ...control,
          ref: element,
          value: text,
          className: mono ? "mono" : undefined,
          placeholder: value === "" && !props.entry ? "(empty)" : placeholderOf(field),
          spellCheck: type === "text",
          autoComplete: "off",
          autoCapitalize: "off",
          onChange: (event: ChangeEvent<{ value: string }>) => setText(event.target.value),
          onFocus: () => (readsKeys.includes(type) || field.refers_to) && form.activate(control.id),
        };
        const active = form.active === control.id;
        return (
          <>
            {oneLine ? (
              <input {...shared} list={field.refers_to && `${control.id}-names`} />
            ) : (
              <textarea {...shared} data-roomy={roomy || undefined} rows={Math.min(Math.max(text.split("\n").length, roomy ? 3 : 1), 16)} />
            )}
            {field.refers_to && <Suggestions id={`${control.id}-names`} kind={field.refers_to} wanted={active} />}
            {active && readsKeys.includes(type) && (
              <Chips keys={form.keys} locals={[...(field.locals ?? []), ...locals]} type={type} onPick={insert} />
            )}
            {field.default?.trim() === "" && field.default !== "" && text === "" && (
              <button type="button" className="form-link" onClick={() => onChange(value === "" ? undefined : "")}>
                {value === "" ? "Use the default" : "Use no text at all"}
              </button>
            )}
          </>
        );
      }}
    </Frame>
  );
}
