import type { ReactNode } from "react";
import { count, dollars } from "../ui/format";
import { type Group, labelOf, type Row, sum } from "./report";

export function Totals({ rows }: { rows: Row[] }): ReactNode {
  const unpriced = sum(rows, "unpriced_calls");
  const failed = sum(rows, "failed_calls");
  const totals = [
    ["Cost", dollars(sum(rows, "cost")), unpriced > 0 && `Without the calls that have no price: ${count(unpriced)}`],
    ["Calls", count(sum(rows, "calls")), failed > 0 && `${count(failed)} failed`],
    ["Input tokens", count(sum(rows, "input_tokens"))],
    ["Output tokens", count(sum(rows, "output_tokens"))],
  ] as const;
  return (
    <div className="usage-totals">
      {totals.map(([name, figure, remark]) => (
        <div key={name} className="card" role="group" aria-label={`Total ${name.toLowerCase()}`}>
          <div className="muted">{name}</div>
          <strong>{figure}</strong>
          <div className="muted small">{remark}</div>
        </div>
      ))}
    </div>
  );
}

export function Table({ rows, group, heading }: { rows: Row[]; group: Group; heading: string }): ReactNode {
  return (
    <div className="card">
      <table className="resource-table" aria-label="Usage">
        <thead>
          <tr>
            <th>{heading}</th>
            <th className="number">Calls</th>
            <th className="number wide-only">Failed</th>
            <th className="number wide-only">Input tokens</th>
            <th className="number wide-only">Output tokens</th>
            <th className="number">Cost</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={labelOf(row, group)}>
              <td>{labelOf(row, group)}</td>
              <td className="number">{count(row.calls)}</td>
              <td className="number wide-only">{count(row.failed_calls)}</td>
              <td className="number wide-only">{count(row.input_tokens)}</td>
              <td className="number wide-only">{count(row.output_tokens)}</td>
              <td className="number">
                {!row.cost && Number(row.unpriced_calls) > 0 ? <span className="muted">No price</span> : dollars(row.cost)}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
