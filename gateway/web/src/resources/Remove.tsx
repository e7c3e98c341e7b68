import { useMutation } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Dialog } from "../ui/Dialog";
import { Failure } from "../ui/States";
import "./resources.css";

interface Props {
  verb?: string;
  /** Such as "the key ci". */
  what: string;
  remove: () => Promise<unknown>;
  onDone: () => unknown;
  /** What follows from it. */
  children: ReactNode;
}

/** A button that removes something for good, after asking. */
export function Remove({ verb = "Delete", what, remove, onDone, children }: Props): ReactNode {
  const [asking, setAsking] = useState(false);
  const removal = useMutation({ mutationFn: remove, networkMode: "always", onSuccess: () => (close(), onDone()) });
  function close(): void {
    setAsking(false);
  }
  return (
    <>
      <button className="icon" aria-label={`${verb} ${what}`} title={verb} onClick={() => (removal.reset(), setAsking(true))}>
        <Trash2 size={16} />
      </button>
      {asking && (
        <div className="resource-question">
          <Dialog title={`${verb} ${what}?`} onClose={close}>
            {children}
            <Failure error={removal.error} />
            <div className="row end">
              <button onClick={close}>Cancel</button>
              <button className="danger" disabled={removal.isPending} onClick={() => removal.mutate()}>
                {verb}
              </button>
            </div>
          </Dialog>
        </div>
      )}
    </>
  );
}
