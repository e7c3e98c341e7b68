import type { ReactNode } from "react";
import { textOf } from "../flow/values";
import type { FieldProps } from "./context";
import { Frame, Group } from "./Frame";

/** The choice that a value spells, in any letter case and with spaces or hyphens for underscores, or else the value's text. */
function choiceOf(value: unknown, choices: string[]): string {
  const plain = (text: string): string => text.trim().toLowerCase().replace(/[ -]/g, "_");
  return choices.find((choice) => plain(choice) === plain(textOf(value))) ?? textOf(value);
}

export function ChoiceField(props: FieldProps & { toValue?: (choice: string) => unknown }): ReactNode {
  const { field, value, onChange, toValue = String } = props;
  const { choices = [] } = field;
  const chosen = choiceOf(value, choices);
  return (
    <Frame {...props}>
      {(control) => (
        <select {...control} value={chosen} onChange={({ target }) => onChange(target.value ? toValue(target.value) : undefined)}>
          <option value="">{field.default ? `${field.default} (default)` : field.required ? "Choose…" : "Not set"}</option>
          {[...new Set([...choices, chosen])].filter(Boolean).map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      )}
    </Frame>
  );
}

export function BooleanField(props: FieldProps): ReactNode {
  const { field, value, onChange } = props;
  const fallback = field.default === "true";
  const checked = value == null ? fallback : /^(true|yes|on)$/i.test(textOf(value).trim());
  // Where leaving it out means neither yes nor no, a box could not show that.
  if (!field.default && /\bif omitted\b/i.test(field.description ?? "")) {
    const choices = { ...field, choices: ["true", "false"] };
    return <ChoiceField {...props} field={choices} value={value == null ? "" : checked} toValue={(choice) => choice === "true"} />;
  }
  return (
    <Frame {...props} beside>
      {(control) => (
        <input {...control} type="checkbox" checked={checked} onChange={() => onChange(!checked === fallback ? undefined : !checked)} />
      )}
    </Frame>
  );
}

/** A list of choices. */
export function ChoicesField(props: FieldProps): ReactNode {
  const { field, value, onChange } = props;
  const { choices = [] } = field;
  const chosen = [value ?? []].flat().map((item) => choiceOf(item, choices));
  function toggle(choice: string): void {
    const next = chosen.includes(choice) ? chosen.filter((other) => other !== choice) : [...chosen, choice];
    onChange(next.length > 0 ? next : undefined);
  }
  return (
    <Group {...props}>
      <div className="form-choices">
        {[...new Set([...choices, ...chosen])].map((choice) => (
          <label key={choice}>
            <input type="checkbox" checked={chosen.includes(choice)} onChange={() => toggle(choice)} />
            {choice}
          </label>
        ))}
      </div>
    </Group>
  );
}
