import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api, data } from "../api/client";
import { type Definition, overtaken } from "../api/definitions";
import { Conflict } from "../conflict/Conflict";
import { mainOf, secretVariable, withSource } from "../flow/file";
import { Dialog } from "../ui/Dialog";
import { Diff } from "../ui/Diff";
import { Failure, Loaded } from "../ui/States";
import { etagsOf, plan, type Step } from "./plan";
import type { Bases } from "./registry";

interface Props {
  /** The flow that was opened. */
  name: string;
  text: string;
  bases: Bases;
  onRebase: (text: string, theirs: Definition) => void;
  onRename: () => void;
  onPublished: (definitions: Definition[]) => void;
  onClose: () => void;
}

function Effect({ step: { part, current, base, effect }, open }: { step: Step; open: boolean }): ReactNode {
  const said =
    effect === "changed" ? `replaces revision ${current?.revision}` : effect === "new" && base ? "deleted meanwhile; made anew" : effect;
  return (
    <details className="editor-effect" open={open}>
      <summary>
        <span className="muted">{part.kind.replace("_", " ")}</span> <strong>{part.name}</strong>{" "}
        <span className={`badge ${effect === "unchanged" ? "" : current ? "accent" : "good"}`}>{said}</span>
      </summary>
      <Diff before={current?.source ?? ""} after={part.source} label={`Changes to ${part.name}`} />
    </details>
  );
}

/** Says what publishing will do to each document of the file, has conflicts settled, and publishes. */
export function Publish({ name, text, bases, onRebase, onRename, onPublished, onClose }: Props): ReactNode {
  const [secrets, setSecrets] = useState<Record<string, string>>({});
  const query = useQuery({ queryKey: ["plan", text, bases], queryFn: () => plan(text, bases), gcTime: 0, refetchOnWindowFocus: false });
  const publish = useMutation({
    mutationFn: (steps: Step[]) => {
      const given = Object.fromEntries(Object.entries(secrets).filter(([, secret]) => secret));
      const body = { sources: [{ filename: `${name}.yaml`, text }], etags: etagsOf(steps), secrets: given };
      return data(api.POST("/v1/definitions:publish", { body }));
    },
    onSuccess: ({ definitions = [] }) => onPublished(definitions),
    onError: (error) => overtaken(error) && query.refetch(),
  });

  function body(steps: Step[]): ReactNode {
    const main = mainOf(steps.map(({ part }) => part));
    if (!main) return <Failure error={new Error("This file holds no flow. Add a document with a name and nodes, or undo.")} />;
    const conflict = steps.find(({ effect }) => effect === "conflict");
    if (conflict) {
      const { part, base, current } = conflict;
      const resolve = (source: string): void => {
        publish.reset();
        onRebase(withSource(text, part, source), current!);
      };
      return (
        <Conflict
          mine={part.source}
          base={base?.source}
          theirs={current!}
          onResolve={resolve}
          onRename={part === main ? onRename : undefined}
        />
      );
    }
    const variables = new Map(steps.map(({ part, current }) => [secretVariable(part), { isNew: !current }]));
    variables.delete("");
    return (
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          publish.mutate(steps);
        }}
      >
        {main.name !== name && bases[`flow/${name}`] && (
          <p className="notice">
            The name has changed, so this publishes {main.name}. {name} stays as it is, with its callers and triggers.
          </p>
        )}
        {steps.length > 1 && (
          <p>
            This file holds {steps.length} documents, and all are published. Each is then stored on its own: this editor keeps {main.name},
            which finds the others by name.
          </p>
        )}
        {steps.map((step) => (
          <Effect key={step.part.id} step={step} open={step.effect === "changed"} />
        ))}
        {[...variables].map(([variable, { isNew }]) => (
          <label key={variable} className="field">
            <span>Secret {variable}</span>
            <input
              type="password"
              required={isNew}
              autoComplete="new-password"
              value={secrets[variable] ?? ""}
              onChange={(e) => setSecrets({ ...secrets, [variable]: e.target.value })}
            />
            <small>Stored encrypted, and never shown again. {!isNew && "Leave it empty to keep the one that the connection has."}</small>
          </label>
        ))}
        <Failure
          error={overtaken(publish.error) ? new Error("Someone changed this just now. Look it over, and publish again.") : publish.error}
        />
        <div className="row end">
          <span className="muted small grow">New runs use it at once, unless they name a revision or an alias.</span>
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button className="primary" disabled={publish.isPending}>
            Publish
          </button>
        </div>
      </form>
    );
  }

  return (
    <Dialog title="Publish" wide onClose={onClose}>
      <Loaded query={query}>{body}</Loaded>
    </Dialog>
  );
}
