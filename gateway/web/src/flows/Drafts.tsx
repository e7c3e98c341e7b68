import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { chooseDraft, type Draft, dropDraft } from "../editor/drafts";
import { flowPath } from "../editor/registry";
import { Confirm } from "../ui/Confirm";
import { Time } from "../ui/Time";

export function Drafts({ drafts, onDropped }: { drafts: Draft[]; onDropped: () => void }): ReactNode {
  const [doomed, setDoomed] = useState<Draft>();
  async function drop({ key }: Draft): Promise<void> {
    dropDraft(key);
    setDoomed(undefined);
    onDropped();
  }
  return (
    <div>
      <div className="card">
        <table className="flows-table" aria-label="Drafts">
          <thead>
            <tr>
              <th colSpan={3}>Unpublished drafts, kept in this browser</th>
            </tr>
          </thead>
          <tbody>
            {drafts.map((draft) => {
              const base = draft.bases[`flow/${draft.name}`];
              return (
                <tr key={draft.key}>
                  <td>
                    <Link to={flowPath(draft.name)} onClick={() => chooseDraft(draft.key)}>
                      {draft.name}
                    </Link>{" "}
                    <span className="badge warn">{base ? `changes to revision ${base.revision}` : "new"}</span>
                  </td>
                  <td className="muted wide-only">
                    <Time at={draft.time} />
                  </td>
                  <td>
                    <button
                      className="icon"
                      aria-label={`Discard the draft of ${draft.name}`}
                      title="Discard"
                      onClick={() => setDoomed(draft)}
                    >
                      <Trash2 size={16} />
                    </button>
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
      {doomed && (
        <Confirm
          title={`Discard the draft of ${doomed.name}?`}
          action="Discard"
          onConfirm={() => drop(doomed)}
          onClose={() => setDoomed(undefined)}
        >
          Its changes cannot be brought back. What is published stays.
        </Confirm>
      )}
    </div>
  );
}
