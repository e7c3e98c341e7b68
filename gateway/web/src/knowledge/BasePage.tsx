import { useQueryClient } from "@tanstack/react-query";
import { Settings } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";
import { api } from "../api/client";
import { deleteDefinition } from "../api/definitions";
import { useMay } from "../api/queries";
import { DocumentEditor } from "../forms/DocumentEditor";
import { Remove } from "../resources/Remove";
import { Page } from "../ui/Page";
import { type Base, counted, knowledge } from "./bases";
import { Chunks, Documents, NoDocuments } from "./Documents";
import { Search } from "./Search";
import { Upload } from "./Upload";

export function BasePage({ base: { name, definition, contents } }: { base: Base }): ReactNode {
  const client = useQueryClient();
  const [, navigate] = useLocation();
  const mayEdit = useMay("editor");
  const [tab, setTab] = useState("Documents");
  const [opened, setOpened] = useState<string>();
  const [editing, setEditing] = useState(false);
  const refresh = (): void => void client.invalidateQueries({ queryKey: [knowledge] });
  async function remove(): Promise<void> {
    try {
      // The definition goes first: its deletion is refused while a flow uses it, and then the documents must stay.
      if (definition) await deleteDefinition(definition);
      if (contents) await api.DELETE("/v1/knowledgeBases/{name}", { params: { path: { name } } });
      navigate("/knowledge");
    } finally {
      refresh();
    }
  }
  const facts = [counted(contents?.document_count, "document"), counted(contents?.chunk_count, "chunk"), contents?.embedding_model];
  const filled = Boolean(contents?.document_count);
  return (
    <Page
      title={name}
      lead={
        <>
          <Link to="/knowledge">Knowledge</Link> · {facts.filter(Boolean).join(" · ")}
        </>
      }
      actions={
        mayEdit && (
          <>
            {definition && (
              <button onClick={() => setEditing(true)}>
                <Settings size={16} aria-hidden /> Settings
              </button>
            )}
            <Remove what={`the knowledge base ${name}`} remove={remove}>
              Its settings and its {facts[0]} are deleted for good.
            </Remove>
          </>
        )
      }
    >
      <div role="tablist">
        {["Documents", "Try a search"].map((one) => (
          <button key={one} role="tab" aria-selected={one === tab} onClick={() => setTab(one)}>
            {one}
          </button>
        ))}
      </div>
      {/* Both stay mounted, so that an upload and a search outlive a look at the other. */}
      <div role="tabpanel" className="stack knowledge-panel" hidden={tab !== "Documents"}>
        {mayEdit && <Upload name={name} />}
        {filled ? <Documents name={name} onOpen={setOpened} /> : <NoDocuments />}
      </div>
      <div role="tabpanel" className="stack knowledge-panel" hidden={tab === "Documents"}>
        {filled ? <Search name={name} onOpen={setOpened} /> : <NoDocuments />}
      </div>
      {opened !== undefined && <Chunks name={name} id={opened} onClose={() => setOpened(undefined)} />}
      {editing && (
        <DocumentEditor
          kind="knowledge_base"
          name={name}
          onSaved={() => (setEditing(false), refresh())}
          onClose={() => setEditing(false)}
        />
      )}
    </Page>
  );
}
