import { ChevronDown, ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { count, dollars, duration } from "../ui/format";
import { stateOf } from "./lights";
import type { Run } from "./model";
import { looks, StateIcon } from "./Status";
import type { Row } from "./tree";

export const rowHeight = 28;

interface Props {
  row: Row;
  domId: string;
  top: number;
  open: boolean;
  selected: boolean;
  current: boolean;
  run: Run["state"];
  /** The times at the two ends of the bars' column. */
  from: number;
  to: number;
  onToggle: () => void;
  onChoose: () => void;
}

export function TimelineRow({ row, domId, top, open, selected, current, run, from, to, onToggle, onChoose }: Props): ReactNode {
  const { step } = row;
  const state = step && stateOf(step, run);
  const Chevron = open ? ChevronDown : ChevronRight;
  const length = Math.max(Math.min(row.end, to) - row.start, 0);
  const timed = Number.isFinite(row.start);
  const share = (ms: number): string => `${(100 * ms) / Math.max(to - from, 0.001)}%`;
  const tone = state ? looks[state].tone : row.failed ? "bad" : "run-plain";
  return (
    <div
      id={domId}
      role="treeitem"
      className={current ? "run-row run-current" : "run-row"}
      aria-label={state ? `${row.label}, ${looks[state].label}` : row.label}
      aria-level={row.depth}
      aria-posinset={row.position}
      aria-setsize={row.parent?.children.length}
      aria-expanded={row.children.length > 0 ? open : undefined}
      aria-selected={selected}
      style={{ transform: `translateY(${top}px)`, height: rowHeight }}
      onClick={onChoose}
    >
      <span className="run-name" style={{ paddingLeft: Math.min(row.depth - 1, 10) * 14 }} title={row.id}>
        <span
          className="run-toggle"
          onClick={(event) => {
            if (row.children.length === 0) return;
            event.stopPropagation();
            onToggle();
          }}
        >
          {row.children.length > 0 && <Chevron size={14} aria-hidden />}
        </span>
        {state && <StateIcon state={state} quiet />}
        <span className={step && state !== "SKIPPED" ? "run-clip" : "run-clip muted"}>{row.label}</span>
        <span className="run-clip run-kind muted small wide-only">{step?.kind !== row.label && step?.kind}</span>
        {(step?.attempts ?? 0) > 1 && <span className="badge warn">{step?.attempts} attempts</span>}
        {!open && row.children.length > 0 && <span className={row.failed ? "badge bad" : "badge"}>{count(row.children.length)}</span>}
      </span>
      <span className="run-track">
        {timed ? (
          <span className={`run-bar ${tone} ${step ? "" : "run-part"}`} style={{ left: share(row.start - from), width: share(length) }} />
        ) : (
          step?.inherited && <span className="muted small">inherited</span>
        )}
      </span>
      <span className="run-figure">{timed && duration(length)}</span>
      <span className="run-figure run-spent">{row.tokens > 0 && count(row.tokens)}</span>
      <span className="run-figure run-spent">{row.cost > 0 && dollars(row.cost)}</span>
    </div>
  );
}
