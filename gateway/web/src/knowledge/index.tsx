import { BookOpen, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, Route, Switch, useLocation } from "wouter";
import { useMay } from "../api/queries";
import { DocumentEditor } from "../forms/DocumentEditor";
import { count } from "../ui/format";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/States";
import { Time } from "../ui/Time";
import { BasePage } from "./BasePage";
import { type Base, useBases } from "./bases";
import "./knowledge.css";

function Table({ bases }: { bases: Base[] }): ReactNode {
  return (
    <div className="card">
      <table className="resource-table">
        <thead>
          <tr>
            <th>Name</th>
            <th className="wide-only">Embedded by</th>
            <th className="number">Documents</th>
            <th className="number wide-only">Chunks</th>
            <th className="wide-only">Changed</th>
          </tr>
        </thead>
        <tbody>
          {bases.map(({ name, definition, contents }) => (
            <tr key={name}>
              <td>
                <Link className="resource-name" to={`/knowledge/${encodeURIComponent(name)}`}>
                  {name}
                </Link>
                <div className="muted small">{definition?.description}</div>
              </td>
              <td className="wide-only muted">{contents && (contents.embedding_model || "Keyword search only")}</td>
              <td className="number">{count(contents?.document_count)}</td>
              <td className="number wide-only">{count(contents?.chunk_count)}</td>
              <td className="wide-only muted">
                <Time at={contents?.update_time ?? definition?.create_time} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function List(): ReactNode {
  const query = useBases();
  const [, navigate] = useLocation();
  const [creating, setCreating] = useState(false);
  const mayEdit = useMay("editor");
  async function open(name: string): Promise<void> {
    await query.refetch();
    navigate(`/knowledge/${encodeURIComponent(name)}`);
  }
  return (
    <Page
      title="Knowledge"
      lead="Documents that flows and agents can search."
      actions={
        mayEdit && (
          <button className="primary" onClick={() => setCreating(true)}>
            <Plus size={16} aria-hidden /> New knowledge base
          </button>
        )
      }
    >
      <Loaded query={query}>
        {(bases) =>
          bases.length > 0 ? (
            <Table bases={bases} />
          ) : (
            <Empty icon={BookOpen} title="No knowledge bases yet">
              <p>{mayEdit ? "Make one and upload files to it. Keyword search needs no model." : "Ask an editor to make one."}</p>
            </Empty>
          )
        }
      </Loaded>
      {creating && <DocumentEditor kind="knowledge_base" onSaved={open} onClose={() => setCreating(false)} />}
    </Page>
  );
}

function One({ name }: { name: string }): ReactNode {
  const query = useBases();
  const base = query.data?.find((one) => one.name === name);
  if (base) return <BasePage key={name} base={base} />;
  return (
    <Page title="Knowledge">
      <Loaded query={query}>
        {() => (
          <Empty icon={BookOpen} title="There is no such knowledge base">
            <Link to="/knowledge">Choose one from the list</Link>
          </Empty>
        )}
      </Loaded>
    </Page>
  );
}

export default function Knowledge(): ReactNode {
  return (
    <Switch>
      <Route path="/knowledge/:name">{({ name }) => <One name={name} />}</Route>
      <Route component={List} />
    </Switch>
  );
}
