import {
  Background,
  type Connection,
  ConnectionLineType,
  type EdgeChangeset,
  type FinalConnectionState,
  type NodeChangeset,
  ReactFlow,
} from "@xyflow/react";
import { type MouseEvent, type ReactNode, useCallback, useLayoutEffect, useMemo, useRef, useState } from "react";
import type { NodeStates, Point, Problem, Slot } from "../flow/graph";
import type { Link } from "../flow/wiring";
import { type CanvasEdge, type CanvasNode, edgesOf, nodesOf } from "./elements";
import { AddToSlot, NodeCard, NodeChip } from "./NodeCard";
import { leastZoom } from "./useCamera";
import type { Controls } from "./useKeys";
import { Wire } from "./Wire";

const nodeTypes = { card: NodeCard, chip: NodeChip };
const edgeTypes = { wire: Wire };
const multiSelectionKeys = ["Control", "Meta"];
const still = new Map<string, Point>();

/** A function that stays the same from render to render, so that it redraws no node. */
function useStable<A extends unknown[]>(handler: (...args: A) => void): (...args: A) => void {
  const latest = useRef(handler);
  useLayoutEffect(() => void (latest.current = handler));
  return useCallback((...args) => latest.current(...args), []);
}

/** Marks what is picked, and keeps the objects that did not change, which React Flow then does not redraw. */
function useElements<T extends { id: string }>(elements: T[], picked: Set<string>): T[] {
  const [known] = useState(() => new Map<string, [string, T]>());
  const printed = useMemo(() => elements.map((element) => JSON.stringify(element)), [elements]);
  return useMemo(() => {
    const entries = elements.map((element, i): [string, T] => {
      const [old, selected] = [known.get(element.id), picked.has(element.id)];
      const print = `${selected}${printed[i]}`;
      return old?.[0] === print ? old : [print, { ...element, selected }];
    });
    known.clear();
    for (const entry of entries) known.set(entry[1].id, entry);
    return entries.map(([, element]) => element);
  }, [elements, printed, picked, known]);
}

function linkOf({ source, sourceHandle, target }: Connection | CanvasEdge): Link {
  return { from: source, port: sourceHandle ?? "out", to: target };
}

/** The drawing, and what the pointer does on it. A drag changes the text only when it ends. */
export function Graph({ controls, problems, states }: { controls: Controls; problems: Problem[]; states: NodeStates }): ReactNode {
  const { context, commands, camera, show } = controls;
  const { scene, selection, onSelect } = context;
  const editable = context.onChange !== undefined;
  const [dragged, setDragged] = useState(still);
  const reconnecting = useRef<CanvasEdge>(undefined);
  const resting = useElements(
    useMemo(() => nodesOf(scene, problems, states), [scene, problems, states]),
    selection.picked,
  );
  const edges = useElements(
    useMemo(() => edgesOf(scene, problems, states), [scene, problems, states]),
    selection.picked,
  );
  const nodes = useMemo(
    () => resting.map((node) => (dragged.has(node.id) ? { ...node, position: dragged.get(node.id) as Point, dragging: true } : node)),
    [resting, dragged],
  );

  const onPick = useStable((changeset: NodeChangeset<CanvasNode> | EdgeChangeset<CanvasEdge>) => {
    const changes = [...changeset].filter((change) => change.type === "select");
    if (changes.length === 0) return;
    selection.pick((before) => {
      const picked = new Set(before);
      for (const { id, selected } of changes) picked[selected ? "add" : "delete"](id);
      return picked;
    });
  });
  const onNodesChange = useStable((changeset: NodeChangeset<CanvasNode>) => {
    onPick(changeset);
    const changes = changeset.getByType("position");
    if (changes.length === 0) return;
    const moved = new Map(changes.flatMap(({ id, position }) => (position ? [[id, position] as const] : [])));
    const going = changes.some((change) => change.dragging);
    camera.hold();
    setDragged(going ? moved : still);
    if (!going) commands.move(moved);
  });
  const onNodeClick = useStable((event: MouseEvent, node: CanvasNode) => {
    const several = event.ctrlKey || event.metaKey || event.shiftKey;
    onSelect((!several && selection.targets.find(({ id }) => id === node.id)?.path) || null);
  });
  const onConnect = useStable((connection: Connection) => commands.connect(linkOf(connection)));
  const onReconnect = useStable((edge: CanvasEdge, connection: Connection) => {
    if (connection.source !== edge.source || connection.sourceHandle !== edge.sourceHandle || connection.target !== edge.target) {
      commands.connect(linkOf(connection), linkOf(edge));
    }
  });
  // An edge may be dropped anywhere on a node, not only on its small handle.
  const onConnectEnd = useStable((event: globalThis.MouseEvent | TouchEvent, { isValid, fromHandle }: FinalConnectionState) => {
    const pointer = "changedTouches" in event ? event.changedTouches[0] : event;
    if (isValid || fromHandle?.type !== "source" || !pointer) return;
    const target = document.elementFromPoint(pointer.clientX, pointer.clientY)?.closest<HTMLElement>(".react-flow__node-card")?.dataset.id;
    if (target === undefined || target === fromHandle.nodeId) return;
    const connection = { source: fromHandle.nodeId, sourceHandle: fromHandle.id ?? null, target, targetHandle: "in" };
    if (reconnecting.current) onReconnect(reconnecting.current, connection);
    else onConnect(connection);
  });
  const addToSlot = useStable((id: string, slot: Slot) => (slot === "tools" ? show({ toolOf: id }) : commands.addToSlot(id, slot)));
  const close = useStable(() => onSelect(null));

  return (
    <AddToSlot value={editable ? addToSlot : undefined}>
      <ReactFlow<CanvasNode, CanvasEdge>
        {...{ nodes, edges, nodeTypes, edgeTypes, onNodesChange, onNodeClick, onConnect, onConnectEnd }}
        onEdgesChange={onPick}
        onEdgeClick={close}
        onPaneClick={close}
        onSelectionEnd={close}
        onReconnect={editable ? onReconnect : undefined}
        onReconnectStart={useStable((_: MouseEvent, edge: CanvasEdge) => void (reconnecting.current = edge))}
        onReconnectEnd={useStable(() => void (reconnecting.current = undefined))}
        onMove={useStable((event: unknown) => event && camera.hold())}
        nodesDraggable={editable}
        nodesConnectable={editable}
        nodesFocusable={false}
        edgesFocusable={false}
        disableKeyboardA11y
        deleteKeyCode={null}
        panActivationKeyCode={null}
        multiSelectionKeyCode={multiSelectionKeys}
        connectionLineType={ConnectionLineType.SmoothStep}
        connectionRadius={28}
        nodeDragThreshold={3}
        elevateEdgesOnSelect
        zoomOnDoubleClick={false}
        panOnScroll
        minZoom={leastZoom}
        maxZoom={1.75}
        onlyRenderVisibleElements={nodes.length > 80}
      >
        <Background gap={20} size={1.2} />
      </ReactFlow>
    </AddToSlot>
  );
}
