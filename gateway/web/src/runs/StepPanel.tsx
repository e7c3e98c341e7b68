import { GitFork, X } from "lucide-react";
import type { ReactNode } from "react";
import { useMay } from "../api/queries";
import { count, dollars, duration } from "../ui/format";
import { Loaded } from "../ui/States";
import { Facts } from "./Facts";
import { stateOf } from "./lights";
import { milliseconds, type Run, type RunFailure, type Step, type Usage } from "./model";
import { useStep } from "./queries";
import { Reason, StateBadge } from "./Status";
import type { Row } from "./tree";
import { Value } from "./Value";

interface Props {
  run: Run;
  step: Step;
  row: Row;
  usage: Usage | undefined;
  retries: RunFailure[] | undefined;
  onFork: () => void;
  onClose: () => void;
}

export function tokensOf(usage: Usage | undefined): string {
  if (!usage?.total_tokens) return "";
  const cached = usage.cache_read_tokens ? ` (${count(usage.cache_read_tokens)} cached)` : "";
  const reasoning = usage.reasoning_tokens ? ` (${count(usage.reasoning_tokens)} reasoning)` : "";
  return `${count(usage.input_tokens)} in${cached}, ${count(usage.output_tokens)} out${reasoning}`;
}

export function StepPanel({ run, step, row, usage, retries, onFork, onClose }: Props): ReactNode {
  const values = useStep(run.id ?? "", step);
  const mayFork = useMay("editor");
  const skipped = step.state === "SKIPPED";
  const took = milliseconds(step.duration);
  const own = usage ?? values.data?.usage;
  const within = row.tokens > (own?.total_tokens ?? 0);
  return (
    <section className="stack run-step" aria-label="Step">
      <header className="row">
        <h2 className="run-clip">{step.node}</h2>
        <StateBadge state={stateOf(step, run.state)} />
        <span className="grow" />
        <button className="icon" aria-label="Close the step" title="Back to the run" onClick={onClose}>
          <X size={16} />
        </button>
      </header>
      <Reason failure={step.error} state={step.state} />
      <Facts
        facts={{
          Kind: step.kind,
          Id: step.id !== step.node && <span className="mono">{step.id}</span>,
          Began: !skipped && step.start_time && new Date(step.start_time).toLocaleString(),
          Took: took !== undefined && duration(took),
          Attempts: step.attempts,
          Port: (values.data?.ports ?? step.ports)?.join(", "),
          Tokens: tokensOf(own),
          Cost: own?.cost && dollars(own.cost),
          "With its steps": within && `${count(row.tokens)} tokens${row.cost ? `, ${dollars(row.cost)}` : ""}`,
          Inherited: step.inherited && "Kept from the run that this one was forked from",
        }}
      />
      {retries && (
        <section className="run-value" aria-label="Earlier attempts">
          <h3>Earlier attempts</h3>
          <ol className="run-attempts run-message">
            {retries.slice(0, 100).map(({ reason, message }, i) => (
              <li key={i}>
                <code>{reason}</code> {message}
              </li>
            ))}
          </ol>
        </section>
      )}
      {skipped ? (
        <p className="muted">No edge into this node was taken, so it did not run.</p>
      ) : (
        <Loaded query={values}>
          {({ input, output }) => (
            <>
              {input !== undefined && <Value label="Input" value={input} />}
              {output !== undefined && <Value label="Output" value={output} />}
            </>
          )}
        </Loaded>
      )}
      {mayFork && !skipped && (
        <div className="row">
          <button onClick={onFork}>
            <GitFork size={14} aria-hidden />
            Fork from this step
          </button>
        </div>
      )}
    </section>
  );
}
