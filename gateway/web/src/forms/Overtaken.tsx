import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { type Definition, published } from "../api/definitions";
import { Conflict } from "../conflict/Conflict";
import { Loaded } from "../ui/States";
import type { Draft } from "./draft";

interface Props {
  kind: string;
  name: string;
  draft: Draft;
  /** Goes on with this text, now made from their revision, or from none if the document is gone. */
  onResolve: (text: string, theirs: Definition | null) => void;
}

/** Someone else has changed or deleted the document under edit. This loads what the author needs to choose. */
export function Overtaken({ kind, name, draft, onResolve }: Props): ReactNode {
  const query = useQuery({
    queryKey: ["conflict", kind, name],
    queryFn: () => Promise.all([published(kind, name), draft.revision ? published(kind, `${name}@${draft.revision}`) : null]),
    gcTime: 0,
    staleTime: "static",
  });
  return (
    <Loaded query={query}>
      {([theirs, base]) =>
        theirs ? (
          <Conflict mine={draft.text} base={base?.source} theirs={theirs} onResolve={(text) => onResolve(text, theirs)} final />
        ) : (
          <div className="notice warn" role="alert">
            <div>This was deleted while you were editing. Keep your text, and publishing makes it anew.</div>
            <button type="button" onClick={() => onResolve(draft.text, null)}>
              Keep mine
            </button>
          </div>
        )
      }
    </Loaded>
  );
}
