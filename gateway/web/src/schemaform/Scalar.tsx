import { type ReactNode, useId } from "react";
import { asText, toJson } from "../api/json";
import { localMoment, type Reading, readJson, readMoment, readNumber, readText } from "./read";
import { emptyValue, type Shape } from "./schema";
import { useDraft } from "./useDraft";

export interface FieldProps {
  shape: Shape;
  label: string;
  required: boolean;
  value: unknown;
  onChange: (value: unknown) => void;
}

function Labelled({ id, field, problem, children }: { id: string; field: FieldProps; problem?: string; children: ReactNode }): ReactNode {
  const help = problem ?? asText(field.shape.rules.description);
  return (
    <div className="field">
      <span>
        <label htmlFor={id}>{field.label}</label>
        {field.shape.kind === "json" && <span className="sf-hint">JSON</span>}
        {field.required && !field.shape.nullable && <span className="sf-hint">required</span>}
      </span>
      {children}
      {help && (
        <small id={`${id}-help`} className={problem && "bad"}>
          {help}
        </small>
      )}
    </div>
  );
}

const inputTypes = new Map([
  ["email", "email"],
  ["uri", "url"],
  ["date", "date"],
  ["date-time", "datetime-local"],
]);

function reading({ kind, rules }: Shape, text: string): Reading {
  if (kind === "json") return readJson(text);
  if (kind === "number") return readNumber(text, { ...rules, type: [rules.type].flat().includes("integer") ? "integer" : "number" });
  return rules.format === "date-time" ? readMoment(text) : readText(text, rules);
}

function textOf({ kind, rules }: Shape, value: unknown): string {
  if (value == null) return "";
  if (kind === "json") return toJson(value, 2);
  return rules.format === "date-time" ? localMoment(value) : asText(value);
}

/** A field that is typed into: text, a number or JSON. */
export function Typed(field: FieldProps): ReactNode {
  const { shape, required } = field;
  const id = useId();
  const [text, hold] = useDraft(field.value, (value) => textOf(shape, value));
  const { problem } = reading(shape, text);
  const control = {
    id,
    value: text,
    required: required && !shape.nullable,
    placeholder: textOf(shape, shape.rules.default),
    "aria-invalid": problem !== undefined,
    "aria-describedby": `${id}-help`,
    ref: (element: HTMLInputElement | HTMLTextAreaElement | null): void => element?.setCustomValidity(problem ?? ""),
    onChange: ({ target }: { target: { value: string } }): void => {
      const { value = emptyValue(shape, required) } = reading(shape, target.value);
      hold(target.value, value);
      field.onChange(value);
    },
  };
  const type = shape.kind === "number" ? "text" : shape.kind === "text" && inputTypes.get(String(shape.rules.format));
  const long = shape.kind === "json" || Number(shape.rules.maxLength) > 200 || shape.rules.contentMediaType !== undefined;
  return (
    <Labelled id={id} field={field} problem={problem}>
      {type ? (
        <input {...control} type={type} step={type === "datetime-local" ? 1 : undefined} autoComplete="off" />
      ) : (
        // An input would drop the line breaks of pasted text.
        <textarea
          {...control}
          rows={long ? 3 : 1}
          className={shape.kind === "json" ? "mono" : undefined}
          spellCheck={shape.kind !== "json"}
        />
      )}
    </Labelled>
  );
}

/** An enum or a boolean. A checkbox could not tell "no" from "not answered". */
export function Choice(field: FieldProps): ReactNode {
  const { shape, required } = field;
  const id = useId();
  const choices = shape.kind === "boolean" ? [true, false] : shape.choices;
  const nameOf = (choice: unknown): string => (shape.kind === "boolean" ? (choice ? "Yes" : "No") : asText(choice) || toJson(choice));
  const chosen = field.value === undefined ? -1 : choices.findIndex((choice) => toJson(choice) === toJson(field.value));
  const unset = shape.rules.default == null ? "Not set" : `Default (${nameOf(shape.rules.default)})`;
  return (
    <Labelled id={id} field={field}>
      <select
        id={id}
        required={required && !shape.nullable}
        aria-describedby={`${id}-help`}
        value={chosen < 0 ? "" : chosen}
        onChange={({ target }) => field.onChange(target.value === "" ? emptyValue(shape, required) : choices[Number(target.value)])}
      >
        <option value="">{required ? "Choose…" : unset}</option>
        {choices.map((choice, index) => (
          <option key={index} value={index}>
            {nameOf(choice)}
          </option>
        ))}
      </select>
    </Labelled>
  );
}
