import { useVirtualizer } from "@tanstack/react-virtual";
import { ChevronsDownUp, ChevronsUpDown } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useCallback, useDeferredValue, useEffect, useId, useMemo, useRef, useState } from "react";
import { count, duration } from "../ui/format";
import { ended, type Run } from "./model";
import "./timeline.css";
import { rowHeight, TimelineRow } from "./TimelineRow";
import { matching, type Row, type Tree, visibleRows } from "./tree";

// A step with more parts than this starts closed.
const mostOpen = 50;

function useNow(ticking: boolean): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = ticking ? setInterval(() => setNow(Date.now()), 500) : undefined;
    return () => clearInterval(timer);
  }, [ticking]);
  return now;
}

interface Props {
  tree: Tree;
  steps: number;
  run: Run;
  selected: string;
  onSelect: (step: string) => void;
}

/** A run's steps as a tree with bars. Only the rows in view are drawn. */
export function Timeline({ tree, steps, run, selected, onSelect }: Props): ReactNode {
  const [search, setSearch] = useState("");
  const [failedOnly, setFailedOnly] = useState(false);
  const [opened, setOpened] = useState<{ all?: boolean; rows: Map<string, boolean> }>({ rows: new Map() });
  const [cursor, setCursor] = useState(selected);
  const scroller = useRef<HTMLDivElement>(null);
  const prefix = useId();

  // A step that is chosen elsewhere comes into view, as soon as it has arrived.
  const [revealed, setRevealed] = useState("");
  const target = tree.byId.get(selected);
  if (selected !== revealed && (target || !selected)) {
    const rows = new Map(opened.rows);
    for (let around = target?.parent; around; around = around.parent) rows.set(around.id, true);
    setOpened({ ...opened, rows });
    setRevealed(selected);
    setCursor(selected);
  }

  const wanted = useDeferredValue(search);
  const kept = useMemo(() => matching(tree, wanted, failedOnly), [tree, wanted, failedOnly]);
  const isOpen = useCallback(
    (row: Row) => opened.rows.get(row.id) ?? opened.all ?? (kept !== undefined || row.children.length <= mostOpen),
    [opened, kept],
  );
  const rows = useMemo(() => visibleRows(tree, isOpen, kept), [tree, isOpen, kept]);
  const at = useMemo(() => rows.findIndex((row) => row.id === cursor), [rows, cursor]);
  const list = useVirtualizer({ count: rows.length, getScrollElement: () => scroller.current, estimateSize: () => rowHeight, overscan: 8 });
  const scrolledTo = useRef("");
  useEffect(() => {
    if (at < 0 || scrolledTo.current === cursor) return;
    list.scrollToIndex(at, { align: scrolledTo.current ? "auto" : "center" });
    scrolledTo.current = cursor;
  }, [list, at, cursor]);

  const now = useNow(!ended(run.state));
  const from = tree.root.start;
  const to = Number.isFinite(tree.root.end) ? tree.root.end : Math.max(run.end_time ? Date.parse(run.end_time) : now, from);

  function toggle(row: Row): void {
    setOpened({ ...opened, rows: new Map(opened.rows).set(row.id, !isOpen(row)) });
  }
  function choose(row: Row): void {
    setCursor(row.id);
    if (row.step) onSelect(row.id);
    else toggle(row);
  }
  function onKeyDown(event: KeyboardEvent): void {
    const row = rows[at];
    const move = (index: number): void => setCursor(rows[Math.max(0, Math.min(index, rows.length - 1))]?.id ?? "");
    const open = row && row.children.length > 0 ? isOpen(row) : undefined;
    const action = {
      ArrowDown: () => move(at + 1),
      ArrowUp: () => move(at - 1),
      PageDown: () => move(at + 10),
      PageUp: () => move(at - 10),
      Home: () => move(0),
      End: () => move(Infinity),
      ArrowRight: () => row && (open === false ? toggle(row) : open && move(at + 1)),
      ArrowLeft: () => row && (open ? toggle(row) : setCursor(row.parent?.id || row.id)),
      Enter: () => row && choose(row),
      " ": () => row && choose(row),
    }[event.key];
    if (!action || event.altKey || event.metaKey) return;
    event.preventDefault();
    action();
  }
  function filter(change: () => void): void {
    change();
    setOpened({ rows: new Map() });
  }

  return (
    <section className="run-timeline" aria-label="Timeline">
      <div className="row run-tools">
        <input
          type="search"
          aria-label="Search steps"
          placeholder="Name, kind or error"
          value={search}
          onChange={({ target }) => filter(() => setSearch(target.value))}
        />
        <label className="row">
          <input type="checkbox" checked={failedOnly} onChange={({ target }) => filter(() => setFailedOnly(target.checked))} />
          Failed only
        </label>
        <span className="grow" />
        <span className="muted small">{steps === 1 ? "1 step" : `${count(steps)} steps`}</span>
        <button
          className="icon wide-only"
          aria-label="Expand all"
          title="Expand all"
          onClick={() => setOpened({ all: true, rows: new Map() })}
        >
          <ChevronsUpDown size={15} />
        </button>
        <button
          className="icon wide-only"
          aria-label="Collapse all"
          title="Collapse all"
          onClick={() => setOpened({ all: false, rows: new Map() })}
        >
          <ChevronsDownUp size={15} />
        </button>
      </div>
      <div className="run-row run-heads" aria-hidden>
        <span>Step</span>
        <span className="run-axis">
          <span>0</span>
          <span>{Number.isFinite(from) && duration(to - from)}</span>
        </span>
        <span className="run-figure">Time</span>
        <span className="run-figure run-spent">Tokens</span>
        <span className="run-figure run-spent">Cost</span>
      </div>
      <div
        ref={scroller}
        className="run-rows"
        role="tree"
        aria-label="Steps"
        tabIndex={0}
        aria-activedescendant={at < 0 ? undefined : prefix + at}
        onKeyDown={onKeyDown}
      >
        <div role="presentation" style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start }) => {
            const row = rows[index]!;
            return (
              <TimelineRow
                key={row.id}
                {...{ row, from, to }}
                domId={prefix + index}
                top={start}
                open={isOpen(row)}
                selected={row.id === selected}
                current={index === at}
                run={run.state}
                onToggle={() => toggle(row)}
                onChoose={() => choose(row)}
              />
            );
          })}
        </div>
        {rows.length === 0 && (
          <p className="loading">{kept ? "No step matches. Clear the search or the filter." : "Steps appear here as they begin."}</p>
        )}
      </div>
    </section>
  );
}
