import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { type Definition, loadDefinition } from "../api/definitions";
import { useCatalog } from "../api/queries";
import { Dialog } from "../ui/Dialog";
import { Loaded } from "../ui/States";
import { named } from "./catalog";
import { DocumentForm } from "./DocumentForm";
import { labelOf } from "./labels";

export interface DocumentEditorProps {
  kind: string;
  /** The document to edit. Without it a new one is made. */
  name?: string;
  /** Gets the published document's name. The caller then closes the editor. */
  onSaved: (name: string, saved: Definition) => void;
  onClose: () => void;
}

/** A dialog that creates or edits a document and publishes it. For a connection it also asks for the secret. */
export function DocumentEditor(props: DocumentEditorProps): ReactNode {
  const { kind, name, onClose } = props;
  const catalog = useCatalog();
  // An edit starts from what is published now, and nothing reloads under it.
  const published = useQuery({
    queryKey: ["document under edit", kind, name],
    queryFn: () => (name === undefined ? null : loadDefinition(kind, name)),
    gcTime: 0,
    staleTime: "static",
  });
  return (
    <Dialog wide title={name ?? `New ${labelOf(kind).toLowerCase()}`} onClose={onClose}>
      <Loaded query={catalog}>
        {(loaded) => (
          <Loaded query={published}>
            {(definition) => (
              <DocumentForm {...props} catalog={loaded} kind={named(loaded.documents, kind) ?? { name: kind }} published={definition} />
            )}
          </Loaded>
        )}
      </Loaded>
    </Dialog>
  );
}
