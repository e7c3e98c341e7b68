import { type ReactNode, useId } from "react";

/** A control under its label, with help that is no part of its name. */
export function Field({
  label,
  help,
  children,
}: {
  label: string;
  help?: ReactNode;
  children: (control: { id: string; "aria-describedby": string }) => ReactNode;
}): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": `${id}-help` })}
      {help && <small id={`${id}-help`}>{help}</small>}
    </div>
  );
}

/** A labelled menu. `options` has each value's name. */
export function Select<Value extends string>({
  label,
  help,
  options,
  value,
  onChange,
}: {
  label: string;
  help?: ReactNode;
  options: Record<Value, string>;
  value: Value;
  onChange: (value: Value) => void;
}): ReactNode {
  return (
    <Field label={label} help={help}>
      {(control) => (
        <select {...control} value={value} onChange={({ target }) => onChange(target.value as Value)}>
          {Object.entries<string>(options).map(([option, name]) => (
            <option key={option} value={option}>
              {name}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}
