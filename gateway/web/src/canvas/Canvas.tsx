import "@xyflow/react/dist/base.css";
import "./canvas.css";
import "./nodes.css";
import { ReactFlowProvider, useReactFlow } from "@xyflow/react";
import { FileWarning, Workflow, X } from "lucide-react";
import { type DragEvent, type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { useCatalog } from "../api/queries";
import type { Path } from "../flow/document";
import { type Catalog, type NodeStates, type Problem, readFlow } from "../flow/graph";
import { Empty, Loaded } from "../ui/States";
import { Commands } from "./commands";
import { Graph } from "./Graph";
import { boxesOf } from "./layout";
import { kindType, Palette } from "./Palette";
import { canBeTool, Popups } from "./Popups";
import { Toolbar } from "./Toolbar";
import { useCamera } from "./useCamera";
import { type Popup, useKeys } from "./useKeys";
import { useSelection } from "./useSelection";

export type CanvasProps = {
  text: string;
  /** Without it the canvas is read-only. */
  onChange?: (text: string, mergeKey?: string) => void;
  selected: Path | null;
  onSelect: (path: Path | null) => void;
  problems?: Problem[];
  states?: NodeStates;
};

const noProblems: Problem[] = [];
const noStates: NodeStates = {};

function Board({
  text,
  onChange,
  selected,
  onSelect,
  problems = noProblems,
  states = noStates,
  catalog,
}: CanvasProps & { catalog: Catalog }): ReactNode {
  const scene = useMemo(() => {
    const flow = readFlow(text, catalog);
    return { flow, boxes: boxesOf(flow), catalog };
  }, [text, catalog]);
  const { flow } = scene;
  const surface = useRef<HTMLDivElement>(null);
  const [notice, tell] = useState("");
  const [popup, show] = useState<Popup>();
  const selection = useSelection(scene, selected);
  const latest = [...selection.picked].at(-1);
  const focus = selection.targets.find(({ id }) => id === latest);
  const camera = useCamera(surface, scene.boxes, focus);
  const context = { text, scene, selection, onChange: flow.error ? undefined : onChange, onSelect, tell };
  const commands = new Commands(context);
  const controls = { context, commands, camera, show };
  const onKeyDown = useKeys(surface, controls);
  const { screenToFlowPosition } = useReactFlow();

  // A dialog that is taken away does not hand the focus back.
  useEffect(() => {
    const element = surface.current;
    return popup && (() => element?.focus());
  }, [popup]);

  function onDrop(event: DragEvent): void {
    const kind = event.dataTransfer.getData(kindType);
    if (!context.onChange || !catalog.kinds?.some(({ name }) => name === kind)) return;
    event.preventDefault();
    const id = (event.target as Element).closest<HTMLElement>(".react-flow__node-card")?.dataset.id;
    const agent = flow.nodes.find((node) => node.id === id && node.kind === "agent");
    camera.hold();
    if (agent && canBeTool(kind)) commands.addToSlot(agent.id, "tools", kind);
    else commands.drop(kind, screenToFlowPosition({ x: event.clientX, y: event.clientY }));
    surface.current?.focus();
  }

  return (
    <div className="canvas">
      {context.onChange && (
        <aside aria-label="Palette">
          <Palette kinds={catalog.kinds ?? []} onPick={(kind) => [commands.add(kind, camera.centre()), surface.current?.focus()]} />
        </aside>
      )}
      <div className="canvas-stage">
        <div
          ref={surface}
          className="canvas-surface"
          role="group"
          aria-label="Canvas"
          aria-description="Arrow keys go from node to node. The question mark lists all keys."
          tabIndex={0}
          onKeyDown={onKeyDown}
          onPointerDownCapture={() => surface.current?.focus({ preventScroll: true })}
          onDragOver={(event) => event.dataTransfer.types.includes(kindType) && event.preventDefault()}
          onDrop={onDrop}
        >
          <Graph controls={controls} problems={problems} states={states} />
        </div>
        {flow.nodes.length === 0 && (
          <Empty icon={flow.error ? FileWarning : Workflow} title={flow.error ? "The YAML cannot be read" : "No nodes yet"}>
            <p>
              {flow.error
                ? `${flow.error}. Mend it in the YAML, or undo; nothing is lost.`
                : onChange && "Add a start, then the steps and an output."}
            </p>
          </Empty>
        )}
        {!flow.error && <Toolbar {...controls} />}
        {notice && !popup && (
          <div className="notice warn canvas-notice" role="alert">
            <div>{notice}</div>
            <button className="icon" aria-label="Dismiss" onClick={() => tell("")}>
              <X size={14} />
            </button>
          </div>
        )}
        <span className="canvas-spoken" aria-live="polite">
          {focus && `Selected: ${focus.id.replaceAll("~", " ")}`}
        </span>
      </div>
      <Popups popup={popup} controls={controls} notice={notice} onClose={() => show(undefined)} />
    </div>
  );
}

/** A flow as a graph. It fills its parent, which needs a height. Undo and redo, with their keys, belong to whoever holds the history. */
export function Canvas(props: CanvasProps): ReactNode {
  return (
    <Loaded query={useCatalog()}>
      {(catalog) => (
        <ReactFlowProvider>
          <Board {...props} catalog={catalog} />
        </ReactFlowProvider>
      )}
    </Loaded>
  );
}
