import type { ReactNode } from "react";
import type { Catalog } from "../flow/graph";
import { Dialog } from "../ui/Dialog";
import { Connections } from "./Connections";
import { Palette } from "./Palette";
import { Shortcuts } from "./Shortcuts";
import type { Controls, Popup } from "./useKeys";

/** These have a meaning only in a flow's graph. */
export function canBeTool(kind: string): boolean {
  return !["start", "output", "loop"].includes(kind);
}

function toolKinds({ kinds = [] }: Catalog): NonNullable<Catalog["kinds"]> {
  const registered = { name: "use", category: "Tools", description: "Use a registered tool, or one from this file, by its name." };
  return [registered, ...kinds.filter(({ name = "" }) => canBeTool(name))];
}

type Props = { popup: Popup | undefined; controls: Controls; notice: string; onClose: () => void };

export function Popups({ popup, controls: { context, commands, camera }, notice, onClose }: Props): ReactNode {
  const { flow, catalog } = context.scene;
  if (popup === "shortcuts") return <Shortcuts editable={context.onChange !== undefined} onClose={onClose} />;
  if (popup === "connections") {
    const node = commands.onlyNode;
    const edits = { onConnect: commands.connect.bind(commands), onDisconnect: commands.disconnect.bind(commands) };
    return node && <Connections {...{ flow, node, notice, onClose }} {...edits} />;
  }
  if (!popup) return null;
  return (
    <Dialog title={popup === "palette" ? "Add a node" : `Add a tool to ${popup.toolOf}`} onClose={onClose}>
      <Palette
        kinds={popup === "palette" ? (catalog.kinds ?? []) : toolKinds(catalog)}
        first={popup === "palette" ? undefined : "Tools"}
        onPick={(kind) => {
          if (popup === "palette") commands.add(kind, camera.centre());
          else commands.addToSlot(popup.toolOf, "tools", kind);
          onClose();
        }}
      />
    </Dialog>
  );
}
