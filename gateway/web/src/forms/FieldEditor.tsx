import type { ReactNode } from "react";
import { isFields } from "../flow/values";
import { fieldsOf } from "./catalog";
import { BooleanField, ChoiceField, ChoicesField } from "./Choices";
import { Add, ListField, MapField } from "./Collections";
import { type FieldProps, useForm } from "./context";
import { Fields } from "./Fields";
import { Group } from "./Frame";
import { labelOf } from "./labels";
import { NameField } from "./NameField";
import { TextField } from "./TextField";

/** An object that may be absent. Its presence alone can mean something, as a memory's does. */
function ObjectField(props: FieldProps): ReactNode {
  const { field, value, entry, onChange } = props;
  const fields = <Fields {...props} fields={fieldsOf(field, useForm().catalog)} />;
  if (entry) return fields;
  if (value === undefined) {
    return (
      <Group {...props}>
        <Add label={`Add ${labelOf(field.name)}`} onClick={() => onChange({})} />
      </Group>
    );
  }
  return (
    <Group field={field} problems={[]}>
      <div className="form-nested form-fields">{fields}</div>
      <button type="button" className="form-link" onClick={() => onChange(undefined)}>
        Remove {labelOf(field.name).toLowerCase()}
      </button>
    </Group>
  );
}

/** The control for any field of the catalogue. */
export function FieldEditor(props: FieldProps): ReactNode {
  const { field, path, value } = props;
  const rename = useForm().renamer?.(path);
  if (rename) return <NameField {...props} rename={rename} />;
  if (field.list) return field.choices?.length ? <ChoicesField {...props} /> : <ListField {...props} />;
  // A value of the wrong shape is shown as it is written, so that it can be mended.
  if ((field.map || field.type === "object") && value != null && !isFields(value))
    return <TextField {...props} field={{ ...field, type: "json" }} />;
  if (field.map) return <MapField {...props} />;
  if (field.type === "object") return <ObjectField {...props} />;
  if (field.type === "boolean") return <BooleanField {...props} />;
  return field.choices?.length ? <ChoiceField {...props} /> : <TextField {...props} />;
}
