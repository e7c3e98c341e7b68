import { type ReactNode, useState } from "react";
import { placeholder } from "../flow/graph";
import { entriesOf, fieldsOf as valuesOf, valueAt, withValue } from "../flow/values";
import { argumentsOf, type Field, fieldsOf, isCommon, named } from "./catalog";
import { type Slot, useForm, within } from "./context";
import { FieldEditor } from "./FieldEditor";
import { Fold } from "./Fold";
import { Frame } from "./Frame";
import { labelOf, Problems } from "./labels";
import { narrow } from "./problems";
import { recall } from "./stored";
import { typingKey } from "./typing";

/** What is required comes first. `use` stands in for the other fields, so it follows them. */
function rank({ required, name }: Field): number {
  return required ? 0 : name === "use" ? 2 : 1;
}

function slotOf(holder: Slot, name: string): Slot {
  const change: Slot["onChange"] = (next, mergeKey) => holder.onChange(withValue(valuesOf(holder.value), [name], next), mergeKey);
  return within(holder, name, valueAt(holder.value, [name]), change);
}

/** Fields of which one may be set. With `fixed`, the choice has been made and is not offered again. */
function OneOf({ members, holder, fixed }: { members: Field[]; holder: Slot; fixed?: boolean }): ReactNode {
  const { catalog } = useForm();
  const values = valuesOf(holder.value);
  const present = members.filter(({ name }) => Object.hasOwn(values, name!));
  const fits = ({ kind }: Field): boolean => !kind || (kind !== placeholder && Boolean(fixed || named(catalog.kinds, kind)?.tool));
  const offered = members.filter((member) => present.includes(member) || fits(member));
  function choose(name: string): void {
    const rest = entriesOf(values).filter(([key]) => !members.some((member) => member.name === key));
    const member = members.find((other) => other.name === name);
    holder.onChange(Object.fromEntries(member ? [...rest, [name, values[name] ?? (member.type === "object" ? {} : "")]] : rest));
  }
  const [first] = present;
  return (
    <>
      {!(fixed && present.length === 1) && (
        <Frame field={{ name: members[0]!.oneof, description: first?.type === "object" ? first.description : undefined }} problems={[]}>
          {(control) => (
            <select {...control} value={first?.name ?? ""} onChange={(event) => choose(event.target.value)}>
              <option value="">Choose…</option>
              {offered.map(({ name }) => (
                <option key={name} value={name}>
                  {labelOf(name)}
                </option>
              ))}
            </select>
          )}
        </Frame>
      )}
      {present.map((member) => {
        const slot = slotOf(holder, member.name!);
        if (member.type === "object" && present.length === 1)
          return <Fields key={member.name} {...slot} fields={fieldsOf(member, catalog)} />;
        const keepChoice: Slot["onChange"] = (next, mergeKey) => slot.onChange(next ?? (present.length === 1 ? "" : undefined), mergeKey);
        return <FieldEditor key={member.name} {...slot} field={member} onChange={keepChoice} />;
      })}
    </>
  );
}

interface Props extends Slot {
  fields: Field[];
  /** Fields that are edited elsewhere. */
  hidden?: string[];
  /** It is a node of the graph, which keeps its kind. */
  isNode?: boolean;
  /** Shown after the fields that are not folded. */
  children?: ReactNode;
}

/** The fields of one mapping: those that are required, common or set, and then the rest and the error settings, folded. */
export function Fields({ fields, hidden = [], isNode, children, ...given }: Props): ReactNode {
  const { catalog, scope } = useForm();
  const values = valuesOf(given.value);
  const holdsKind = fields.some(({ kind }) => kind);
  const shown = fields.filter(({ name }) => !hidden.includes(name!) && !(holdsKind && name === "position"));
  const plain = shown.filter((field) => !field.oneof);
  const problems = narrow(
    given.problems,
    given.path,
    plain.map(({ name }) => name!),
  );
  const slot = { ...given, problems, locals: holdsKind && !isNode ? argumentsOf(values, catalog) : given.locals };

  const inUse = ({ name }: Field): boolean => Object.hasOwn(values, name!) || recall(typingKey(scope, [...slot.path, name!])) !== undefined;
  const faulty = (group: Field[]): boolean => group.some(({ name }) => slotOf(slot, name!).problems.length > 0);
  const errors = plain.filter(({ name }) => holdsKind && name !== "name" && catalog.node_fields?.some((field) => field.name === name));
  const own = plain.filter((field) => !errors.includes(field));
  // Decided once, so that a field does not move while it is typed in.
  const [upFront] = useState(() => own.filter((field) => inUse(field) || isCommon(field, own)).map(({ name }) => name));
  const first = own.filter(({ name }) => upFront.includes(name)).sort((a, b) => rank(a) - rank(b));
  const rest = own.filter(({ name }) => !upFront.includes(name));
  const canFail = !Object.hasOwn(values, "start") || errors.some(inUse);
  const unknown = Object.keys(values).filter((name) => !hidden.includes(name) && !fields.some((field) => field.name === name));

  const editors = (group: Field[]): ReactNode =>
    group.map((field) => <FieldEditor key={field.name} {...slotOf(slot, field.name!)} field={field} />);
  const fold = (title: string, group: Field[]): ReactNode => {
    const set = group.filter(inUse).length;
    return (
      group.length > 0 && (
        <Fold title={title} note={set > 0 ? `${set} set` : undefined} open={set > 0} faulty={faulty(group)}>
          {editors(group)}
        </Fold>
      )
    );
  };
  return (
    <>
      <Problems problems={problems.filter(({ path }) => !shown.some(({ name }) => name === path[slot.path.length]))} />
      {unknown.map((name) => (
        <button key={name} type="button" className="form-link" onClick={() => slotOf(slot, name).onChange(undefined)}>
          Remove the unknown field “{name}”
        </button>
      ))}
      {editors(first)}
      {[...Map.groupBy(shown, ({ oneof }) => oneof)].map(
        ([name, members]) => name && <OneOf key={name} members={members} holder={slot} fixed={isNode} />,
      )}
      {children}
      {fold(holdsKind ? "More tool settings" : "More settings", rest)}
      {canFail && fold("Error handling", errors)}
    </>
  );
}
