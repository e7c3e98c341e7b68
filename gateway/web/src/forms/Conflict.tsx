import { useQuery } from "@tanstack/react-query";
import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "../api/client";
import { Failure } from "../ui/States";
import { type Definition, loadDefinition } from "./publish";

interface Props {
  kind: string;
  name: string;
  /** Publishes over the revision with this etag. */
  onOverwrite: (etag: string) => void;
  onAdopt: (theirs: Definition) => void;
}

/** Someone else has changed or deleted the document. This shows their version and lets the author choose. */
export function Conflict({ kind, name, onOverwrite, onAdopt }: Props): ReactNode {
  const query = useQuery({ queryKey: ["conflict", kind, name], queryFn: () => loadDefinition(kind, name), gcTime: 0, staleTime: "static" });
  const { data: theirs, error } = query;
  const deleted = error instanceof ApiError && error.status === 404;
  if (!theirs && !deleted) return <Failure error={error} retry={query.refetch} />;
  return (
    <div className="notice warn" role="alert">
      <TriangleAlert size={16} aria-hidden />
      <div className="stack">
        <p>
          {theirs ? `${theirs.author || "Someone"} published revision ${theirs.revision}` : "This was deleted"} while you were editing. Your
          changes are not published.
        </p>
        {theirs && (
          <pre className="form-theirs" tabIndex={0} aria-label="Their version">
            {theirs.source}
          </pre>
        )}
        <div className="row">
          <button type="button" onClick={() => onOverwrite(theirs?.etag ?? "")}>
            {theirs ? "Replace it with mine" : "Publish it anew"}
          </button>
          {theirs && (
            <button type="button" onClick={() => onAdopt(theirs)}>
              Discard mine and edit theirs
            </button>
          )}
        </div>
      </div>
    </div>
  );
}
