import { CopyPlus, Keyboard, type LucideIcon, Maximize, Network, Plus, Spline, Trash2, ZoomIn, ZoomOut } from "lucide-react";
import type { ReactNode } from "react";
import type { Controls } from "./useKeys";

function Tool({
  icon: Icon,
  label,
  onClick,
  wide,
}: {
  icon: LucideIcon;
  label: string;
  onClick: () => unknown;
  wide?: boolean;
}): ReactNode {
  return (
    <button className={wide ? "icon wide-only" : "icon"} aria-label={label} title={label} onClick={onClick}>
      <Icon size={16} />
    </button>
  );
}

export function Toolbar({ context, commands, camera, show }: Controls): ReactNode {
  const editable = context.onChange !== undefined;
  return (
    <>
      {editable && (
        <button className="canvas-add" onClick={() => show("palette")}>
          <Plus size={16} aria-hidden /> Add node
        </button>
      )}
      {editable && context.selection.picked.size > 0 && (
        <div className="canvas-tools canvas-top" role="group" aria-label="Selection">
          {commands.onlyNode && <Tool icon={Spline} label="Connect to…" onClick={() => show("connections")} />}
          {commands.nodes.length > 0 && <Tool icon={CopyPlus} label="Duplicate" onClick={() => commands.duplicate()} />}
          <Tool icon={Trash2} label="Delete the selection" onClick={() => commands.remove()} />
        </div>
      )}
      <div className="canvas-tools canvas-bottom" role="group" aria-label="View">
        <Tool icon={ZoomOut} label="Zoom out" onClick={() => camera.zoom(0.8)} />
        <Tool icon={ZoomIn} label="Zoom in" onClick={() => camera.zoom(1.25)} />
        <Tool icon={Maximize} label="Fit to view" onClick={camera.fit} />
        {editable && <Tool icon={Network} label="Lay out" onClick={() => [commands.layOut(), camera.follow()]} />}
        <Tool icon={Keyboard} label="Keyboard shortcuts" wide onClick={() => show("shortcuts")} />
      </div>
    </>
  );
}
