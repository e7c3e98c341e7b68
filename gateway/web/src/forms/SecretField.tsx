import type { ReactNode } from "react";

export function SecretField({ value, onChange, isNew }: { value: string; onChange: (value: string) => void; isNew: boolean }): ReactNode {
  return (
    <div className="field">
      <label htmlFor="form-secret">Secret</label>
      <input
        id="form-secret"
        type="password"
        autoComplete="new-password"
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
      <small>
        An API key or a password. It is stored encrypted and cannot be read back. Leave it empty{" "}
        {isNew ? "if there is none" : "to keep the present one"}.
      </small>
    </div>
  );
}
