import { type Document, isMap, isScalar, LineCounter, parseDocument } from "yaml";

/** One document of a file, cut out as the registry will store it. */
export interface Part {
  /** KIND/NAME */
  id: string;
  kind: string;
  name: string;
  source: string;
  /** How many lines of the file stand before it. */
  skipped: number;
  document: Document;
  lines: LineCounter;
}

export function field(document: Document, ...path: (string | number)[]): string {
  const value = document.getIn(path, true);
  return isScalar(value) && value.value !== null ? (value.source ?? String(value.value)) : "";
}

/** A file without a byte-order mark, and with plain line ends. */
export function plain(text: string): string {
  return text
    .replace(/^\uFEFF/, "")
    .replace(/\r\n?/g, "\n")
    .replace(/^\uFEFF---/gm, "---");
}

function part(source: string, skipped: number): Part {
  const lines = new LineCounter();
  const document = parseDocument(source, { lineCounter: lines, uniqueKeys: false, prettyErrors: false });
  const kind = field(document, "kind").trim().toLowerCase().replace(/[ -]/g, "_") || "flow";
  const name = field(document, "name").normalize("NFC");
  return { id: `${kind}/${name}`, kind, name, source, skipped, document, lines };
}

export function partsOf(text: string): Part[] {
  const lines = plain(text).split("\n");
  const parts: Part[] = [];
  let first = 0;
  const finish = (end: number): void => {
    const own = lines.slice(first, end);
    if (own.some((line) => !/^\s*(\.\.\.\s*$|[#%]|$)/.test(line))) parts.push(part(own.join("\n").replace(/\n$/, "") + "\n", first));
  };
  lines.forEach((line, i) => {
    if (!/^---([ \t]|$)/.test(line)) return;
    finish(i);
    first = line.trim() === "---" ? i + 1 : i;
  });
  finish(lines.length);
  return parts.filter(({ document: { contents, errors } }) => errors.length || !isScalar(contents) || contents.value !== null);
}

/** The flow that the canvas shows. */
export function mainOf(parts: Part[]): Part | undefined {
  return parts.find(({ kind, document }) => kind === "flow" && isMap(document.contents));
}

/** The file with one document's text replaced. */
export function withSource(text: string, { skipped, source }: Part, replacement: string): string {
  const lines = plain(text).split("\n");
  const length = source.split("\n").length - 1;
  const marker = source.startsWith("---") && !replacement.startsWith("---") && skipped > 0 ? ["---"] : [];
  return [...lines.slice(0, skipped), ...marker, replacement.replace(/\n$/, ""), ...lines.slice(skipped + length)].join("\n");
}
