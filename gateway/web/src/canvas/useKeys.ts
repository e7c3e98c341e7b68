import { type KeyboardEvent, type RefObject, useEffect, useEffectEvent } from "react";
import type { Point } from "../flow/graph";
import type { Commands, Context } from "./commands";
import { nearest } from "./geometry";
import type { Camera } from "./useCamera";

export type Popup = "palette" | "connections" | "shortcuts" | { toolOf: string };

export type Controls = { context: Context; commands: Commands; camera: Camera; show: (popup: Popup) => void };

const directions: Record<string, Point> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

function actionFor(event: KeyboardEvent, { context, commands, camera, show }: Controls): (() => unknown) | undefined {
  const { targets, picked, pick, openId } = context.selection;
  const current = targets.find(({ id }) => id === [...picked].at(-1));
  const direction = directions[event.key];
  if (direction && event.altKey) return context.onChange && (() => commands.nudge({ x: direction.x * 16, y: direction.y * 16 }));
  if (direction) {
    return () => {
      const next = current ? nearest(current, targets, direction) : targets[0];
      if (!next) return;
      pick(event.shiftKey ? [...[...picked].filter((id) => id !== next.id), next.id] : [next.id]);
      if (openId !== undefined) context.onSelect(event.shiftKey ? null : next.path);
    };
  }
  const looking = {
    enter: () => current && context.onSelect(current.path),
    escape: () => [pick([]), context.onSelect(null)],
    "mod+a": () => [pick(context.scene.flow.nodes.map(({ id }) => id)), context.onSelect(null)],
    "+": () => camera.zoom(1.25),
    "=": () => camera.zoom(1.25),
    "-": () => camera.zoom(0.8),
    f: camera.fit,
    "?": () => show("shortcuts"),
  };
  const editing = {
    delete: () => commands.remove(),
    backspace: () => commands.remove(),
    "mod+d": () => commands.duplicate(),
    "/": () => show("palette"),
    c: () => (commands.onlyNode ? show("connections") : context.tell("Select the node to connect from first.")),
    l: () => [commands.layOut(), camera.follow()],
  };
  const actions: Record<string, () => unknown> = { ...looking, ...(context.onChange && editing) };
  return event.altKey ? undefined : actions[(event.ctrlKey || event.metaKey ? "mod+" : "") + event.key.toLowerCase()];
}

/** The keys of Shortcuts, and the system clipboard, while the focus is on the surface. Returns its keydown handler. */
export function useKeys(surface: RefObject<HTMLElement | null>, controls: Controls): (event: KeyboardEvent) => void {
  const onClipboard = useEffectEvent((event: ClipboardEvent) => {
    if (!surface.current?.contains(document.activeElement) || !event.clipboardData) return;
    const { commands, context } = controls;
    const copied = event.type === "paste" ? undefined : commands.copy();
    if (copied) event.clipboardData.setData("text/plain", copied);
    else if (event.type !== "paste") return;
    event.preventDefault();
    if (context.onChange && event.type === "cut") commands.remove();
    if (context.onChange && event.type === "paste") commands.paste(event.clipboardData.getData("text/plain"));
  });
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ["copy", "cut", "paste"] as const)
      document.addEventListener(type, (event) => onClipboard(event), { signal: listening.signal });
    return () => listening.abort();
  }, []);
  return (event) => {
    const action = event.key === "Enter" && event.target !== event.currentTarget ? undefined : actionFor(event, controls);
    if (!action) return;
    event.preventDefault();
    action();
  };
}
