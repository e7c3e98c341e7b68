import { Plus, SearchX, Upload, Workflow } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useMay, useMe } from "../api/queries";
import { listDrafts } from "../editor/drafts";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/States";
import { Drafts } from "./Drafts";
import { FlowTable } from "./FlowTable";
import { Import } from "./Import";
import { NewFlow } from "./NewFlow";
import { useFlows } from "./queries";
import { useDrop } from "./useDrop";

function folded(text: string): string {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

export function FlowList(): ReactNode {
  const { workspace = "" } = useMe();
  const mayEdit = useMay("editor");
  const query = useFlows();
  const [search, setSearch] = useState("");
  const [drafts, setDrafts] = useState(() => listDrafts(workspace));
  const [creating, setCreating] = useState(false);
  const [imported, setImported] = useState<{ file: File; turn: number }>();
  const picker = useRef<HTMLInputElement>(null);
  const take = (file: File | undefined): void => file && setImported({ file, turn: (imported?.turn ?? 0) + 1 });
  const over = useDrop(mayEdit, take);
  const pick = (): void => picker.current?.click();

  useEffect(() => {
    const look = (): void => setDrafts(listDrafts(workspace));
    addEventListener("storage", look);
    return () => removeEventListener("storage", look);
  }, [workspace]);

  const words = folded(search).split(/\s+/);
  const matches = ({ name = "", description = "" }): boolean => words.every((word) => folded(`${name} ${description}`).includes(word));
  const ownDrafts = mayEdit ? drafts.filter(matches) : [];
  const actions = mayEdit && (
    <>
      <button title="A Headrace file, or a Langflow or Dify export" onClick={pick}>
        <Upload size={16} aria-hidden /> Import
      </button>
      <button className="primary" onClick={() => setCreating(true)}>
        <Plus size={16} aria-hidden /> New flow
      </button>
    </>
  );

  return (
    <Page title="Flows" lead="What your backends can call." actions={actions}>
      {!!(query.data?.length || drafts.length) && (
        <input
          type="search"
          className="flows-search"
          aria-label="Search flows"
          placeholder="Search flows"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      )}
      {ownDrafts.length > 0 && <Drafts drafts={ownDrafts} onDropped={() => setDrafts(listDrafts(workspace))} />}
      <Loaded query={query}>
        {(flows) => {
          const found = flows.filter(matches);
          if (found.length) return <FlowTable flows={found} />;
          return search.trim() ? (
            <Empty icon={SearchX} title="No published flow matches">
              <button onClick={() => setSearch("")}>Clear the search</button>
            </Empty>
          ) : (
            <Empty icon={Workflow} title="No flow is published yet">
              <p>
                {mayEdit
                  ? "Begin with a starter, or drop a Headrace file or a Langflow or Dify export here."
                  : "Ask an editor of this workspace to publish one."}
              </p>
              {mayEdit && <button onClick={() => setCreating(true)}>See the starters</button>}
            </Empty>
          );
        }}
      </Loaded>
      <input
        ref={picker}
        hidden
        type="file"
        accept=".yaml,.yml,.json"
        onChange={(event) => {
          take(event.target.files?.[0]);
          event.target.value = "";
        }}
      />
      {over && <div className="flows-drop">Drop the file to import it</div>}
      {creating && <NewFlow onClose={() => setCreating(false)} />}
      {imported && <Import key={imported.turn} file={imported.file} onAnother={pick} onClose={() => setImported(undefined)} />}
    </Page>
  );
}
