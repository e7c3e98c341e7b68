import { type ReactNode, useState } from "react";
import { type Form, FormContext } from "./context";
import "./forms.css";

type Props = Omit<Form, "active" | "activate"> & { readOnly?: boolean; children: ReactNode };

/** Holds the fields of one form. */
export function FormRoot({ readOnly, children, ...form }: Props): ReactNode {
  const [active, activate] = useState("");
  return (
    <FormContext value={{ ...form, active, activate }}>
      <fieldset className="form-root form-fields" disabled={readOnly}>
        {children}
      </fieldset>
    </FormContext>
  );
}
