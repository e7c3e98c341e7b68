import type { ReactNode } from "react";
import { Link } from "wouter";
import { dollars } from "../ui/format";
import { Failure } from "../ui/States";
import { Time } from "../ui/Time";
import { Answer } from "./Answer";
import { Decisions } from "./Approvals";
import { Callbacks } from "./Callbacks";
import { Facts } from "./Facts";
import { type Run, runPath } from "./model";
import type { Progress } from "./progress";
import { useStep } from "./queries";
import { Reason } from "./Status";
import { tokensOf } from "./StepPanel";
import { Value } from "./Value";

function listOf(filter: Record<string, string>): string {
  return `/runs?${new URLSearchParams(filter)}`;
}

/** The run as a whole, shown while no step is selected. */
export function Overview({ run, progress }: { run: Run; progress: Progress }): ReactNode {
  const start = useStep(run.id ?? "", progress.steps.values().next().value);
  const { session_id, trigger, forked_from, error } = run;
  const answered = run.output != null || progress.messages.length > 0;
  return (
    <section className="stack" aria-label="Overview">
      <h2>Run</h2>
      <Reason failure={error} state={run.state}>
        {error?.step && (
          <Link to={runPath(run.id, error.step)} replace>
            Show the step
          </Link>
        )}
      </Reason>
      <Facts
        facts={{
          Id: <span className="mono">{run.id}</span>,
          Began: run.create_time && new Date(run.create_time).toLocaleString(),
          Wakes: run.state === "WAITING" && run.wake_time && <Time at={run.wake_time} />,
          Session: session_id && <Link to={listOf({ session: session_id })}>{session_id}</Link>,
          Trigger: trigger && <Link to={listOf({ trigger })}>{trigger}</Link>,
          "Forked from": forked_from && (
            <Link className="mono" to={runPath(forked_from)}>
              {forked_from}
            </Link>
          ),
          Tokens: tokensOf(run.usage),
          Cost: run.usage?.cost && dollars(run.usage.cost),
          "Trace id": run.trace_id && <span className="mono">{run.trace_id}</span>,
        }}
      />
      <Failure error={start.error} retry={start.refetch} />
      {start.data?.input !== undefined && <Value label="Input" value={start.data.input} />}
      <Decisions approvals={progress.approvals} />
      {answered && (typeof run.output === "string" || run.output == null) && <h3 className="run-label">Answer</h3>}
      <Answer run={run} messages={progress.messages} />
      <Callbacks run={run} />
    </section>
  );
}
