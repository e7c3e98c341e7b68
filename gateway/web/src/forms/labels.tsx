import type { ReactNode } from "react";
import type { Placed } from "./problems";

const acronyms = /\b(url|json|id|http|sql|csv|mcp|pii|arn|s3|nats|cfg)\b/g;

/** `base_url` as "Base URL". */
export function labelOf(name: string | undefined): string {
  const words = (name ?? "").replaceAll("_", " ").replace(acronyms, (word) => word.toUpperCase());
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** The catalogue's sentences, with what stands in backticks as code. */
export function Help({ id, text }: { id?: string; text: string | undefined }): ReactNode {
  if (!text) return null;
  return (
    <small id={id} className="form-help">
      {text.split("`").map((piece, i) => (i % 2 ? <code key={i}>{piece}</code> : piece))}
    </small>
  );
}

export function Problems({ id, problems }: { id?: string; problems: Pick<Placed, "message">[] }): ReactNode {
  if (problems.length === 0) return null;
  return (
    <ul id={id} className="form-problems" aria-live="polite">
      {problems.map(({ message }, i) => (
        <li key={i}>{message}</li>
      ))}
    </ul>
  );
}
