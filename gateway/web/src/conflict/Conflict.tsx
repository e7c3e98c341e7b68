import { GitMerge } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import type { Definition } from "../api/definitions";
import { Diff } from "../ui/Diff";
import { Time } from "../ui/Time";
import { merge } from "./merge";

interface Props {
  mine: string;
  /** The text that both started from, if there is one. */
  base: string | undefined;
  theirs: Definition;
  /** Goes on with this text, now made from their revision. */
  onResolve: (source: string) => void;
  onRename?: () => void;
  /** The editor has no history that would bring the author's text back. */
  final?: boolean;
}

/** Shows what someone else published meanwhile, and the ways on. */
export function Conflict({ mine, base, theirs, onResolve, onRename, final }: Props): ReactNode {
  const { kind = "", name, revision, author, source = "" } = theirs;
  const merged = useMemo(() => (base === undefined ? undefined : merge(base, mine, source)), [base, mine, source]);
  return (
    <section className="stack" aria-label={`Conflict in ${name}`}>
      <div className="notice warn" role="alert">
        <GitMerge size={16} aria-hidden />
        <div>
          <p>
            <strong>
              {merged ? `${name} has changed since you began.` : `The ${kind.replace("_", " ")} ${name} exists already, with another text.`}
            </strong>{" "}
            {author || "Someone"} published revision {revision} <Time at={theirs.create_time} />.
          </p>
          {merged && (
            <p>
              {merged.clashes
                ? "You both changed the same lines. A merge keeps both versions of them, marked in the YAML, for you to choose."
                : "You changed different lines, so a merge keeps the work of both."}
            </p>
          )}
        </div>
      </div>
      {base === undefined ? (
        <Diff before={source} after={mine} label="From their text to yours" />
      ) : (
        <div className="diff-pair">
          <Diff before={base} after={source} label="Their changes" />
          <Diff before={base} after={mine} label="Your changes" />
        </div>
      )}
      <p className="muted small">
        None of these publishes anything yet. Their text stays as revision {revision}
        {final ? ". Taking theirs discards yours." : ", and Undo brings yours back."}
      </p>
      <div className="row end">
        <button type="button" onClick={() => onResolve(source)}>
          Take theirs
        </button>
        <button type="button" onClick={() => onResolve(mine)}>
          Keep mine
        </button>
        {onRename && (
          <button type="button" className={merged ? undefined : "primary"} onClick={onRename}>
            Rename mine
          </button>
        )}
        {merged && (
          <button type="button" className="primary" onClick={() => onResolve(merged.text)}>
            Merge both
          </button>
        )}
      </div>
    </section>
  );
}
