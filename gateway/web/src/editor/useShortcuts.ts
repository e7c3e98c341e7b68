import { useEffect, useEffectEvent } from "react";

type Shortcuts = Record<"undo" | "redo" | "publish", (() => void) | undefined>;

/** Ctrl or ⌘ with Z, Shift+Z, Y and S. Fields that do not edit the flow, such as a test's input, keep the browser's own undo. */
export function useShortcuts(shortcuts: Shortcuts): void {
  const press = useEffectEvent((event: KeyboardEvent): void => {
    const target = event.target as Element;
    if (!(event.ctrlKey || event.metaKey) || event.altKey || event.defaultPrevented || target.closest("dialog")) return;
    const action = ({ z: event.shiftKey ? "redo" : "undo", y: "redo", s: "publish" } as const)[event.key.toLowerCase()];
    const typed = (event.composedPath()[0] as Element).matches("input, textarea");
    if (!action || (action !== "publish" && typed && !target.closest(".editor-settings"))) return;
    event.preventDefault();
    shortcuts[action]?.();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => press(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
