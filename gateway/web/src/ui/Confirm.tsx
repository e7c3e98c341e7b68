import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Dialog } from "./Dialog";
import { Failure } from "./States";

interface Props {
  title: string;
  action: string;
  /** A failure is shown in the dialog. */
  onConfirm: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** Asks before something that cannot be undone. */
export function Confirm({ title, action, onConfirm, onClose, children }: Props): ReactNode {
  const confirm = useMutation({ mutationFn: onConfirm });
  return (
    <Dialog title={title} onClose={onClose}>
      <p>{children}</p>
      <Failure error={confirm.error} />
      <div className="row end">
        <button onClick={onClose}>Cancel</button>
        <button className="danger" disabled={confirm.isPending} onClick={() => confirm.mutate()}>
          {action}
        </button>
      </div>
    </Dialog>
  );
}
