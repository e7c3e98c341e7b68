import { X } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Dialog } from "../ui/Dialog";
import { Diff } from "../ui/Diff";
import { Time } from "../ui/Time";
import { chooseDraft } from "./drafts";
import type { Work } from "./useWork";

interface Props {
  work: Work;
  deleted: boolean;
  onReview: () => void;
  onExport: () => void;
  onReopen: () => void;
}

function Notice({ children, action, onClick }: { children: ReactNode; action?: string; onClick?: () => void }): ReactNode {
  return (
    <div className="notice warn" role="alert">
      <div>{children}</div>
      {action && <button onClick={onClick}>{action}</button>}
    </div>
  );
}

/** What the author must know about the work: that it is not kept, or that others have changed the flow. */
export function Notices({ work, deleted, onReview, onExport, onReopen }: Props): ReactNode {
  const { newer, dirty, draft, said, say } = work;
  const [comparing, setComparing] = useState<string>();
  const other = draft.others.find(({ key }) => key === comparing);
  useEffect(() => {
    const timer = setTimeout(() => say(""), 12_000);
    return () => clearTimeout(timer);
  }, [said, say]);
  return (
    <div className="editor-notices">
      {!draft.stored && (
        <Notice action="Export a copy" onClick={onExport}>
          This browser’s storage is full, so your changes will not survive a reload. Publish or export them, or discard other drafts.
        </Notice>
      )}
      {deleted && <Notice>This flow has been deleted. Publishing makes it anew from this text.</Notice>}
      {newer && (
        <Notice action={dirty ? "Compare" : "Load it"} onClick={dirty ? onReview : () => work.rebase(newer.source!, newer)}>
          {newer.author || "Someone"} published revision {newer.revision} <Time at={newer.create_time} />
          {dirty && ", which your changes do not include"}.
        </Notice>
      )}
      {draft.others[0] && (
        <Notice action="See that draft" onClick={() => setComparing(draft.others[0]?.key)}>
          Another tab, open or closed, has a draft of this flow that differs from this text.
        </Notice>
      )}
      {other && (
        <Dialog title="A draft from another tab" wide onClose={() => setComparing(undefined)}>
          <p>
            It was last saved <Time at={other.time} />. If you open it, your changes here stay as a draft too.
          </p>
          <Diff before={work.text} after={other.text} label="From this text to that draft" />
          <div className="row end">
            <button className="danger" onClick={() => draft.dropOther(other)}>
              Discard that draft
            </button>
            <button
              className="primary"
              onClick={() => {
                chooseDraft(other.key);
                onReopen();
              }}
            >
              Open that draft
            </button>
          </div>
        </Dialog>
      )}
      <div role="status">
        {said && (
          <div className="editor-toast">
            {said}
            <button className="icon" aria-label="Dismiss" onClick={() => say("")}>
              <X size={14} />
            </button>
          </div>
        )}
      </div>
    </div>
  );
}
