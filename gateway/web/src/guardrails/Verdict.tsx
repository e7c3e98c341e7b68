import { memo, type ReactNode } from "react";
import type { Schema } from "../api/client";
import { count } from "../ui/format";
import { Literal } from "../ui/Literal";
import { type Finding, spans } from "./spans";

const mostListed = 200;

function toneOf(findings: Finding[]): string {
  const actions = findings.map(({ action }) => action);
  return actions.includes("block") ? "bad" : actions.includes("mask") ? "warn" : "accent";
}

function summary({ blocked, masked, findings = [] }: Schema["guardrail.CheckResponse"]): [tone: string, words: string] {
  if (blocked) return ["bad", "Blocked"];
  if (masked) return ["warn", "Masked"];
  return findings.length > 0 ? ["accent", "Flagged"] : ["good", "Passed"];
}

/** What a guardrail made of a text. */
export const Verdict = memo(function Verdict({ text, result }: { text: string; result: Schema["guardrail.CheckResponse"] }): ReactNode {
  const { findings = [] } = result;
  const points = [...text];
  const total = findings.length + (result.omitted_findings ?? 0);
  const [tone, words] = summary(result);
  return (
    <div className="stack">
      <p role="status">
        <span className={`badge ${tone}`}>{words}</span>{" "}
        {result.reason || (total === 0 ? "Nothing was found." : `${count(total)} ${total === 1 ? "finding" : "findings"}`)}
      </p>
      {total > 0 && (
        <>
          <p className="guardrail-text" role="group" aria-label="Marked text">
            {spans(text, findings).map((span, index) =>
              span.findings.length === 0 ? (
                <Literal key={index} text={span.text} />
              ) : (
                <mark key={index} className={toneOf(span.findings)} title={span.findings.map(({ type }) => type).join(", ")}>
                  <Literal text={span.text} />
                </mark>
              ),
            )}
          </p>
          <table className="resource-table guardrail-findings" aria-label="Findings">
            <thead>
              <tr>
                <th>Type</th>
                <th>Found</th>
                <th className="wide-only">Check</th>
                <th>Action</th>
              </tr>
            </thead>
            <tbody>
              {findings.slice(0, mostListed).map((finding, index) => (
                <tr key={index}>
                  <td className="mono">{finding.type}</td>
                  <td>
                    {finding.end === undefined ? (
                      <span className="muted">
                        The whole text{finding.score !== undefined && `, scoring ${Number(finding.score).toFixed(2)}`}
                      </span>
                    ) : (
                      <Literal text={points.slice(finding.start, finding.end).join("")} />
                    )}
                  </td>
                  <td className="wide-only muted">{finding.check}</td>
                  <td>
                    <span className={`badge ${toneOf([finding])}`}>{finding.action}</span>
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
          {total > mostListed && <p className="muted">The first {mostListed} findings are listed.</p>}
        </>
      )}
      {result.masked && !result.blocked && (
        <>
          <h3>What passes on</h3>
          <p className="guardrail-text" role="group" aria-label="What passes on">
            <Literal text={result.text} />
          </p>
        </>
      )}
    </div>
  );
});
