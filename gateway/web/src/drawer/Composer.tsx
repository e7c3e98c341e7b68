import { useMutation } from "@tanstack/react-query";
import { Paperclip, Play, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useRef, useState } from "react";
import { fromJson, toJson } from "../api/json";
import { initialValue, SchemaForm } from "../schemaform";
import { Failure } from "../ui/States";
import type { Needs } from "./needs";
import type { Submission } from "./start";

type Mode = "Form" | "Text" | "JSON";

function parsed(json: string): unknown {
  try {
    return fromJson(json.replace(/^\uFEFF/, ""));
  } catch (error) {
    throw new Error(`The input is not JSON: ${(error as Error).message}. Correct it, or send it as Text.`, { cause: error });
  }
}

interface Props {
  needs: Needs;
  /** A run is under way. */
  busy: boolean;
  onRun: (submission: Submission) => Promise<void>;
}

export function Composer({ needs: { schema, secrets: secretNames }, busy, onRun }: Props): ReactNode {
  const modes: Mode[] = schema ? ["Form", "Text", "JSON"] : ["Text", "JSON"];
  const [chosen, setChosen] = useState<Mode>();
  const mode = chosen && modes.includes(chosen) ? chosen : schema && schema.type !== "string" ? "Form" : "Text";
  const [text, setText] = useState("");
  const [json, setJson] = useState("");
  const [filled, setFilled] = useState<{ value: unknown }>();
  const [files, setFiles] = useState<File[]>([]);
  const [secrets, setSecrets] = useState<Record<string, string>>({});
  const picker = useRef<HTMLInputElement>(null);
  const form = filled ? filled.value : schema && initialValue(schema);

  const run = useMutation({
    networkMode: "always",
    async mutationFn() {
      const input = mode === "Form" ? form : mode === "JSON" ? parsed(json) : text;
      await onRun({ input, files, secrets: Object.fromEntries(Object.entries(secrets).filter(([, secret]) => secret)) });
      setText((now) => (mode === "Text" && now === text ? "" : now));
      setFiles([]);
    },
  });

  function choose(next: Mode): void {
    if (mode === "Form" && next === "JSON") setJson(toJson(form, 2));
    if (mode === "JSON" && next === "Form") {
      try {
        setFilled({ value: parsed(json) });
      } catch {
        // The form keeps its own values.
      }
    }
    setChosen(next);
    run.reset();
  }

  function onKeyDown(event: KeyboardEvent<HTMLFormElement>): void {
    const inChat = mode === "Text" && event.target instanceof HTMLTextAreaElement && !event.shiftKey;
    if (event.key !== "Enter" || event.nativeEvent.isComposing || !(inChat || event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    event.currentTarget.requestSubmit();
  }

  return (
    <form
      className="drawer-composer"
      onKeyDown={onKeyDown}
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy && !run.isPending) run.mutate();
      }}
    >
      <div role="tablist" aria-label="Kind of input">
        {modes.map((name) => (
          <button key={name} type="button" role="tab" aria-selected={name === mode} onClick={() => choose(name)}>
            {name}
          </button>
        ))}
      </div>
      <div className="stack drawer-fields">
        <Failure error={run.error} />
        {mode === "Form" && schema ? (
          <SchemaForm schema={schema} value={form} onChange={(value) => setFilled({ value })} />
        ) : (
          <textarea
            aria-label="Input"
            autoFocus
            className={mode === "JSON" ? "mono" : undefined}
            rows={mode === "JSON" ? 5 : 2}
            spellCheck={mode === "Text"}
            placeholder={mode === "JSON" ? "Any JSON value. Ctrl+Enter runs it." : "Enter runs it, Shift+Enter adds a line."}
            value={mode === "JSON" ? json : text}
            onChange={(event) => (mode === "JSON" ? setJson : setText)(event.target.value)}
          />
        )}
        {secretNames.map((name) => (
          <label key={name} className="field">
            <span>{name}</span>
            <input
              type="password"
              autoComplete="off"
              value={secrets[name] ?? ""}
              onChange={(event) => setSecrets({ ...secrets, [name]: event.target.value })}
            />
            <small>The secret of a connection in this file. It is sent with the run; the console does not keep it.</small>
          </label>
        ))}
      </div>
      <div className="row">
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          aria-label="Files to attach"
          onChange={({ target }) => {
            setFiles([...files, ...(target.files ?? [])]);
            target.value = "";
          }}
        />
        <button type="button" className="icon" aria-label="Attach files" title="Attach files" onClick={() => picker.current?.click()}>
          <Paperclip size={16} />
        </button>
        <div className="row grow">
          {files.map((file, i) => (
            <button
              key={i}
              type="button"
              className="drawer-file"
              aria-label={`Remove ${file.name}`}
              onClick={() => setFiles(files.toSpliced(i, 1))}
            >
              <span className="run-clip">{file.name}</span>
              <X size={12} aria-hidden />
            </button>
          ))}
        </div>
        <button className="primary" disabled={busy || run.isPending}>
          <Play size={14} aria-hidden />
          Run
        </button>
      </div>
    </form>
  );
}
