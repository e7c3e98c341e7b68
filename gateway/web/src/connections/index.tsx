import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { Pencil, Plug, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type Definition, definitionsOf, deleteDefinition, loadDefinition } from "../api/definitions";
import { asText } from "../api/json";
import { useMay } from "../api/queries";
import { getAt } from "../flow/document";
import { type Fields, fieldsOf } from "../flow/values";
import { DocumentEditor } from "../forms/DocumentEditor";
import { Remove } from "../resources/Remove";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/States";
import { Time } from "../ui/Time";

/** The fields of a connection's document, which lists leave out. */
function useFields({ name = "", etag }: Definition): UseQueryResult<Fields> {
  return useQuery({
    queryKey: ["fields of connection", name, etag],
    staleTime: Infinity,
    queryFn: async () => fieldsOf(getAt((await loadDefinition("connection", name)).source ?? "", [])),
  });
}

function Row({ connection, onEdit, onDeleted }: { connection: Definition; onEdit: () => void; onDeleted: () => unknown }): ReactNode {
  const { data: fields, error } = useFields(connection);
  const mayEdit = useMay("editor");
  return (
    <tr>
      <td>
        <div className="resource-name">{connection.name}</div>
        <div className="muted small">{connection.description}</div>
      </td>
      <td>{fields && <span className="badge accent">{asText(fields.type)}</span>}</td>
      <td className="wide-only mono">{error?.message ?? asText(fields?.base_url ?? fields?.region)}</td>
      <td className="wide-only">
        {fields && (fields.secret_env ? <span className="badge good">Stored</span> : <span className="badge">None</span>)}
      </td>
      <td className="wide-only muted">
        <Time at={connection.create_time} />
      </td>
      <td className="resource-actions">
        {mayEdit && (
          <>
            <button className="icon" aria-label={`Edit ${connection.name}`} title="Edit" onClick={onEdit}>
              <Pencil size={16} />
            </button>
            <Remove what={`the connection ${connection.name}`} remove={() => deleteDefinition(connection)} onDone={onDeleted}>
              Its revisions and its secret are deleted for good. Runs under way fail if they still need it.
            </Remove>
          </>
        )}
      </td>
    </tr>
  );
}

export default function Connections(): ReactNode {
  const query = useQuery({ queryKey: ["connection list"], queryFn: () => definitionsOf("connection") });
  const [editing, setEditing] = useState<{ name?: string }>();
  const mayEdit = useMay("editor");
  return (
    <Page
      title="Connections"
      lead="How flows reach models, databases and other services. A secret can be replaced, but never read back."
      actions={
        mayEdit && (
          <button className="primary" onClick={() => setEditing({})}>
            <Plus size={16} aria-hidden /> New connection
          </button>
        )
      }
    >
      <Loaded query={query}>
        {(connections) =>
          connections.length === 0 ? (
            <Empty icon={Plug} title="No connections yet">
              <p>{mayEdit ? "Choose New connection" : "Ask an editor"} to add a provider of models or another service.</p>
            </Empty>
          ) : (
            <div className="card">
              <table className="resource-table">
                <thead>
                  <tr>
                    <th>Name</th>
                    <th>Type</th>
                    <th className="wide-only">Address</th>
                    <th className="wide-only">Secret</th>
                    <th className="wide-only">Changed</th>
                    <th aria-label="Actions" />
                  </tr>
                </thead>
                <tbody>
                  {connections.map((connection) => (
                    <Row key={connection.name} connection={connection} onEdit={() => setEditing(connection)} onDeleted={query.refetch} />
                  ))}
                </tbody>
              </table>
            </div>
          )
        }
      </Loaded>
      {editing && (
        <DocumentEditor
          kind="connection"
          name={editing.name}
          onSaved={() => (setEditing(undefined), void query.refetch())}
          onClose={() => setEditing(undefined)}
        />
      )}
    </Page>
  );
}
