import { useQuery } from "@tanstack/react-query";
import { Inbox } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, ApiError, data } from "../api/client";
import { usePages } from "../api/queries";
import { Empty, Failure, Loading, More } from "../ui/States";
import { ApprovalCard } from "./ApprovalCard";
import { type Approval, approvalQuery, refreshEvery } from "./queries";

/** An approval that has left the list stays in its place, and says what became of it. */
function Row({ approval, listed }: { approval: Approval; listed: boolean }): ReactNode {
  const { data: latest, error } = useQuery({ ...approvalQuery(approval.id ?? ""), enabled: !listed });
  const deleted = error instanceof ApiError && error.status === 404;
  return <ApprovalCard steady approval={deleted ? { ...approval, state: "WITHDRAWN" } : (latest ?? approval)} />;
}

/** The pending approvals. A refresh only ever adds at the end, so that a tap cannot land on another one. */
export function Pending(): ReactNode {
  // Each visit starts from the server's list, and not from the last visit's.
  const [visit, setVisit] = useState(Date.now);
  const { query, items } = usePages(
    ["approvals", visit],
    (page_token) => data(api.GET("/v1/approvals", { params: { query: { page_token, page_size: 20 } } })),
    (page) => page.approvals,
    refreshEvery,
  );
  const [shown, setShown] = useState<Approval[]>([]);
  const known = new Set(shown.map(({ id }) => id));
  const added = items.filter(({ id }) => !known.has(id));
  if (added.length > 0) setShown([...shown, ...added]);
  const listed = new Set(items.map(({ id }) => id));
  function clear(): void {
    setShown([]);
    setVisit(Date.now());
  }
  return (
    <>
      {shown.map((approval) => (
        <Row key={approval.id} approval={approval} listed={listed.has(approval.id)} />
      ))}
      {query.isPending && <Loading />}
      {query.data && shown.length === 0 && (
        <Empty icon={Inbox} title="Nothing is waiting">
          <p>When a run needs a decision, it appears here by itself. You can leave this page open.</p>
        </Empty>
      )}
      <More query={query} />
      {shown.length > listed.size && (
        <button className="more" onClick={clear}>
          Clear the decided ones
        </button>
      )}
      <div className="approval-trouble">
        <Failure error={query.error} retry={query.refetch} />
      </div>
    </>
  );
}
