import { type ReactNode, useMemo } from "react";
import "./code.css";
import { changes, linesOf } from "./lines";

const context = 3;

function rows(before: string[], after: string[]): ReactNode[] {
  const shown: ReactNode[] = [];
  const add = (Tag: "div" | "del" | "ins", number: number, line: string): void => {
    shown.push(
      <Tag key={shown.length} data-line={number + 1}>
        {line}
      </Tag>,
    );
  };
  let [at, shift] = [0, 0];
  const same = (to: number, head: number, tail: number): void => {
    for (const first = at; at < to; at++) {
      const skipped = to - tail - at;
      if (at === first + head && skipped > 1) {
        shown.push(<p key={shown.length}>{skipped} unchanged lines</p>);
        at += skipped - 1;
      } else add("div", at + shift, before[at]!);
    }
  };
  for (const { from, to, lines } of changes(before, after)) {
    same(from, shown.length ? context : 0, context);
    for (; at < to; at++) add("del", at, before[at]!);
    lines.forEach((line, i) => add("ins", from + shift + i, line));
    shift += lines.length - (to - from);
  }
  if (shown.length) same(before.length, context, 0);
  return shown;
}

/** The lines that differ between two texts. */
export function Diff({ before, after, label }: { before: string; after: string; label: string }): ReactNode {
  const shown = useMemo(() => rows(linesOf(before), linesOf(after)), [before, after]);
  return (
    <figure className="diff" aria-label={label}>
      <figcaption>{label}</figcaption>
      <div tabIndex={0}>{shown.length ? shown : <p>No line differs.</p>}</div>
    </figure>
  );
}
