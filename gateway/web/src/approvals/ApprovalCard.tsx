import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Check, X } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { api, ApiError, data } from "../api/client";
import { useMay, useMe } from "../api/queries";
import { initialValue, SchemaForm } from "../schemaform";
import { Literal } from "../ui/Literal";
import { Failure } from "../ui/States";
import { Heading } from "./Heading";
import { rememberEnded, useAnswer } from "./memory";
import { type Approval, approvalQuery } from "./queries";
import { Question } from "./Question";
import "./approvals.css";

function outcome({ state, approver }: Approval): [tone: string, words: string] {
  if (state === "APPROVED") return ["good", `Approved by ${approver}.`];
  if (state === "REJECTED") return ["bad", `Rejected by ${approver}.`];
  return ["warn", state === "EXPIRED" ? "Expired, which counts as a rejection." : "Withdrawn: what waited for it has ended."];
}

interface Props {
  approval: Approval;
  /** Called once a decision that was tried here has an outcome, which may be someone else's. */
  onDecided?: (approval: Approval) => void;
  /** Keep the card's height when it is decided, so that the cards below stay where they are. */
  steady?: boolean;
}

export function ApprovalCard(props: Props): ReactNode {
  return <Card key={props.approval.id} {...props} />;
}

function Card({ approval: given, onDecided, steady }: Props): ReactNode {
  const { id = "", form } = given;
  const { workspace } = useMe();
  const client = useQueryClient();
  const mayDecide = useMay("approver");
  const [wasPending] = useState(given.state === "PENDING");
  const { answer, change, forget } = useAnswer(id, () => ({ note: "", data: form ? initialValue(form) : undefined }));
  const decide = useMutation({
    // A decision made offline must fail now, and not be sent whenever the network returns.
    networkMode: "always",
    mutationFn: async (verb: "approve" | "reject") => {
      const params = { path: { id } };
      const body = { note: answer.note || undefined, data: verb === "approve" ? answer.data : undefined };
      try {
        return { late: false, approval: await data(api.POST(`/v1/approvals/{id}:${verb}`, { params, body })) };
      } catch (error) {
        if (!(error instanceof ApiError) || error.reason !== "ALREADY_DECIDED") throw error;
        const approval = await data(api.GET("/v1/approvals/{id}", { params }));
        if (approval.state === "PENDING") throw error;
        return { late: true, approval };
      }
    },
    onSuccess: ({ late, approval }) => {
      if (!late) forget();
      client.setQueryData(approvalQuery(id).queryKey, approval);
      onDecided?.(approval);
    },
  });
  const approval = decide.data?.approval ?? given;
  const pending = approval.state === "PENDING";
  useEffect(() => {
    if (!pending) rememberEnded(workspace, id);
  }, [pending, workspace, id]);

  const [tone, words] = outcome(approval);
  const unsent = decide.data ? decide.data.late : wasPending && !decide.isPending && answer.note !== "";
  const showsFields = mayDecide && (pending || (wasPending && (steady || unsent)));
  return (
    <article className="card stack approval" aria-label={`Approval ${approval.node}`}>
      <Heading approval={approval} />
      <Question message={approval.message ?? ""} />
      <form
        className="stack"
        // Enter in a field must not approve, so the form has no submit button.
        onSubmit={(event) => event.preventDefault()}
      >
        {showsFields && (
          <>
            {form != null && (
              <fieldset className="approval-form" disabled={!pending || decide.isPending}>
                <SchemaForm schema={form} value={answer.data} onChange={(data) => change({ ...answer, data })} />
              </fieldset>
            )}
            <label className="field">
              <span>Note</span>
              <textarea
                rows={2}
                placeholder={pending ? "Optional" : ""}
                readOnly={!pending || decide.isPending}
                value={answer.note}
                onChange={({ target }) => change({ ...answer, note: target.value })}
              />
            </label>
          </>
        )}
        <div className="approval-actions">
          {!pending ? (
            <p role="status" className={`approval-outcome ${unsent ? "warn" : tone}`}>
              <span>
                <Literal text={words} />
                {unsent && " Your answer was not recorded."}
              </span>
            </p>
          ) : mayDecide ? (
            <>
              <button type="button" className="danger" disabled={decide.isPending} onClick={() => decide.mutate("reject")}>
                <X size={16} aria-hidden /> Reject
              </button>
              <button
                type="button"
                className="primary"
                disabled={decide.isPending}
                onClick={({ currentTarget }) => currentTarget.form?.reportValidity() && decide.mutate("approve")}
              >
                <Check size={16} aria-hidden /> Approve
              </button>
            </>
          ) : (
            <p className="approval-outcome">Waiting for someone with the role approver or admin.</p>
          )}
        </div>
        <Failure error={decide.error} />
      </form>
      {approval.note && !(steady && wasPending) && (
        <blockquote aria-label="The approver's note">
          <Literal text={approval.note} />
        </blockquote>
      )}
    </article>
  );
}
