import { CircleAlert, CircleCheck, CircleDashed } from "lucide-react";
import type { ReactNode } from "react";
import type { Problem } from "../flow/graph";
import type { Verdict } from "../flow/useVerdict";

interface Props {
  verdict: Verdict;
  open: boolean;
  onOpen: (open: boolean) => void;
  onJump: (problem: Problem) => void;
}

/** The editor's foot: whether the flow is valid, and a way to each problem. */
export function Problems({ verdict: { problems, pending, error, retry }, open, onOpen, onJump }: Props): ReactNode {
  const Icon = pending ? CircleDashed : problems.length || error ? CircleAlert : CircleCheck;
  const tone = pending ? "" : error ? "warn" : problems.length ? "bad" : "good";
  const count = problems.length === 1 ? "1 problem" : `${problems.length || "No"} problems`;
  return (
    <section className={`editor-problems ${tone}`} aria-label="Problems" aria-busy={pending}>
      <header>
        <Icon size={14} aria-hidden />
        <span role="status">{pending ? "Checking…" : error ? `Not checked: ${error.message}` : count}</span>
        {error && <button onClick={retry}>Check again</button>}
        {problems.length > 0 && (
          <button aria-expanded={open} onClick={() => onOpen(!open)}>
            {open ? "Hide" : "Show"}
          </button>
        )}
      </header>
      {open && problems.length > 0 && (
        <ul>
          {problems.map((problem, i) => (
            <li key={i}>
              <button onClick={() => onJump(problem)}>
                <span className="muted mono">{problem.line ? `Line ${problem.line}` : "Elsewhere"}</span> {problem.message}
              </button>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
