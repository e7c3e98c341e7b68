import { ArrowDown, ArrowUp, Plus, X } from "lucide-react";
import { type MouseEvent, type ReactNode, useState } from "react";
import { flushSync } from "react-dom";
import { entriesOf, fieldsOf, textOf } from "../flow/values";
import type { Field } from "./catalog";
import { type FieldProps, within } from "./context";
import { FieldEditor } from "./FieldEditor";
import { Fold } from "./Fold";
import { Group } from "./Frame";
import { labelOf } from "./labels";
import { NameField } from "./NameField";

function elementOf(field: Field): Field {
  return { ...field, list: false, map: false, required: false, default: undefined };
}

function blankOf({ type }: Field): unknown {
  return type === "object" ? {} : type === "boolean" ? false : "";
}

/** What an entry is known by while it is folded. */
function summaryOf(item: unknown): string {
  const entries = entriesOf(fieldsOf(item)).filter(([name]) => name !== "position");
  const words = entries.map(([name, value]) => (typeof value === "object" ? name : typeof value === "boolean" ? "" : textOf(value)));
  return words.filter(Boolean).slice(0, 3).join(" · ");
}

function Action({ label, icon: Icon, onClick }: { label: string; icon: typeof X; onClick: (() => void) | false }): ReactNode {
  return (
    <button type="button" className="icon" aria-label={label} title={label} disabled={!onClick} onClick={onClick || undefined}>
      <Icon size={14} />
    </button>
  );
}

/** Adds an entry, and moves the focus into it. */
export function Add({ label, onClick }: { label: string; onClick: () => void }): ReactNode {
  function add({ currentTarget }: MouseEvent<HTMLElement>): void {
    const group = currentTarget.parentElement!;
    flushSync(onClick);
    const control = group.querySelector(":scope > div:last-of-type")?.querySelector<HTMLElement>("input, select, textarea");
    control?.focus();
    if (control instanceof HTMLInputElement) control.select();
  }
  return (
    <button type="button" className="form-add" aria-label={label} onClick={add}>
      <Plus size={14} /> Add
    </button>
  );
}

export function ListField(props: FieldProps): ReactNode {
  const { field, path, value, onChange } = props;
  const items: unknown[] = [value ?? []].flat();
  // Each entry keeps its React key as it moves, and so its focus and its folds.
  const [ids, setIds] = useState(() => items.map((_, i) => i));
  const [foldedBelow] = useState(items.length > 2 ? items.length : 0);
  if (ids.length !== items.length) setIds(items.map((_, i) => ids[i] ?? Math.max(foldedBelow, ...ids) + 1 + i));
  function arrange(change: <T>(list: T[]) => T[]): void {
    setIds(change(ids));
    onChange(change(items).length > 0 ? change(items) : undefined);
  }
  const swap = (i: number): void => arrange((list) => list.with(i, list[i + 1]!).with(i + 1, list[i]!));
  const isObject = field.type === "object";
  const noun = labelOf(field.name);
  return (
    <Group field={field} problems={props.problems.filter((problem) => typeof problem.path[path.length] !== "number")}>
      {items.map((item, i) => {
        const entry = `${noun} ${i + 1}`;
        const slot = within(props, i, item, (next, mergeKey) => onChange(items.with(i, next ?? blankOf(field)), mergeKey));
        const editor = <FieldEditor {...slot} field={elementOf(field)} entry={entry} />;
        const id = ids[i] ?? `new ${i}`;
        return (
          <div
            key={id}
            className={isObject ? "form-item" : "form-row"}
            role={isObject ? "group" : undefined}
            aria-label={isObject ? entry : undefined}
          >
            {isObject ? (
              <Fold title={`${i + 1}.`} note={summaryOf(item)} open={!(Number(id) < foldedBelow)} faulty={slot.problems.length > 0}>
                {editor}
              </Fold>
            ) : (
              editor
            )}
            <div className="form-actions">
              {items.length > 1 && <Action label={`Move ${entry} up`} icon={ArrowUp} onClick={i > 0 && (() => swap(i - 1))} />}
              {items.length > 1 && (
                <Action label={`Move ${entry} down`} icon={ArrowDown} onClick={i < items.length - 1 && (() => swap(i))} />
              )}
              <Action label={`Remove ${entry}`} icon={X} onClick={() => arrange((list) => list.toSpliced(i, 1))} />
            </div>
          </div>
        );
      })}
      <Add label={`Add to ${noun}`} onClick={() => onChange([...items, blankOf(field)])} />
    </Group>
  );
}

export function MapField(props: FieldProps): ReactNode {
  const { field, path, value, onChange } = props;
  const entries = entriesOf(fieldsOf(value));
  const names = entries.map(([name]) => name);
  const write = (next: [string, unknown][], mergeKey?: string): void =>
    onChange(next.length > 0 ? Object.fromEntries(next) : undefined, mergeKey);
  const noun = labelOf(field.name);
  let fresh = "name";
  for (let n = 2; names.includes(fresh); n++) fresh = `name${n}`;
  return (
    <Group field={field} problems={props.problems.filter((problem) => !names.includes(problem.path[path.length] as string))}>
      {entries.map(([name, item], i) => {
        function rename(to: string): void {
          if (to === "" || names.includes(to)) throw new Error(to ? "Another entry has this name." : "An entry needs a name.");
          write(entries.with(i, [to, item]));
        }
        const slot = within(props, name, item, (next, mergeKey) => write(entries.with(i, [name, next ?? blankOf(field)]), mergeKey));
        return (
          <div key={i} className="form-row form-pair">
            <NameField field={{}} entry={`${noun} ${i + 1} name`} value={name} problems={[]} rename={rename} />
            <FieldEditor {...slot} field={elementOf(field)} entry={`${noun} ${i + 1} value`} />
            <Action label={`Remove ${name}`} icon={X} onClick={() => write(entries.toSpliced(i, 1))} />
          </div>
        );
      })}
      <Add label={`Add to ${noun}`} onClick={() => write([...entries, [fresh, blankOf(field)]])} />
    </Group>
  );
}
