import { createContext, use } from "react";
import type { Path } from "../flow/values";
import type { Catalog, Field } from "./catalog";
import type { Placed } from "./problems";
import type { StateKey } from "./references";

/** What all the fields of one form share. */
export interface Form {
  catalog: Catalog;
  /** The whole file. */
  text: string;
  /** Tells this form's unfinished typing from that of others. */
  scope: string;
  /** The keys that the server says its fields may read. */
  keys: StateKey[];
  /** The id of the field that shows its chips: the last to have had the focus. */
  active: string;
  activate: (id: string) => void;
  /** For a name that other places refer to, what changes it and them. That throws to refuse a name. */
  renamer?: (path: Path) => ((to: string) => void) | undefined;
}

export const FormContext = createContext<Form | null>(null);

export function useForm(): Form {
  return use(FormContext)!;
}

/** A value under edit. */
export interface Slot {
  path: Path;
  value: unknown;
  /** Undefined removes the value. Changes with one merge key make one step of undo. */
  onChange: (value: unknown, mergeKey?: string) => void;
  /** The problems at the path or under it. */
  problems: Placed[];
  /** Keys that exist only here, such as a tool's arguments. */
  locals: string[];
}

export interface FieldProps extends Slot {
  field: Field;
  /** For an entry of a list or a map, which shows no label or help of its own: its accessible name. */
  entry?: string;
}

/** The slot one step further in. */
export function within(slot: Slot, step: string | number, value: unknown, onChange: Slot["onChange"]): Slot {
  const problems = slot.problems.filter(({ path }) => path[slot.path.length] === step);
  return { path: [...slot.path, step], value, onChange, problems, locals: slot.locals };
}
