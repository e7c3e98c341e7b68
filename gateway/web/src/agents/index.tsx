import { useQuery } from "@tanstack/react-query";
import { Bot, Eye, MessageSquare, Pencil, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useSearchParams } from "wouter";
import { type Definition, definitionsOf, deleteDefinition } from "../api/definitions";
import { useMay } from "../api/queries";
import { DocumentEditor } from "../forms/DocumentEditor";
import { Remove } from "../resources/Remove";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/States";
import { Time } from "../ui/Time";
import { Trial } from "./Trial";
import "./agents.css";

function Row({
  agent,
  onEdit,
  onTry,
  onGone,
}: {
  agent: Definition;
  onEdit: () => void;
  onTry: () => void;
  onGone: () => void;
}): ReactNode {
  const mayEdit = useMay("editor");
  const verb = mayEdit ? "Edit" : "View";
  return (
    <tr>
      <td>
        <div className="resource-name">{agent.name}</div>
        <div className="muted small">{agent.description}</div>
      </td>
      <td className="muted wide-only">
        <Time at={agent.create_time} />
      </td>
      <td className="resource-actions">
        {mayEdit && (
          <button aria-label={`Try ${agent.name}`} onClick={onTry}>
            <MessageSquare size={14} aria-hidden /> Try
          </button>
        )}{" "}
        <button className="icon" aria-label={`${verb} ${agent.name}`} title={verb} onClick={onEdit}>
          {mayEdit ? <Pencil size={16} /> : <Eye size={16} />}
        </button>
        {mayEdit && (
          <Remove what={`the agent ${agent.name}`} remove={() => deleteDefinition(agent)} onDone={onGone}>
            <p>All its revisions are deleted for good. One that a flow or another agent uses cannot be deleted.</p>
          </Remove>
        )}
      </td>
    </tr>
  );
}

/** What is open is in the address, so that a reload comes back to it. `?edit=` with no name makes a new agent. */
export default function Agents(): ReactNode {
  const query = useQuery({ queryKey: ["agent list"], queryFn: () => definitionsOf("agent") });
  const mayEdit = useMay("editor");
  const [search, setSearch] = useSearchParams();
  const [editing, trying] = [search.get("edit"), search.get("try")];
  function show(param: "edit" | "try", name: string | null): void {
    const next = new URLSearchParams(search);
    if (name === null) next.delete(param);
    else next.set(param, name);
    setSearch(next, { replace: true });
  }
  const create = mayEdit && (
    <button className="primary" onClick={() => show("edit", "")}>
      <Plus size={16} aria-hidden /> New agent
    </button>
  );
  return (
    <Page title="Agents" lead="A model with its instructions and tools, which any flow can use by name." actions={create}>
      <Loaded query={query}>
        {(agents) =>
          agents.length === 0 ? (
            <Empty icon={Bot} title="No agents yet">
              <p>{mayEdit ? "Choose New agent, give it a prompt and some tools, and try it here." : "Ask an editor to publish one."}</p>
            </Empty>
          ) : (
            <div className="agent-layout">
              <div className="card">
                <table className="resource-table" aria-label="Agents">
                  <thead>
                    <tr>
                      <th>Name</th>
                      <th className="wide-only">Changed</th>
                      <th aria-label="Actions" />
                    </tr>
                  </thead>
                  <tbody>
                    {agents.map((agent) => (
                      <Row
                        key={agent.name}
                        agent={agent}
                        onEdit={() => show("edit", agent.name!)}
                        onTry={() => show("try", agent.name!)}
                        onGone={query.refetch}
                      />
                    ))}
                  </tbody>
                </table>
              </div>
              {trying && agents.some(({ name }) => name === trying) && (
                <Trial key={trying} agent={trying} onClose={() => show("try", null)} />
              )}
            </div>
          )
        }
      </Loaded>
      {editing !== null && (
        <DocumentEditor
          key={editing}
          kind="agent"
          name={editing || undefined}
          onSaved={() => show("edit", null)}
          onClose={() => show("edit", null)}
        />
      )}
    </Page>
  );
}
