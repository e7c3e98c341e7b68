import { documentKind, documentsOf, heading, type Parsed } from "./parse";
import { isFields } from "./values";

/** One document of a file, cut out as the registry will store it. */
export interface Part {
  /** KIND/NAME */
  id: string;
  kind: string;
  name: string;
  source: string;
  /** Where the source begins in the plain file. */
  start: number;
  parsed: Parsed;
}

/** A file without a byte-order mark, and with plain line ends. */
export function plain(text: string): string {
  return text
    .replace(/^\uFEFF/, "")
    .replace(/\r\n?/g, "\n")
    .replace(/^\uFEFF---/gm, "---");
}

export function partsOf(text: string): Part[] {
  const file = plain(text);
  return documentsOf(file).map((parsed) => {
    const [kind, name] = [documentKind(parsed), heading(parsed, "name").normalize("NFC")];
    // The registry drops a marker that stands alone on its line, and one empty line before the next marker.
    const start = parsed.start + (/^---[ \t]*\n/.exec(parsed.source)?.[0].length ?? 0);
    const source = file.slice(start, parsed.end < file.length ? parsed.end - 1 : parsed.end).replace(/\n$/, "") + "\n";
    return { id: `${kind}/${name}`, kind, name, source, start, parsed };
  });
}

/** The flow that the canvas shows. */
export function mainOf(parts: Part[]): Part | undefined {
  return parts.find(({ kind, parsed }) => kind === "flow" && (parsed.error || isFields(parsed.value)));
}

/** The file with one document's text replaced. */
export function withSource(text: string, { start, source }: Part, replacement: string): string {
  const file = plain(text);
  const marker = source.startsWith("---") && !replacement.startsWith("---") && start > 0 ? "---\n" : "";
  return `${file.slice(0, start)}${marker}${replacement.replace(/\n$/, "")}\n${file.slice(start + source.length)}`;
}

/** The variable that holds a connection's secret, or "". */
export function secretVariable({ kind, parsed }: Part): string {
  return kind === "connection" ? heading(parsed, "secret_env") : "";
}
