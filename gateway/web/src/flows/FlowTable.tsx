import { Activity, Terminal, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { type Definition, deleteDefinition } from "../api/definitions";
import { queries, useMay } from "../api/queries";
import { flowPath } from "../editor/registry";
import { Confirm } from "../ui/Confirm";
import { Time } from "../ui/Time";
import { HowToCall } from "./HowToCall";
import { refersTo, useTriggers } from "./queries";

const pageSize = 100;

export function FlowTable({ flows }: { flows: Definition[] }): ReactNode {
  const mayEdit = useMay("editor");
  const triggers = useTriggers().data ?? [];
  const [shown, setShown] = useState(pageSize);
  const [calling, setCalling] = useState<string>();
  const [doomed, setDoomed] = useState<Definition>();

  async function remove(flow: Definition): Promise<void> {
    try {
      await deleteDefinition(flow);
      setDoomed(undefined);
    } finally {
      await queries.invalidateQueries({ queryKey: ["flows"] });
    }
  }

  return (
    <>
      <div className="card">
        <table className="flows-table" aria-label="Flows">
          <thead>
            <tr>
              <th>Name</th>
              <th className="wide-only">Triggers</th>
              <th className="wide-only">Revision</th>
              <th className="wide-only">Published</th>
              <th aria-label="Actions" />
            </tr>
          </thead>
          <tbody>
            {flows.slice(0, shown).map((flow) => {
              const { name = "" } = flow;
              const sources = new Set(triggers.filter((one) => refersTo(one.flow, name)).map(({ source }) => source));
              return (
                <tr key={name}>
                  <td>
                    <Link to={flowPath(name)}>{name}</Link>
                    <p className="muted small">{flow.description}</p>
                  </td>
                  <td className="wide-only">
                    {[...sources].map((source) => (
                      <span key={source} className="badge">
                        {source}
                      </span>
                    ))}
                  </td>
                  <td className="wide-only">
                    {flow.revision}{" "}
                    {flow.aliases?.map((alias) => (
                      <span key={alias} className="badge accent">
                        {alias}
                      </span>
                    ))}
                  </td>
                  <td className="muted wide-only">
                    <Time at={flow.create_time} /> {flow.author && `by ${flow.author}`}
                  </td>
                  <td>
                    <Link className="flows-runs" to={`/runs?flow=${encodeURIComponent(name)}`} aria-label={`Runs of ${name}`} title="Runs">
                      <Activity size={16} />
                    </Link>
                    <button
                      className="icon"
                      aria-label={`How to call ${name}`}
                      title="How to call it, and its triggers"
                      onClick={() => setCalling(name)}
                    >
                      <Terminal size={16} />
                    </button>
                    {mayEdit && (
                      <button className="icon" aria-label={`Delete ${name}`} title="Delete" onClick={() => setDoomed(flow)}>
                        <Trash2 size={16} />
                      </button>
                    )}
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
      {flows.length > shown && (
        <button className="more" onClick={() => setShown(shown + pageSize)}>
          Show more
        </button>
      )}
      {calling && <HowToCall name={calling} onClose={() => setCalling(undefined)} />}
      {doomed && (
        <Confirm title={`Delete ${doomed.name}?`} action="Delete" onConfirm={() => remove(doomed)} onClose={() => setDoomed(undefined)}>
          All its revisions and aliases go, and calls to it will fail. Its runs stay. This cannot be undone.
        </Confirm>
      )}
    </>
  );
}
