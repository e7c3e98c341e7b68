import type { ReactNode } from "react";
import { Link } from "wouter";
import { ApprovalCard } from "../approvals/ApprovalCard";
import type { Approval } from "./model";

const mostCards = 5;
const mostDecisions = 20;

export function PendingApprovals({ approvals }: { approvals: Approval[] }): ReactNode {
  const pending = approvals.filter(({ state }) => state === "PENDING");
  return (
    <>
      {pending.slice(0, mostCards).map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} />
      ))}
      {pending.length > mostCards && (
        <p className="muted">
          {pending.length - mostCards} more follow these, and are in the <Link to="/approvals">inbox</Link>.
        </p>
      )}
    </>
  );
}

export function Decisions({ approvals }: { approvals: Approval[] }): ReactNode {
  const decided = approvals.filter(({ state }) => state !== "PENDING").slice(-mostDecisions);
  return decided.map(({ id, node, state, approver, note }) => (
    <p key={id} className="muted small run-message">
      {node}: {state?.toLowerCase()}
      {approver && ` by ${approver}`}
      {note && ` (${note})`}
    </p>
  ));
}
