import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useId } from "react";
import { Dialog } from "../ui/Dialog";
import { Failure, Loading } from "../ui/States";
import { Begin } from "./Begin";
import { type Imported, readFile } from "./readFile";

const tones = { unsupported: "bad", approximate: "warn", exact: "good" };

function Report({ imported: { format, nodes = [], notes = [], secret_variables: secrets = [] } }: { imported: Imported }): ReactNode {
  const groups = Object.entries(tones).map(([fidelity, tone]) => ({
    fidelity,
    tone,
    members: nodes.filter((node) => node.fidelity === fidelity),
  }));
  return (
    <>
      <p className="row">
        Translated from {format === "dify" ? "Dify" : "Langflow"}:
        {groups.map(({ fidelity, tone, members }) => (
          <span key={fidelity} className={`badge ${members.length ? tone : ""}`}>
            {members.length} {fidelity}
          </span>
        ))}
      </p>
      <div className="card flows-report" tabIndex={0}>
        <table aria-label="Import report">
          <thead>
            <tr>
              <th>Node</th>
              <th>Translation</th>
            </tr>
          </thead>
          <tbody>
            {groups.flatMap(({ fidelity, tone, members }) =>
              members.map((node, i) => (
                <tr key={`${fidelity}${i}`}>
                  <td>
                    {node.title} <div className="muted small">{node.type}</div>
                  </td>
                  <td>
                    <span className={`badge ${tone}`}>{fidelity}</span> {node.nodes?.join(", ")}
                    {node.notes?.map((note, i) => (
                      <p key={i} className="muted small">
                        {note}
                      </p>
                    ))}
                  </td>
                </tr>
              )),
            )}
          </tbody>
        </table>
      </div>
      {notes.map((note, i) => (
        <p key={i} className="muted small">
          {note}
        </p>
      ))}
      {secrets.length > 0 && <p>Keys were left out. Publishing asks for {secrets.join(", ")}.</p>}
    </>
  );
}

export function Import({ file, onAnother, onClose }: { file: File; onAnother: () => void; onClose: () => void }): ReactNode {
  const { data: imported, error } = useQuery({
    queryKey: ["import", useId()],
    queryFn: () => readFile(file),
    gcTime: 0,
    staleTime: Infinity,
  });
  return (
    <Dialog title={`Import ${file.name}`} wide={!!imported?.format} onClose={onClose}>
      {imported ? (
        <>
          {imported.format ? (
            <Report imported={imported} />
          ) : (
            <p>A Headrace file. It opens as it is, and nothing is stored until you publish.</p>
          )}
          <Begin text={imported.text} name={imported.name} action="Open in the editor" mayReplace />
        </>
      ) : error ? (
        <>
          <Failure error={error} />
          <div className="row end">
            <button onClick={onAnother}>Choose another file</button>
          </div>
        </>
      ) : (
        <Loading />
      )}
    </Dialog>
  );
}
