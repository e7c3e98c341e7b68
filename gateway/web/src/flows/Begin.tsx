import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { useMe } from "../api/queries";
import { chooseDraft, newKey, saveDraft } from "../editor/drafts";
import { type Bases, basesOf, flowPath } from "../editor/registry";
import { getAt, setAt } from "../flow/document";
import { NameForm } from "./NameForm";

interface Props {
  text: string;
  name: string;
  action: string;
  /** The text may be a later version of a published flow. */
  mayReplace?: boolean;
}

/** Asks for a name, and opens the text under it as a draft. */
export function Begin({ text, name: initial, action, mayReplace }: Props): ReactNode {
  const { workspace = "" } = useMe();
  const [, navigate] = useLocation();
  function open(name: string, bases: Bases = {}): void {
    const key = newKey(workspace, name);
    saveDraft({ key, name, bases, text: getAt(text, ["name"]) === name ? text : setAt(text, ["name"], name) });
    chooseDraft(key);
    navigate(flowPath(name));
  }
  return (
    <NameForm
      initial={initial}
      action={action}
      onName={open}
      onExisting={mayReplace ? (flow) => open(flow.name!, basesOf(flow)) : undefined}
    />
  );
}
