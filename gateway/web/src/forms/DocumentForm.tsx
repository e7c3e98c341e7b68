import { useMutation, useQueryClient } from "@tanstack/react-query";
import { type FormEvent, lazy, type ReactNode, Suspense, useEffect, useMemo, useRef, useState } from "react";
import { ApiError } from "../api/client";
import type { Definition } from "../api/definitions";
import { useMay, useMe } from "../api/queries";
import { clashLine } from "../conflict/merge";
import { getAt, setAt, syntaxError } from "../flow/document";
import { useVerdict } from "../flow/useVerdict";
import { textOf } from "../flow/values";
import { Failure, Loading } from "../ui/States";
import type { Catalog, Kind } from "./catalog";
import type { DocumentEditorProps } from "./DocumentEditor";
import { type Draft, keepDraft, recallDraft, secretField } from "./draft";
import { Fields } from "./Fields";
import { FormRoot } from "./FormRoot";
import { Problems } from "./labels";
import { Overtaken } from "./Overtaken";
import { place } from "./problems";
import { publishDocument } from "./publish";
import { localKey } from "./references";
import { SecretField } from "./SecretField";
import { keep } from "./stored";
import { forgetTyping, unfinishedField } from "./typing";

const CodeEditor = lazy(async () => ({ default: (await import("../ui/CodeEditor")).CodeEditor }));
const keys = ["current_output", "input", "run.id", "run.session_id", "run.files", "run.step_key"].map(localKey);

type Props = Omit<DocumentEditorProps, "kind"> & { catalog: Catalog; kind: Kind; published: Definition | null };

function draftOf(kind: Kind, definition: Definition | null): Draft {
  return { text: definition?.source ?? `kind: ${kind.name}\n`, etag: definition?.etag ?? "", revision: definition?.revision };
}

export function DocumentForm({ catalog, kind, name, published, onSaved, onClose }: Props): ReactNode {
  const scope = `${useMe().workspace}/${kind.name}/${name ?? ""}`;
  const mayEdit = useMay("editor");
  const queries = useQueryClient();
  const [base, setBase] = useState(() => draftOf(kind, published));
  const [restored, setRestored] = useState(() => (mayEdit ? recallDraft(scope, kind, base.text) : undefined));
  const [draft, setDraft] = useState(restored ?? base);
  const [secret, setSecret] = useState("");
  const [tab, setTab] = useState<"Form" | "YAML">(syntaxError(draft.text) ? "YAML" : "Form");
  const [resets, setResets] = useState(0);
  const [held, setHeld] = useState<string>();
  const { text } = draft;

  const forget = (): void => {
    keep(scope, undefined);
    forgetTyping(scope);
  };
  const publish = useMutation({
    mutationFn: () => publishDocument(kind, name, draft, secret),
    gcTime: 0,
    onSuccess: (saved) => {
      forget();
      void queries.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== "catalog" });
      onSaved(saved.name!, saved);
    },
  });
  function change(next: string): void {
    setDraft({ ...draft, text: next });
    if (next === base.text) keep(scope, undefined);
    else keepDraft(scope, kind, { ...draft, text: next });
    setHeld(undefined);
    if (publish.isError) publish.reset();
  }
  /** Makes a published text the base, and goes on with it or with another that was made from it. */
  function startFrom(next: Draft, kept = next.text): void {
    forget();
    setBase(next);
    setDraft({ ...next, text: kept });
    if (kept !== next.text) keepDraft(scope, kind, { ...next, text: kept });
    if (clashLine(kept)) setTab("YAML");
    setRestored(undefined);
    setResets(resets + 1);
    publish.reset();
  }
  function submit(event: FormEvent): void {
    event.preventDefault();
    const unfinished = unfinishedField(scope, text);
    setHeld(unfinished?.join("."));
    if (unfinished) setTab("Form");
    else publish.mutate();
  }

  // A new document is not told what it lacks before anything has been typed.
  const found = useVerdict(text, mayEdit && (published !== null || text !== base.text || publish.isError)).problems;
  // A fault that has no field here, as in a document that this one names, stands above the fields.
  const problems = useMemo(() => place(found.map((problem) => ({ ...problem, path: problem.path ?? [] }))), [found]);
  const reason = publish.error instanceof ApiError ? publish.error.reason : "";
  const typedName = textOf(getAt(text, ["name"]));
  const conflict = reason === "ETAG_MISMATCH" && typedName === name;
  const listed = reason === "INVALID_FLOW" && problems.length > 0;
  const taken = reason === "ETAG_MISMATCH" && !conflict ? new Error(`The name “${typedName}” is taken. Choose another.`) : undefined;
  const broken = syntaxError(text);
  const secretInput = mayEdit && secretField(kind) && <SecretField value={secret} onChange={setSecret} isNew={!published} />;
  // The focus begins in the first field, and after a refusal goes to the first that is at fault.
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector("input")?.focus(), []);
  useEffect(() => {
    if (!listed) return;
    const problem = form.current?.querySelector(".form-problems");
    problem?.scrollIntoView({ block: "center" });
    problem?.parentElement?.querySelector<HTMLElement>("[aria-invalid=true]")?.focus();
  }, [listed]);
  if (conflict) {
    return <Overtaken kind={kind.name!} name={name} draft={draft} onResolve={(kept, theirs) => startFrom(draftOf(kind, theirs), kept)} />;
  }
  return (
    <form ref={form} className="form-document" onSubmit={submit}>
      <div role="tablist" aria-label="View">
        {(["Form", "YAML"] as const).map((view) => (
          <button key={view} type="button" role="tab" aria-selected={tab === view} onClick={() => setTab(view)}>
            {view}
          </button>
        ))}
      </div>
      {restored && (
        <div className="notice" role="status">
          <div>
            Your unsaved changes are back.
            {secretField(kind) && " What might be secret is never kept, so check the secret, the headers and the address."}
          </div>
          <button type="button" className="form-link" onClick={() => startFrom(base)}>
            Discard them
          </button>
        </div>
      )}
      <div key={resets} className="form-scroll" role="tabpanel" aria-label={tab}>
        {tab === "YAML" ? (
          <>
            <div className="form-yaml">
              <Suspense fallback={<Loading />}>
                <CodeEditor label="YAML" value={text} onChange={mayEdit ? change : undefined} problems={found} />
              </Suspense>
            </div>
            <Problems problems={found.map(({ line, message }) => ({ message: line ? `Line ${line}: ${message}` : message }))} />
            {secretInput}
          </>
        ) : broken ? (
          <p className="muted">Mend the YAML to use the form. {broken}</p>
        ) : (
          <FormRoot catalog={catalog} text={text} scope={scope} keys={keys} readOnly={!mayEdit}>
            <Fields
              fields={kind.fields ?? []}
              hidden={["kind"]}
              path={[]}
              locals={[]}
              value={getAt(text, [])}
              problems={problems}
              onChange={(value) => change(setAt(text, [], value))}
            >
              {secretInput}
            </Fields>
          </FormRoot>
        )}
      </div>
      {held && (
        <div className="notice bad" role="alert">
          <div>
            What you typed in <code>{held}</code> is not YAML yet. Mend it, and publish again.
          </div>
          <button type="button" className="form-link" onClick={() => (forgetTyping(scope), setHeld(undefined), setResets(resets + 1))}>
            Discard it
          </button>
        </div>
      )}
      <Failure error={listed ? new Error("Nothing was published. Mend the problems that are marked.") : (taken ?? publish.error)} />
      <footer className="row">
        <span className="grow muted small" role="status">
          {problems.length > 0 && <span className="badge bad">{problems.length === 1 ? "1 problem" : `${problems.length} problems`}</span>}{" "}
          {name && typedName && typedName !== name && `A new name makes a copy, and “${name}” stays.`}
        </span>
        <button type="button" onClick={() => (forget(), onClose())}>
          {mayEdit ? "Cancel" : "Done"}
        </button>
        {mayEdit && (
          <button className="primary" disabled={publish.isPending || Boolean(broken) || clashLine(text) > 0}>
            Publish
          </button>
        )}
      </footer>
    </form>
  );
}
