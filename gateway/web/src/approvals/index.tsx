import { useQueries, useQuery } from "@tanstack/react-query";
import { CheckCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, Route, Switch } from "wouter";
import { ApiError } from "../api/client";
import { useMe } from "../api/queries";
import { Page } from "../ui/Page";
import { Empty, Failure, Loading } from "../ui/States";
import { ApprovalCard } from "./ApprovalCard";
import { endedIds, mostRemembered } from "./memory";
import { Pending } from "./Pending";
import { approvalQuery } from "./queries";

function Decided(): ReactNode {
  const results = useQueries({ queries: endedIds(useMe().workspace).map(approvalQuery) });
  const approvals = results.flatMap(({ data }) => data ?? []);
  // One that is not found went with its run.
  const failed = results.find(({ error }) => error && !(error instanceof ApiError && error.status === 404));
  if (results.some(({ isPending }) => isPending)) return <Loading />;
  return (
    <>
      <Failure error={failed?.error} retry={failed?.refetch} />
      {approvals.length === 0 ? (
        <Empty icon={CheckCheck} title="No decisions yet">
          <p>Approvals that you decide or see decided in this browser are listed here. Start under Pending.</p>
        </Empty>
      ) : (
        <p className="muted">What you decided or saw decided in this browser, up to the latest {mostRemembered}.</p>
      )}
      {approvals.map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} />
      ))}
    </>
  );
}

function Inbox(): ReactNode {
  const [tab, setTab] = useState("Pending");
  return (
    <Page title="Approvals" lead="Runs that wait for a person, oldest first.">
      <div role="tablist">
        {["Pending", "Decided"].map((name) => (
          <button key={name} role="tab" aria-selected={name === tab} onClick={() => setTab(name)}>
            {name}
          </button>
        ))}
      </div>
      <div role="tabpanel" aria-label={tab} className="stack">
        {tab === "Pending" ? <Pending /> : <Decided />}
      </div>
    </Page>
  );
}

function Single({ id }: { id: string }): ReactNode {
  const query = useQuery(approvalQuery(id));
  return (
    <Page title="Approval" lead={<Link to="/approvals">All approvals</Link>}>
      {query.isPending && <Loading />}
      {query.data && <ApprovalCard approval={query.data} />}
      <Failure error={query.error} retry={query.refetch} />
    </Page>
  );
}

export default function Approvals(): ReactNode {
  return (
    <div className="approval-pages">
      <Switch>
        <Route path="/approvals/:id">{({ id }) => <Single id={id} />}</Route>
        <Route component={Inbox} />
      </Switch>
    </div>
  );
}
