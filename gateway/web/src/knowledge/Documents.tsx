import { useQuery, useQueryClient } from "@tanstack/react-query";
import { FileText } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, data } from "../api/client";
import { useMay, usePages } from "../api/queries";
import { Remove } from "../resources/Remove";
import { Dialog } from "../ui/Dialog";
import { count } from "../ui/format";
import { Literal } from "../ui/Literal";
import { reveal } from "../ui/reveal";
import { Empty, Loaded, More } from "../ui/States";
import { Time } from "../ui/Time";
import { knowledge } from "./bases";
import { Metadata, Passage } from "./Passage";

const documentPath = "/v1/knowledgeBases/{name}/documents/{id}";
const chunksAtOnce = 50;

/** A browser reads the id `..` as a step up, which would address the whole knowledge base. */
function addressOf(name: string, id: string): { params: { path: { name: string; id: string } } } {
  if (id === "." || id === "..") throw new Error(`A browser cannot address the document "${id}". Use the command headrace kb.`);
  return { params: { path: { name, id } } };
}

export function Chunks({ name, id, onClose }: { name: string; id: string; onClose: () => void }): ReactNode {
  const query = useQuery({ queryKey: [knowledge, name, "document", id], queryFn: () => data(api.GET(documentPath, addressOf(name, id))) });
  const [shown, setShown] = useState(chunksAtOnce);
  return (
    <div className="resource-question">
      <Dialog wide title={reveal(id).join("")} onClose={onClose}>
        <Loaded query={query}>
          {({ metadata, chunks = [] }) => (
            <>
              <Metadata value={metadata} />
              <ol className="knowledge-passages" aria-label="Chunks">
                {chunks.slice(0, shown).map((chunk, index) => (
                  <Passage
                    key={index}
                    heading={<span className="muted small">{`Chunk ${index + 1} of ${count(chunks.length)}`}</span>}
                    text={chunk.text}
                    metadata={chunk.metadata}
                  />
                ))}
              </ol>
              <More query={{ hasNextPage: shown < chunks.length, isFetchingNextPage: false, fetchNextPage: () => setShown(shown * 2) }} />
            </>
          )}
        </Loaded>
      </Dialog>
    </div>
  );
}

export function NoDocuments(): ReactNode {
  return (
    <Empty icon={FileText} title="No documents yet">
      <p>{useMay("editor") ? "Upload files under Documents" : "Ask an editor to upload files"}, and they can be searched at once.</p>
    </Empty>
  );
}

export function Documents({ name, onOpen }: { name: string; onOpen: (id: string) => void }): ReactNode {
  const client = useQueryClient();
  const mayEdit = useMay("editor");
  const { query, items } = usePages(
    [knowledge, name, "documents"],
    (page_token) => data(api.GET("/v1/knowledgeBases/{name}/documents", { params: { path: { name }, query: { page_token } } })),
    (page) => page.documents,
  );
  return (
    <Loaded query={query}>
      {() => (
        <>
          <div className="card">
            <table className="resource-table" aria-label="Documents">
              <thead>
                <tr>
                  <th>Document</th>
                  <th className="number">Chunks</th>
                  <th className="wide-only">Changed</th>
                  <th aria-label="Actions" />
                </tr>
              </thead>
              <tbody>
                {items.map(({ id = "", title, chunk_count, update_time }) => (
                  <tr key={id}>
                    <td>
                      <button className="knowledge-open" onClick={() => onOpen(id)}>
                        <Literal text={id} />
                      </button>
                      <div className="muted small">{title && <Literal text={title} />}</div>
                    </td>
                    <td className="number">{count(chunk_count)}</td>
                    <td className="wide-only muted">
                      <Time at={update_time} />
                    </td>
                    <td className="resource-actions">
                      {mayEdit && (
                        <Remove
                          what={`the document ${reveal(id).join("")}`}
                          remove={() => api.DELETE(documentPath, addressOf(name, id))}
                          onDone={() => client.invalidateQueries({ queryKey: [knowledge] })}
                        >
                          Searches no longer find it. To bring it back, upload it again.
                        </Remove>
                      )}
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
          <More query={query} />
        </>
      )}
    </Loaded>
  );
}
