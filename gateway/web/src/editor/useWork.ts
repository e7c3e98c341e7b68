import { useState } from "react";
import { useLocation } from "wouter";
import type { Definition } from "../api/definitions";
import { queries, useMe } from "../api/queries";
import { useHistory } from "../flow/history";
import type { Draft } from "./drafts";
import { type Bases, basesOf, currentQuery, flowPath } from "./registry";
import { useDraft } from "./useDraft";

export type Work = ReturnType<typeof useWork>;

/** The text under edit, the revisions that it was made from, and its draft. */
export function useWork(name: string, current: Definition | null, opened: Draft | undefined) {
  const { workspace = "" } = useMe();
  const [, navigate] = useLocation();
  const history = useHistory(opened?.text ?? current?.source ?? "");
  const { text, change } = history;
  // A draft that was published meanwhile, from another tab, is no conflict.
  const [bases, setBases] = useState(() => ({ ...opened?.bases, ...(current && current.source === text ? basesOf(current) : {}) }));
  const [rebases, setRebases] = useState<{ after: string; from: Bases }[]>([]);
  const [said, say] = useState("");
  const base = bases[`flow/${name}`];
  const dirty = text !== base?.source;
  const draft = useDraft({ workspace, name, text, bases, dirty, opened });

  function rebase(next: string, ...definitions: Definition[]): void {
    if (next !== text) setRebases([...rebases, { after: next, from: bases }]);
    setBases({ ...bases, ...basesOf(...definitions) });
    change(next);
    const own = definitions.find((one) => one.kind === "flow" && one.name === name);
    if (own) queries.setQueryData(currentQuery(name).queryKey, own);
  }

  // Undoing a merge takes the other's changes out of the text, so it must bring the conflict back as well.
  function undo(): void {
    const undone = rebases.findLast(({ after }) => after === text);
    if (undone) setBases(undone.from);
    history.undo();
  }

  function published(definitions: Definition[]): void {
    const flow = definitions.find(({ kind }) => kind === "flow")!;
    void queries.invalidateQueries({ refetchType: "none" });
    if (flow.name !== name) {
      draft.drop();
      return navigate(flowPath(flow.name!), { replace: !base });
    }
    rebase(flow.source!, ...definitions);
    setRebases([]);
    const others = definitions.filter((one) => one !== flow).map((one) => `${one.kind?.replace("_", " ")} ${one.name}`);
    const outcome = flow.unchanged
      ? `Nothing changed in ${name}: it stays at revision ${flow.revision}.`
      : `Published revision ${flow.revision}.`;
    say(others.length ? `${outcome} Stored on their own: ${others.join(", ")}.` : outcome);
  }

  function discard(): void {
    if (current) {
      rebase(current.source!, current);
      return say("Your changes are discarded. Undo brings them back.");
    }
    draft.drop();
    navigate("/flows");
  }

  /** A revision that someone published after this text was begun. */
  const newer = current && current.revision! > (base?.revision ?? 0) ? current : undefined;
  return { ...history, undo, bases, base, dirty, draft, newer, said, say, rebase, published, discard };
}
