import { Fragment, type ReactNode } from "react";
import { Dialog } from "../ui/Dialog";

const mod = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

const looking: [string, ...string[]][] = [
  ["Go to the next node", "←", "↑", "↓", "→"],
  ["Open it", "Enter"],
  ["Add the next to the selection", "Shift+Arrow"],
  ["Select several", "Shift+Drag", `${mod}+Click`],
  ["Select all, or nothing", `${mod}+A`, "Esc"],
  ["Zoom in, out, or to fit", "+", "-", "F"],
  ["Copy as YAML", `${mod}+C`],
];

const editing: [string, ...string[]][] = [
  ["Cut, paste, duplicate", `${mod}+X`, `${mod}+V`, `${mod}+D`],
  ["Add a node", "/"],
  ["Connect, or change edges", "C"],
  ["Reach an agent's ports", "Tab"],
  ["Move", "Alt+Arrow"],
  ["Delete", "Delete"],
  ["Lay out", "L"],
  ["Undo, redo", `${mod}+Z`, `${mod}+Shift+Z`],
];

export function Shortcuts({ editable, onClose }: { editable: boolean; onClose: () => void }): ReactNode {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl className="canvas-shortcuts">
        {[...looking, ...(editable ? editing : [])].map(([what, ...keys]) => (
          <Fragment key={what}>
            <dt>{what}</dt>
            <dd>
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dd>
          </Fragment>
        ))}
      </dl>
    </Dialog>
  );
}
