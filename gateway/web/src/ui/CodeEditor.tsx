import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Annotation, type ChangeSpec, EditorState, type Text } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { flushSync } from "react-dom";
import "./code.css";
import { codeTheme } from "./codeTheme";

/** From 1; the column counts characters, as the server does. */
export interface Place {
  line?: number;
  column?: number;
}

interface Props {
  value: string;
  /** Without it, the text can only be read. */
  onChange?: (value: string) => void;
  label: string;
  /** Whoever holds the value handles undo and its keys. */
  sharedHistory?: boolean;
  problems?: (Place & { message: string })[];
  /** Each new object moves the cursor there. */
  reveal?: Place & { focus?: boolean };
}

const fromOutside = Annotation.define<boolean>();

function offsetOf(doc: Text, { line = 1, column = 1 }: Place): number {
  const { from, text } = doc.line(Math.min(Math.max(line, 1), doc.lines));
  return from + [...text].slice(0, Math.max(column - 1, 0)).join("").length;
}

function mark(doc: Text, problem: Place & { message: string }): Diagnostic {
  const from = offsetOf(doc, problem);
  const word = /^("[^"]*"|.[^:,}\]]*)/.exec(doc.sliceString(from, doc.lineAt(from).to));
  return { from, to: from + (word?.[0].length ?? 0), severity: "error", message: problem.message };
}

/** Replaces only what differs, so that the scroll position and the marks stay. */
function replacement(old: string, text: string): ChangeSpec & { from: number; insert: string } {
  const shorter = Math.min(old.length, text.length);
  let [from, tail] = [0, 0];
  while (from < shorter && old[from] === text[from]) from++;
  while (from + tail < shorter && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return { from, to: old.length - tail, insert: text.slice(from, text.length - tail) };
}

// Left to type over a selection itself, Chromium keeps its colours in a style attribute, which the content security policy refuses.
const typeOver = EditorView.domEventHandlers({
  beforeinput(event, editor): boolean {
    if (editor.state.readOnly) return true;
    if (event.inputType !== "insertText" || event.data === null) return false;
    // The editor hears of a selection a moment after the browser has made it.
    const [range] = event.getTargetRanges();
    if (editor.state.selection.main.empty && range && !range.collapsed) {
      const [anchor, head] = [
        editor.posAtDOM(range.startContainer, range.startOffset),
        editor.posAtDOM(range.endContainer, range.endOffset),
      ];
      editor.dispatch({ selection: { anchor, head } });
    }
    if (editor.state.selection.main.empty) return false;
    editor.dispatch(editor.state.replaceSelection(event.data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

/** A YAML editor. Escape, then Tab, leaves it. */
export function CodeEditor({ value, onChange, label, sharedHistory, problems, reveal }: Props): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const readOnly = !onChange;
  // React cannot see that an event in a shadow root is a keystroke, and would put off the render, and with it the saving of a draft.
  const changed = useEffectEvent((text: string) => flushSync(() => onChange?.(text)));
  const initial = useEffectEvent(() => value);

  useLayoutEffect(() => {
    // In a document CodeMirror adds a <style>, which the content security policy refuses. In a shadow root it does not.
    const root = host.current!.shadowRoot ?? host.current!.attachShadow({ mode: "open" });
    const editor = new EditorView({
      root,
      parent: root,
      doc: initial(),
      extensions: [
        lineNumbers(),
        highlightActiveLine(),
        yaml(),
        codeTheme,
        typeOver,
        sharedHistory ? [] : [history(), keymap.of(historyKeymap)],
        keymap.of([...defaultKeymap, ...searchKeymap, indentWithTab]),
        EditorView.lineWrapping,
        EditorState.readOnly.of(readOnly),
        EditorView.contentAttributes.of({ "aria-label": label }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((one) => one.annotation(fromOutside))) changed(state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, [label, readOnly, sharedHistory]);

  useLayoutEffect(() => {
    const editor = view.current!;
    const [old, text] = [editor.state.doc.toString(), value.replace(/\r\n?/g, "\n")];
    if (old === text) return;
    const changes = replacement(old, text);
    const cursor = editor.hasFocus && { selection: { anchor: changes.from + changes.insert.length }, scrollIntoView: true };
    editor.dispatch({ changes, annotations: fromOutside.of(true), ...cursor });
  }, [value]);

  useEffect(() => {
    const { state } = view.current!;
    const marks = (problems ?? []).filter(({ line }) => line).map((problem) => mark(state.doc, problem));
    view.current!.dispatch(setDiagnostics(state, marks));
  }, [problems]);

  useEffect(() => {
    if (!reveal) return;
    const editor = view.current!;
    const anchor = offsetOf(editor.state.doc, reveal);
    editor.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    if (reveal.focus) editor.focus();
  }, [reveal]);

  return <div ref={host} className="code-editor" />;
}
