import { type Document, isAlias, isMap, isScalar, isSeq, type Node, parseDocument, visit } from "yaml";
import { resolve, textOf } from "./syntax";

export type Rewriter = (text: string) => string;

/** Whether the source means that text, and not a number or null, where it is to stand. */
function means(source: string, wanted: string, inFlow: boolean): boolean {
  const document = parseDocument(inFlow ? `[${source}]` : `- ${source}`);
  const [only, more] = isSeq(document.contents) && document.errors.length === 0 ? document.contents.items : [];
  return !more && (isScalar(only) ? only.value : textOf(document, only)) === wanted;
}

/** The new source of a string, in its old style if that can hold the new text. */
function restyle(source: string, wanted: string, rewrite: Rewriter, inFlow: boolean): string {
  const [, open = "", inner = "", close = ""] = /^(["'])([^]*)(["'])$/.exec(source) ?? /^([|>].*\n)?([^]*)()$/.exec(source) ?? [];
  const candidates = [open + rewrite(inner) + close, ...(open === "'" ? [`'${wanted.replaceAll("'", "''")}'`] : [])];
  return candidates.find((candidate) => means(candidate, wanted, inFlow)) ?? JSON.stringify(wanted) + (/\r?\n$/.exec(source)?.[0] ?? "");
}

/** Rewrites some strings of a document, and leaves every other character of the file as it is. */
export function rewriteStrings(text: string, document: Document, rewriters: Map<Node, Rewriter>): string {
  const wanted = (node: Node | undefined, old: string): string => (node && rewriters.get(node)?.(old)) ?? old;
  const pieces: string[] = [];
  let done = 0;
  visit(document, {
    Node(_, node, around) {
      const old = isAlias(node) || rewriters.has(node) ? textOf(document, node) : undefined;
      if (old === undefined || !node.range) return undefined;
      // An alias stays one as long as its anchor comes to hold the text that it needs.
      const next = wanted(node, old);
      if (next === (isAlias(node) ? wanted(resolve(document, node), old) : old)) return visit.SKIP;
      const [start, end] = node.range;
      const inFlow = around.some((holder) => (isMap(holder) || isSeq(holder)) && holder.flow);
      const source = isAlias(node) ? JSON.stringify(next) : restyle(text.slice(start, end), next, rewriters.get(node)!, inFlow);
      pieces.push(text.slice(done, start), source);
      done = end;
      return visit.SKIP;
    },
  });
  return pieces.join("") + text.slice(done);
}
