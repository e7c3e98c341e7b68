import { Check, Copy, Download } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { asText } from "../api/json";
import { count } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { Files, save } from "./Files";
import { filesIn, preview } from "./values";

const mostShown = 20_000;

interface Props {
  label: string;
  value: unknown;
  /** Shows text as Markdown, and the heading only where the value needs its buttons. */
  prose?: boolean;
}

/** Any value, with its files. A long one is cut, and can be downloaded whole. */
export function Value({ label, value, prose }: Props): ReactNode {
  const { text, cut } = useMemo(() => preview(value, mostShown), [value]);
  const files = useMemo(() => filesIn(value), [value]);
  const [copied, setCopied] = useState<unknown>();
  const isText = typeof value === "string";
  const markdown = useMemo(() => prose && isText && <Markdown text={text} />, [prose, isText, text]);
  return (
    <section className="run-value" aria-label={label}>
      {(!markdown || cut) && (
        <header>
          <h3 className="grow">{label}</h3>
          {navigator.clipboard && (
            <button
              className="icon"
              aria-label={`Copy ${label}`}
              title="Copy"
              onClick={() => navigator.clipboard.writeText(asText(value)).then(() => setCopied(value))}
              onBlur={() => setCopied(undefined)}
            >
              {copied === value ? <Check size={14} /> : <Copy size={14} />}
            </button>
          )}
          <button
            className="icon"
            aria-label={`Download ${label}`}
            title="Download"
            onClick={() => save(new Blob([asText(value)]), `${label.toLowerCase()}.${isText ? "txt" : "json"}`)}
          >
            <Download size={14} />
          </button>
        </header>
      )}
      {text === "" ? <p className="muted">Empty text</p> : markdown || <pre tabIndex={0}>{text}</pre>}
      {cut && <p className="muted small">These are the first {count(mostShown)} characters. Download the value for the rest.</p>}
      <Files files={files} />
    </section>
  );
}
