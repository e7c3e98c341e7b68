import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { Definition } from "../api/definitions";
import { useMay, useMe } from "../api/queries";
import { Empty, Failure, Loading } from "../ui/States";
import { draftToOpen } from "./drafts";
import { Editor } from "./Editor";
import "./editor.css";
import { currentQuery } from "./registry";

function Opened({ name, current, onReopen }: { name: string; current: Definition | null; onReopen: () => void }): ReactNode {
  const { workspace = "" } = useMe();
  const mayEdit = useMay("editor");
  const [{ draft, found }] = useState(() => {
    const draft = mayEdit ? draftToOpen(workspace, name, current?.source) : undefined;
    return { draft, found: !!(draft ?? current) };
  });
  if (found) return <Editor name={name} current={current} opened={draft} onReopen={onReopen} />;
  return (
    <Empty icon={SearchX} title={`There is no flow named ${name}`}>
      <p>It may have been deleted, or belong to another workspace.</p>
      <Link to="/flows">Go to the list of flows</Link>
    </Empty>
  );
}

/** Opens a flow with this tab's draft of it, or else as it is published. */
export default function EditorPage({ name }: { name: string }): ReactNode {
  const query = useQuery({ ...currentQuery(name), gcTime: 0, refetchInterval: 15_000 });
  const [opening, setOpening] = useState(0);
  if (query.data !== undefined) return <Opened key={opening} name={name} current={query.data} onReopen={() => setOpening(opening + 1)} />;
  if (!query.error) return <Loading />;
  return (
    <div className="page">
      <Failure error={query.error} retry={query.refetch} />
    </div>
  );
}
