import { useEffect, useState } from "react";
import { chooseDraft, type Draft, dropDraft, listDrafts, moveDraft, newKey, saveDraft } from "./drafts";
import type { Bases } from "./registry";

interface Work {
  workspace: string;
  name: string;
  text: string;
  bases: Bases;
  /** Whether there is anything to keep. */
  dirty: boolean;
  /** The draft that the editor started from. */
  opened: Draft | undefined;
}

/** Keeps unpublished work in the browser. `others` are the flow's drafts from other tabs, open or closed. */
export function useDraft({ workspace, name, text, bases, dirty, opened }: Work) {
  const [key] = useState(() => newKey(workspace, name));
  const [stored, setStored] = useState(true);
  const [others, setOthers] = useState<Draft[]>([]);

  // If the tab that wrote the opened draft is still there, it sees the draft go and writes it again.
  useEffect(() => {
    if (opened) moveDraft(opened, key);
    chooseDraft(key);
  }, [opened, key]);

  useEffect(() => {
    const keep = (): void => {
      if (!dirty) dropDraft(key);
      setStored(!dirty || saveDraft({ key, name, text, bases }));
    };
    const restore = (event: StorageEvent): void => {
      if (dirty && event.newValue === null && (event.key === key || event.key === null)) keep();
    };
    keep();
    addEventListener("storage", restore);
    return () => removeEventListener("storage", restore);
  }, [key, name, text, bases, dirty]);

  useEffect(() => {
    const look = (): void => setOthers(listDrafts(workspace).filter((draft) => draft.name === name && draft.key !== key));
    look();
    addEventListener("storage", look);
    return () => removeEventListener("storage", look);
  }, [workspace, name, key]);

  return {
    stored,
    others: others.filter((draft) => draft.text !== text && draft.text !== bases[`flow/${name}`]?.source),
    /** Forgets this editor's draft, before it closes. */
    drop: (): void => dropDraft(key),
    dropOther: (draft: Draft): void => {
      dropDraft(draft.key);
      setOthers(others.filter((other) => other !== draft));
    },
  };
}
