import { Plus, X } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { asText } from "../api/json";
import { Choice, type FieldProps, Typed } from "./Scalar";
import { emptyValue, groupOf, member, shapeOf, startValue } from "./schema";
import { useDraft } from "./useDraft";
import "./schemaform.css";

export { initialValue } from "./schema";

/**
 * The fields of a JSON Schema. `value` starts as `initialValue(schema)` and is ready to send: an empty field is absent from it.
 * So is one that cannot be read, so put this in a <form>, which the browser then refuses to submit.
 */
export function SchemaForm({
  schema,
  value,
  onChange,
}: {
  schema: unknown;
  value: unknown;
  onChange: (value: unknown) => void;
}): ReactNode {
  const shape = useMemo(() => shapeOf(schema), [schema]);
  const field = { shape, value, onChange, required: true, label: asText(shape.rules.title) || "Value" };
  return <div className="stack sf">{shape.kind === "group" ? <Members {...field} /> : <Field {...field} />}</div>;
}

function Field(field: FieldProps): ReactNode {
  const { kind, rules } = field.shape;
  if (kind === "boolean" || kind === "choice") return <Choice {...field} />;
  if (kind !== "group" && kind !== "list") return <Typed {...field} />;
  return (
    <fieldset className="stack">
      <legend>{field.label}</legend>
      {rules.description !== undefined && <p className="muted small">{asText(rules.description)}</p>}
      {kind === "group" ? <Members {...field} /> : <Items {...field} />}
    </fieldset>
  );
}

function Members({ shape, required, value, onChange }: FieldProps): ReactNode {
  // An optional group asks for its required members only once something in it is filled in.
  const needed = required && !shape.nullable;
  const present = needed || value != null;
  function change(name: string, changed: unknown): void {
    const next = groupOf(shape, (inner) => {
      const held = inner.name === name ? changed : member(value, inner.name);
      return held === undefined ? emptyValue(inner.shape, inner.required) : held;
    });
    const blank = shape.members.every((inner) => asText(member(next, inner.name)) === asText(emptyValue(inner.shape, inner.required)));
    onChange(blank && !needed ? emptyValue(shape, required) : next);
  }
  return shape.members.map((inner) => (
    <Field
      key={inner.name}
      shape={inner.shape}
      label={asText(inner.shape.rules.title) || inner.name}
      required={inner.required && present}
      value={member(value, inner.name)}
      onChange={(changed) => change(inner.name, changed)}
    />
  ));
}

interface Row {
  id: number;
  value: unknown;
}

function Items({ shape, label, required, value, onChange }: FieldProps): ReactNode {
  const item = shape.item!;
  const [rows, hold] = useDraft<Row[]>(value, (list) => (Array.isArray(list) ? list.map((value, id) => ({ id, value })) : []));
  function change(next: Row[]): void {
    const filled = next.map((row) => row.value).filter((held) => held !== undefined);
    // Were an emptied list absent, its default would come back.
    const list = filled.length > 0 || Array.isArray(shape.rules.default) ? filled : emptyValue(shape, required);
    hold(next, list);
    onChange(list);
  }
  return (
    <>
      {rows.map((row, index) => (
        <div key={row.id} className="sf-item">
          <Field
            shape={item}
            label={`${label} ${index + 1}`}
            required
            value={row.value}
            onChange={(value) => change(rows.with(index, { id: row.id, value }))}
          />
          <button
            type="button"
            className="icon"
            aria-label={`Remove ${label} ${index + 1}`}
            onClick={() => change(rows.toSpliced(index, 1))}
          >
            <X size={16} />
          </button>
        </div>
      ))}
      <button
        type="button"
        className="sf-add"
        aria-label={`Add to ${label}`}
        disabled={rows.length >= Number(shape.rules.maxItems)}
        onClick={() => change([...rows, { id: (rows.at(-1)?.id ?? 0) + 1, value: startValue(item, true) }])}
      >
        <Plus size={14} aria-hidden /> Add
      </button>
    </>
  );
}
