import { Check, Copy as CopyIcon } from "lucide-react";
import { type ReactNode, useState } from "react";

/** Copies a text. Browsers give a page no clipboard over plain HTTP, and then there is no button. */
export function Copy({ text }: { text: string }): ReactNode {
  const [copied, setCopied] = useState<string>();
  if (!navigator.clipboard) return null;
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(text).then(
      () => setCopied(text),
      () => setCopied(undefined),
    );
  return (
    <button type="button" onClick={copy}>
      {copied === text ? <Check size={14} aria-hidden /> : <CopyIcon size={14} aria-hidden />} {copied === text ? "Copied" : "Copy"}
    </button>
  );
}
