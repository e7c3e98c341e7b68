import { memo, type ReactNode } from "react";
import { isFields } from "../flow/values";
import type { Run } from "./model";
import type { Message } from "./progress";
import { Value } from "./Value";
import { preview } from "./values";

const mostShown = 100;

function Sources({ sources }: { sources: unknown }): ReactNode {
  const list = Array.isArray(sources) ? sources.filter(isFields) : [];
  if (list.length === 0) return null;
  return (
    <section className="run-sources" aria-label="Sources">
      <h3>Sources</h3>
      {list.slice(0, mostShown).map((source, i) => (
        <details key={i}>
          <summary>
            [{preview(source.n, 9).text}] {preview(source.document_id, 200).text}
            {typeof source.score === "number" && <span className="muted small"> score {source.score.toFixed(2)}</span>}
          </summary>
          <pre>{preview(source.text, 4000).text}</pre>
        </details>
      ))}
      {list.length > mostShown && <p className="muted small">And {list.length - mostShown} more.</p>}
    </section>
  );
}

function outputsOf(run: Run | undefined): [string, unknown][] {
  const named = isFields(run?.outputs) ? Object.entries(run.outputs) : [];
  if (named.length > 1) return named;
  return run?.output != null || named.length > 0 ? [["Output", run?.output ?? null]] : [];
}

/** What a run has told its caller. Once it has outputs, they stand in place of the text that was streamed. */
export const Answer = memo(function Answer({ run, messages }: { run: Run | undefined; messages: Message[] }): ReactNode {
  const outputs = outputsOf(run);
  const said = messages.filter((message) => message.reply || outputs.length === 0);
  return (
    <>
      {said.length > mostShown && <p className="muted small">{said.length - mostShown} earlier messages are in the trace.</p>}
      {said.slice(-mostShown).map(({ key, node, text, reply }) => (
        <div key={key} className={reply ? "run-reply" : undefined}>
          {(reply || said.length > 1) && <p className="muted small">{node}</p>}
          <Value label={reply ? "Reply" : "Answer"} value={text} prose />
        </div>
      ))}
      {outputs.map(([name, value]) => (
        <div key={name}>
          {outputs.length > 1 && typeof value === "string" && <p className="muted small">{name}</p>}
          <Value label={name} value={value} prose />
        </div>
      ))}
      <Sources sources={run?.sources} />
    </>
  );
});
