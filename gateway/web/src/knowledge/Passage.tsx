import type { ReactNode } from "react";
import { toJson } from "../api/json";
import { isFields } from "../flow/values";
import { Literal } from "../ui/Literal";

/** Values are written as JSON, as a filter needs them. */
export function Metadata({ value }: { value: unknown }): ReactNode {
  const entries = Object.entries(isFields(value) ? value : {});
  if (entries.length === 0) return null;
  return (
    <div className="row">
      {entries.map(([key, held]) => (
        <code key={key} className="muted">
          <Literal text={`${key}: ${toJson(held)}`} />
        </code>
      ))}
    </div>
  );
}

export function Passage({ heading, text, metadata }: { heading: ReactNode; text?: string; metadata: unknown }): ReactNode {
  return (
    <li className="card stack knowledge-passage">
      <div className="row">{heading}</div>
      <p>
        <Literal text={text} />
      </p>
      <Metadata value={metadata} />
    </li>
  );
}
