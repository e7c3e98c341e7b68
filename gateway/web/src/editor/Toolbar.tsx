import { ArrowLeft, Download, Eraser, History, type LucideIcon, Play, Redo2, Settings2, Terminal, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";

export type View = "Canvas" | "Split" | "YAML";

/** An action that is undefined cannot be taken now. */
type Actions = Record<
  "undo" | "redo" | "discard" | "settings" | "revisions" | "call" | "save" | "test" | "publish",
  (() => void) | undefined
>;

interface Props {
  name: string;
  revision: number | undefined;
  dirty: boolean;
  mayEdit: boolean;
  view: View;
  onView: (view: View) => void;
  actions: Actions;
}

function Tool({ icon: Icon, label, action }: { icon: LucideIcon; label: string; action: (() => void) | undefined }): ReactNode {
  return (
    <button className="icon" aria-label={label} title={label} disabled={!action} onClick={action}>
      <Icon size={16} />
    </button>
  );
}

export function Toolbar({ name, revision, dirty, mayEdit, view, onView, actions }: Props): ReactNode {
  return (
    <header className="editor-toolbar">
      <div className="editor-title">
        <Link to="/flows" aria-label="All flows" title="All flows">
          <ArrowLeft size={16} />
        </Link>
        <h1 title={name}>{name}</h1>
        {revision ? <span className="badge">Revision {revision}</span> : <span className="badge warn">Not published</span>}
        {!!revision && dirty && <span className="badge warn">Unpublished changes</span>}
        {!mayEdit && <span className="badge">Read only</span>}
      </div>
      <div className="editor-views" role="group" aria-label="View">
        {(["Canvas", "Split", "YAML"] as const).map((one) => (
          <button key={one} className={one === "Split" ? "wide-only" : undefined} aria-pressed={one === view} onClick={() => onView(one)}>
            {one}
          </button>
        ))}
      </div>
      <div className="editor-tools">
        {mayEdit && (
          <>
            <Tool icon={Undo2} label="Undo" action={actions.undo} />
            <Tool icon={Redo2} label="Redo" action={actions.redo} />
            <Tool icon={Eraser} label="Discard changes" action={actions.discard} />
          </>
        )}
        <Tool icon={Settings2} label="Flow settings" action={actions.settings} />
        <Tool icon={History} label="Revisions" action={actions.revisions} />
        <Tool icon={Terminal} label="How to call" action={actions.call} />
        <Tool icon={Download} label="Export" action={actions.save} />
      </div>
      {mayEdit && (
        <div className="row">
          <button onClick={actions.test}>
            <Play size={14} aria-hidden /> Test
          </button>
          <button
            className="primary"
            disabled={!actions.publish}
            title={actions.publish ? undefined : "Mend the problems first"}
            onClick={actions.publish}
          >
            Publish
          </button>
        </div>
      )}
    </header>
  );
}
