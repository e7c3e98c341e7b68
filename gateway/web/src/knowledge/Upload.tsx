import { useQueryClient } from "@tanstack/react-query";
import { Upload as UploadIcon } from "lucide-react";
import { type DragEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { Literal } from "../ui/Literal";
import { counted, knowledge } from "./bases";
import { ingest, type Outcome } from "./ingest";

const looks: Record<string, [tone: string, words: string]> = {
  waiting: ["", "Waiting"],
  sending: ["accent", "Uploading…"],
  stored: ["good", "Stored"],
  unchanged: ["", "Unchanged"],
  failed: ["bad", "Failed"],
};
const twin: Outcome = { status: "failed", message: "Another of these files has the same name. Rename one, and upload it again." };

/** Uploads files one after the other, and tells what became of each. */
export function Upload({ name }: { name: string }): ReactNode {
  const client = useQueryClient();
  const picker = useRef<HTMLInputElement>(null);
  const [rows, setRows] = useState<Outcome[]>([]);
  const [hovering, setHovering] = useState(false);
  const done = rows.filter(({ status }) => status !== "waiting" && status !== "sending").length;
  const failed = rows.filter(({ status }) => status === "failed").length;
  const busy = done < rows.length;
  useEffect(() => {
    if (!busy) return;
    const warn = (event: Event): void => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [busy]);

  async function upload(files: File[]): Promise<void> {
    if (busy || files.length === 0) return;
    setRows(files.map((file) => ({ id: file.name, status: "waiting" })));
    const names = new Set<string>();
    for (const [index, file] of files.entries()) {
      const show = (outcome: Outcome): void => setRows((before) => before.with(index, { ...outcome, id: file.name }));
      show({ status: "sending" });
      show(names.has(file.name) ? twin : await ingest(name, file));
      names.add(file.name);
    }
    await client.invalidateQueries({ queryKey: [knowledge] });
  }
  function drag(event: DragEvent): void {
    event.preventDefault();
    setHovering(event.type === "dragover");
    if (event.type === "drop") void upload([...event.dataTransfer.files]);
  }
  return (
    <section className="stack" aria-label="Upload">
      <div className={`knowledge-drop ${hovering ? "accent" : ""}`} onDragOver={drag} onDragLeave={drag} onDrop={drag}>
        <button disabled={busy} onClick={() => picker.current?.click()}>
          <UploadIcon size={16} aria-hidden /> Upload files
        </button>
        <span className="muted">
          Or drop them here: PDF, Word, Excel, CSV, HTML, JSON or text. A file replaces the document of its name.
        </span>
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          aria-label="Files"
          onChange={({ target }) => {
            void upload([...(target.files ?? [])]);
            target.value = "";
          }}
        />
      </div>
      {rows.length > 0 && (
        <div className="card stack">
          <div className="row">
            <span role="status" className="grow">
              {busy ? `Uploading ${done + 1} of ${rows.length}` : `${done - failed} of ${counted(rows.length, "file")} uploaded`}
            </span>
            {busy ? (
              <progress aria-label="Files done" max={rows.length} value={done} />
            ) : (
              <button onClick={() => setRows([])}>Dismiss</button>
            )}
          </div>
          <ul className="knowledge-uploads">
            {rows.map(({ id, status = "", chunks, message }, index) => (
              <li key={index}>
                <span className={`badge ${looks[status]?.[0]}`}>{looks[status]?.[1]}</span>
                <div>
                  <Literal text={id} />{" "}
                  <span className="muted">
                    <Literal text={chunks ? counted(chunks, "chunk") : message} />
                  </span>
                </div>
              </li>
            ))}
          </ul>
        </div>
      )}
    </section>
  );
}
