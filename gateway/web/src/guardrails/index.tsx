import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type Definition, definitionsOf, deleteDefinition } from "../api/definitions";
import { useMay } from "../api/queries";
import { DocumentEditor } from "../forms/DocumentEditor";
import { Remove } from "../resources/Remove";
import { Page } from "../ui/Page";
import { Loaded } from "../ui/States";
import { Time } from "../ui/Time";
import { Trial } from "./Trial";
import "./guardrails.css";

const builtIn: Definition[] = [
  { name: "pii", description: "Masks personal data, such as email addresses, phone numbers and card numbers." },
  { name: "secrets", description: "Blocks keys, tokens and passwords." },
];

/** A published guardrail replaces the built-in one of its name. */
async function guardrails(): Promise<Definition[]> {
  const published = await definitionsOf("guardrail");
  return [...published, ...builtIn.filter(({ name }) => !published.some((other) => other.name === name))];
}

export default function Guardrails(): ReactNode {
  const query = useQuery({ queryKey: ["guardrail list"], queryFn: guardrails });
  const [editing, setEditing] = useState<{ name?: string }>();
  const [chosen, setChosen] = useState("");
  const mayEdit = useMay("editor");
  const names = query.data?.map(({ name = "" }) => name) ?? [];
  function saved(name: string): void {
    setEditing(undefined);
    setChosen(name);
    void query.refetch();
  }
  return (
    <Page
      title="Guardrails"
      lead="Policies that block, mask or flag what a text holds."
      actions={
        mayEdit && (
          <button className="primary" onClick={() => setEditing({})}>
            <Plus size={16} aria-hidden /> New guardrail
          </button>
        )
      }
    >
      <Loaded query={query}>
        {(list) => (
          <>
            <div className="card">
              <table className="resource-table" aria-label="Guardrails">
                <thead>
                  <tr>
                    <th>Name</th>
                    <th>Changed</th>
                    <th aria-label="Actions" />
                  </tr>
                </thead>
                <tbody>
                  {list.map((guardrail) => (
                    <tr key={guardrail.name}>
                      <td>
                        <div className="resource-name">{guardrail.name}</div>
                        <div className="muted small">{guardrail.description}</div>
                      </td>
                      <td className="muted">
                        {guardrail.revision ? <Time at={guardrail.create_time} /> : <span className="badge">Built in</span>}
                      </td>
                      <td className="resource-actions">
                        {mayEdit && guardrail.revision && (
                          <>
                            <button
                              className="icon"
                              aria-label={`Edit ${guardrail.name}`}
                              title="Edit"
                              onClick={() => setEditing(guardrail)}
                            >
                              <Pencil size={16} />
                            </button>
                            <Remove
                              what={`the guardrail ${guardrail.name}`}
                              remove={() => deleteDefinition(guardrail)}
                              onDone={query.refetch}
                            >
                              All its revisions are deleted for good. One that a flow or an agent uses cannot be deleted.
                            </Remove>
                          </>
                        )}
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
            </div>
            {mayEdit ? (
              <Trial names={names} name={names.includes(chosen) ? chosen : names[0]!} onName={setChosen} />
            ) : (
              <p className="muted">To try a text, sign in with an editor's key.</p>
            )}
          </>
        )}
      </Loaded>
      {editing && <DocumentEditor kind="guardrail" name={editing.name} onSaved={saved} onClose={() => setEditing(undefined)} />}
    </Page>
  );
}
