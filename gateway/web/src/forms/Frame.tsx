import { type ReactNode, useId } from "react";
import type { FieldProps } from "./context";
import { Help, labelOf, Problems } from "./labels";

/** What ties a control to its label, help and problems. */
export interface Control {
  id: string;
  "aria-label": string | undefined;
  "aria-describedby": string;
  "aria-invalid": boolean;
  "aria-required": boolean | undefined;
}

/** One control with its label, problems and help. `error` is a fault of typing that has not reached the file. */
export function Frame({
  field,
  entry,
  problems,
  error,
  beside,
  children,
}: Pick<FieldProps, "field" | "entry" | "problems"> & {
  error?: string;
  beside?: boolean;
  children: (control: Control) => ReactNode;
}): ReactNode {
  const id = useId();
  const shown = error ? [{ message: error }] : problems;
  return (
    <div className={beside ? "field form-check" : "field"}>
      {!entry && (
        <label htmlFor={id} className={field.required ? "form-required" : undefined}>
          {labelOf(field.name)}
        </label>
      )}
      {children({
        id,
        "aria-label": entry,
        "aria-describedby": `${id}-problems ${id}-help`,
        "aria-invalid": shown.length > 0,
        "aria-required": field.required,
      })}
      <Problems id={`${id}-problems`} problems={shown} />
      {!entry && <Help id={`${id}-help`} text={field.description} />}
    </div>
  );
}

/** Several controls under one name. */
export function Group({ field, problems, children }: Pick<FieldProps, "field" | "problems"> & { children: ReactNode }): ReactNode {
  return (
    <fieldset className="form-group">
      <legend className={field.required ? "form-required" : undefined}>{labelOf(field.name)}</legend>
      <Help text={field.description} />
      <Problems problems={problems} />
      {children}
    </fieldset>
  );
}
