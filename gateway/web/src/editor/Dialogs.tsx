import type { ReactNode } from "react";
import type { Definition } from "../api/definitions";
import { Conflict } from "../conflict/Conflict";
import { clashLine } from "../conflict/merge";
import { setAt } from "../flow/document";
import { mainOf, partsOf, withSource } from "../flow/file";
import { HowToCall } from "../flows/HowToCall";
import { NameForm } from "../flows/NameForm";
import { Confirm } from "../ui/Confirm";
import { Dialog } from "../ui/Dialog";
import { Publish } from "./Publish";
import { Revisions } from "./Revisions";
import type { Work } from "./useWork";

export type Asking = "publish" | "conflict" | "rename" | "revisions" | "call" | "discard" | null;

interface Props {
  name: string;
  work: Work;
  asking: Asking;
  ask: (asking: Asking) => void;
  onClash: (line: number) => void;
}

/** The one dialog that is open over the editor. */
export function Dialogs({ name, work, asking, ask, onClash }: Props): ReactNode {
  const { text, newer } = work;
  const close = (): void => ask(null);

  function rebase(next: string, theirs: Definition): void {
    work.rebase(next, theirs);
    const line = clashLine(next);
    if (line) onClash(line);
    if (line || asking === "conflict" || next === theirs.source) close();
  }

  switch (asking) {
    case "publish": {
      const published = (definitions: Definition[]): void => {
        close();
        work.published(definitions);
      };
      return (
        <Publish
          name={name}
          text={text}
          bases={work.bases}
          onRebase={rebase}
          onRename={() => ask("rename")}
          onPublished={published}
          onClose={close}
        />
      );
    }
    case "conflict": {
      if (!newer) return null;
      const main = mainOf(partsOf(text));
      const resolve = (source: string): void => rebase(main ? withSource(text, main, source) : source, newer);
      return (
        <Dialog title="Two versions" wide onClose={close}>
          <Conflict
            mine={main?.source ?? text}
            base={work.base?.source}
            theirs={newer}
            onResolve={resolve}
            onRename={() => ask("rename")}
          />
        </Dialog>
      );
    }
    case "rename": {
      const rename = (to: string): void => {
        work.change(setAt(text, ["name"], to));
        ask("publish");
      };
      return (
        <Dialog title="Rename your flow" onClose={close}>
          <NameForm initial={`${name}-2`} action="Rename" onName={rename} />
        </Dialog>
      );
    }
    case "revisions": {
      const rolledBack = (restored: Definition): void => {
        close();
        if (!work.dirty) work.rebase(restored.source!, restored);
        work.say(`Rolled back. That text is now revision ${restored.revision}.`);
      };
      return <Revisions name={name} onRolledBack={rolledBack} onClose={close} />;
    }
    case "call":
      return <HowToCall name={name} onClose={close} />;
    case "discard":
      return (
        <Confirm title={`Discard ${name}?`} action="Discard" onConfirm={async () => work.discard()} onClose={close}>
          It is not published, so this draft is all there is of it.
        </Confirm>
      );
  }
}
