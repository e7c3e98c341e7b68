import { Activity, SearchX } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Link, useSearchParams } from "wouter";
import { api, data } from "../api/client";
import { usePages } from "../api/queries";
import { count, dollars } from "../ui/format";
import { Page } from "../ui/Page";
import { Empty, Loaded, More } from "../ui/States";
import { Time } from "../ui/Time";
import { Filters, queryOf } from "./Filters";
import "./list.css";
import { type Run, runPath, took } from "./model";
import { StateBadge } from "./Status";

function RunRow({ run }: { run: Run }): ReactNode {
  const { error, usage, session_id, trigger } = run;
  const origin = [run.revision ? `revision ${run.revision}` : "unpublished", run.forked_from && "fork", trigger && `by ${trigger}`];
  return (
    <tr>
      <td className="run-flow">
        <div className="run-clip">
          <Link to={runPath(run.id)}>{run.flow}</Link> <span className="muted small">{origin.filter(Boolean).join(" · ")}</span>
        </div>
        <div className="run-clip muted small">
          {error && run.state !== "CANCELLED" ? [error.node, error.message].filter(Boolean).join(": ") : run.id}
        </div>
      </td>
      <td>
        <StateBadge state={run.state} />
      </td>
      <td className="wide-only">
        {session_id && (
          <Link className="run-clip run-session" to={`/runs?${new URLSearchParams({ session: session_id })}`}>
            {session_id}
          </Link>
        )}
      </td>
      <td className="muted">
        <Time at={run.create_time} />
      </td>
      <td className="number wide-only">{took(run)}</td>
      <td className="number wide-only">{usage?.total_tokens ? count(usage.total_tokens) : ""}</td>
      <td className="number wide-only">{usage?.cost ? dollars(usage.cost) : ""}</td>
    </tr>
  );
}

export function RunList(): ReactNode {
  const [params, setParams] = useSearchParams();
  const typed = params.toString();
  const [filters, setFilters] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setFilters(typed), 200);
    return () => clearTimeout(timer);
  }, [typed]);
  const { query, items } = usePages(
    ["runs", filters],
    (page_token) => data(api.GET("/v1/runs", { params: { query: { ...queryOf(new URLSearchParams(filters)), page_token } } })),
    (page) => page.runs,
    3000,
  );
  const empty = filters ? (
    <Empty icon={SearchX} title="No run matches">
      <p>Names must match in full. Widen the filters, or clear them.</p>
    </Empty>
  ) : (
    <Empty icon={Activity} title="No runs yet">
      <p>
        Open a <Link to="/flows">flow</Link> and test it, or start one through the API. Runs appear here as they begin.
      </p>
    </Empty>
  );
  return (
    <Page
      title="Runs"
      lead="Newest first. The list keeps itself up to date."
      actions={typed && <button onClick={() => setParams({})}>Clear filters</button>}
    >
      <Filters params={params} onChange={(next) => setParams(next, { replace: true })} />
      <Loaded query={query}>
        {() =>
          items.length === 0 ? (
            empty
          ) : (
            <div className="card">
              <table className="run-list">
                <thead>
                  <tr>
                    <th>Flow</th>
                    <th>State</th>
                    <th className="wide-only">Session</th>
                    <th>Began</th>
                    <th className="number wide-only">Took</th>
                    <th className="number wide-only">Tokens</th>
                    <th className="number wide-only">Cost</th>
                  </tr>
                </thead>
                <tbody>
                  {items.map((run) => (
                    <RunRow key={run.id} run={run} />
                  ))}
                </tbody>
              </table>
            </div>
          )
        }
      </Loaded>
      <More query={query} />
    </Page>
  );
}
