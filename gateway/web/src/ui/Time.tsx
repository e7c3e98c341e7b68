import type { ReactNode } from "react";
import { ago } from "./format";

export function Time({ at }: { at: string | undefined }): ReactNode {
  if (!at) return null;
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {ago(at)}
    </time>
  );
}
