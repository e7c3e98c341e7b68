import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const tint = (colour: string, share: number): string => `color-mix(in srgb, var(${colour}) ${share}%, transparent)`;
const raised = { background: "var(--surface)", color: "var(--text)", border: "1px solid var(--line)" };

/** CodeMirror in the console's colours, whose variables reach into its shadow root. */
export const codeTheme = [
  EditorView.theme({
    "&": { height: "100%", fontSize: "12.5px" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
    ".cm-content": { caretColor: "var(--text)", padding: "8px 0" },
    ".cm-gutters": { background: "var(--surface)", color: "var(--muted)", border: "none" },
    ".cm-activeLine": { background: tint("--accent", 7) },
    ".cm-tooltip": { ...raised, borderRadius: "6px", maxWidth: "420px", overflow: "hidden" },
    ".cm-panels": raised,
    ".cm-textfield, .cm-button": { ...raised, borderRadius: "4px", fontSize: "12px" },
    ".cm-panel.cm-search [name=close]": { color: "var(--muted)" },
    ".cm-searchMatch": { background: tint("--warn", 30) },
    // The stock mark is a data: image, which the content security policy refuses.
    ".cm-lintRange-error": { backgroundImage: "none", textDecoration: "underline wavy var(--bad)", background: tint("--bad", 10) },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.propertyName, color: "var(--accent)" },
      { tag: tags.string, color: "var(--good)" },
      { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
      { tag: [tags.labelName, tags.meta, tags.typeName], color: "var(--warn)" },
      { tag: [tags.punctuation, tags.separator, tags.bracket], color: "var(--muted)" },
    ]),
  ),
];
