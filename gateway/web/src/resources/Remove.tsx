import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Confirm } from "../ui/Confirm";
import "./resources.css";

interface Props {
  verb?: string;
  /** Such as "the key ci". */
  what: string;
  remove: () => Promise<unknown>;
  onDone?: () => unknown;
  /** What follows from it. */
  children: ReactNode;
}

/** A button that removes something for good, after asking. */
export function Remove({ verb = "Delete", what, remove, onDone, children }: Props): ReactNode {
  const [asking, setAsking] = useState(false);
  async function confirm(): Promise<void> {
    await remove();
    await onDone?.();
    setAsking(false);
  }
  return (
    <>
      <button className="icon" aria-label={`${verb} ${what}`} title={verb} onClick={() => setAsking(true)}>
        <Trash2 size={16} />
      </button>
      {asking && (
        <div className="resource-question">
          <Confirm title={`${verb} ${what}?`} action={verb} onConfirm={confirm} onClose={() => setAsking(false)}>
            {children}
          </Confirm>
        </div>
      )}
    </>
  );
}
