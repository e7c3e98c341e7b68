import type { ReactNode } from "react";
import { type Group, labelOf, type Measure, type Row } from "./report";

const mostBars = 10;

/** Columns for days, and bars for the largest of anything else. The table below it has the same figures. */
export function Chart({ rows, group, measure }: { rows: Row[]; group: Group; measure: Measure }): ReactNode {
  const top = rows.reduce((most, row) => Math.max(most, measure.of(row)), 0);
  const share = (row: Row): string => `${top > 0 ? (100 * measure.of(row)) / top : 0}%`;
  const title = `${measure.name} by ${group}`;
  return (
    <div className="card stack" role="img" aria-label={title}>
      <h3>{title}</h3>
      {group === "day" ? (
        <div className="usage-days">
          <span>{measure.show(top)}</span>
          <div className="usage-columns">
            {rows.map((row) => (
              <div key={row.day} title={`${row.day}: ${measure.show(measure.of(row))}`}>
                <div style={{ height: share(row) }} />
              </div>
            ))}
          </div>
          <div className="usage-axis">
            <span>{rows[0]?.day}</span>
            <span>{rows.length > 1 && rows.at(-1)?.day}</span>
          </div>
        </div>
      ) : (
        rows.slice(0, mostBars).map((row) => (
          <div key={labelOf(row, group)} className="usage-bar">
            <span>{labelOf(row, group)}</span>
            <div style={{ width: share(row) }} />
            <span>{measure.show(measure.of(row))}</span>
          </div>
        ))
      )}
    </div>
  );
}
