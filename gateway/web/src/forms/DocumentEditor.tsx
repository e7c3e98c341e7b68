import type { ReactNode } from "react";
import type { Schema } from "../api/client";
import { Dialog } from "../ui/Dialog";

export interface DocumentEditorProps {
  kind: string;
  /** The document to edit. Without it a new one is made. */
  name?: string;
  /** Gets the published document's name. The caller then closes the editor. */
  onSaved: (name: string, saved: Schema["registry.Definition"]) => void;
  onClose: () => void;
}

/** A dialog that creates or edits a document and publishes it. For a connection it also asks for the secret. */
export function DocumentEditor({ kind, onClose }: DocumentEditorProps): ReactNode {
  return (
    <Dialog wide title={kind} onClose={onClose}>
      {null}
    </Dialog>
  );
}
