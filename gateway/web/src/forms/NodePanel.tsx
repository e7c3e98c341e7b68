import { X } from "lucide-react";
import type { ReactNode } from "react";
import { useCatalog, useMe } from "../api/queries";
import { getAt, type Path, setAt, syntaxError } from "../flow/document";
import type { Verdict } from "../flow/useVerdict";
import { startsWith, textOf } from "../flow/values";
import { Loaded } from "../ui/States";
import { type Catalog, fieldAt, fieldsOf, kindOf, nodeFields } from "./catalog";
import type { Form, Slot } from "./context";
import { FieldEditor } from "./FieldEditor";
import { Fields } from "./Fields";
import { FormRoot } from "./FormRoot";
import { Help, labelOf } from "./labels";
import { namesPort, renamePort } from "./ports";
import { place } from "./problems";
import { localKey } from "./references";
import { renameNode } from "./rename";

interface Props {
  text: string;
  /** A node, a sub-node, or `[]` for the flow itself. */
  path: Path;
  /** Without it, the settings can only be read. */
  onChange?: (text: string, mergeKey?: string) => void;
  verdict: Verdict;
  onClose: () => void;
}

const everywhere = ["input", "current_output"].map(localKey);

function Settings({ text, path, onChange, verdict, catalog }: Props & { catalog: Catalog }): ReactNode {
  const { workspace } = useMe();
  const nodePath = path.slice(0, 2);
  const nodeName = path[0] === "nodes" ? textOf(getAt(text, [...nodePath, "name"])) : "";
  const kind = kindOf(getAt(text, nodePath), catalog);
  const placed = place(verdict.problems);
  const { field, locals } = fieldAt(getAt(text, []), path, catalog);
  const isNode = path.length === 2 && path[0] === "nodes";

  const renamer: Form["renamer"] = (at) => {
    if (at[0] !== "nodes") return undefined;
    if (namesPort(at, kind)) return (to) => onChange?.(renamePort(text, at, to, kind!));
    if (at.length !== 3 || at[2] !== "name") return undefined;
    // A node whose name is missing or used twice has no references that are surely its own.
    const twins = (getAt(text, ["nodes"]) as unknown[]).filter((_, i) => textOf(getAt(text, ["nodes", i, "name"])) === nodeName);
    return (to) => onChange?.(nodeName && twins.length === 1 ? renameNode(text, nodeName, to, catalog) : setAt(text, at, to));
  };
  const slot: Slot = {
    path,
    locals,
    value: getAt(text, path),
    onChange: (value, mergeKey) => onChange?.(setAt(text, path, value), mergeKey),
    problems: placed.filter(
      (problem) => startsWith(problem.path, path) && (path.length > 0 || !/^(nodes|edges)$/.test(`${problem.path[0]}`)),
    ),
  };
  const about = isNode ? kind : field?.type === "object" ? field : undefined;
  const keys = verdict.keys ?? everywhere;
  const scope = `${workspace}${location.pathname}/${nodeName}`;
  return (
    <FormRoot catalog={catalog} text={text} scope={scope} keys={keys} renamer={renamer} readOnly={!onChange}>
      <Help text={about?.description} />
      {isNode ? (
        <Fields {...slot} fields={nodeFields(catalog)} isNode />
      ) : field?.type === "object" && !field.list ? (
        <Fields {...slot} fields={fieldsOf(field, catalog)} hidden={path.length === 0 ? ["kind", "nodes", "edges"] : []} />
      ) : field ? (
        // Removing the value would remove the sub-node, and this panel with it, in the middle of typing.
        <FieldEditor {...slot} field={field} onChange={(value, mergeKey) => slot.onChange(value ?? "", mergeKey)} />
      ) : (
        <p className="muted">The catalogue does not describe this. Edit it in the YAML.</p>
      )}
    </FormRoot>
  );
}

function titleOf(text: string, path: Path, catalog: Catalog | undefined): [string, string] {
  if (path.length === 0) return ["Flow settings", ""];
  const node = getAt(text, path.slice(0, 2));
  const name = textOf(getAt(text, [...path.slice(0, 2), "name"]));
  if (path.length === 2) return [name || "Node", labelOf(catalog && kindOf(node, catalog)?.name)];
  const part = labelOf(String(path.findLast((step) => typeof step === "string")));
  return [textOf(getAt(text, [...path, "name"])) || (typeof path.at(-1) === "number" ? part.replace(/s$/, "") : part), `in ${name}`];
}

/** The settings of a node, a sub-node or the flow, built from the catalogue. */
export function NodePanel(props: Props): ReactNode {
  const { text, path, onClose } = props;
  const catalog = useCatalog();
  const [title, note] = titleOf(text, path, catalog.data);
  const broken = syntaxError(text);
  const gone = path.length > 0 && getAt(text, path.slice(0, typeof path.at(-1) === "number" ? undefined : -1)) === undefined;
  return (
    <aside className="form-panel" aria-label="Settings">
      <header>
        <h2>{title}</h2>
        {note && <span className="badge">{note}</span>}
        <button type="button" className="icon" aria-label="Close the settings" onClick={onClose}>
          <X size={16} />
        </button>
      </header>
      <div key={path.join(".")}>
        {broken || gone ? (
          <p className="muted">
            {broken ? `Mend the YAML to edit settings here. ${broken}` : "This is no longer in the flow. Select another node."}
          </p>
        ) : (
          <Loaded query={catalog}>{(loaded) => <Settings {...props} catalog={loaded} />}</Loaded>
        )}
      </div>
    </aside>
  );
}
