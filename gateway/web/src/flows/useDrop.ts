import { useEffect, useEffectEvent, useState } from "react";

/** Takes a file that is dropped anywhere on the page, and tells whether one is held over it. */
export function useDrop(enabled: boolean, onFile: (file: File) => void): boolean {
  const [over, setOver] = useState(false);
  const take = useEffectEvent(onFile);
  useEffect(() => {
    if (!enabled) return;
    const listening = new AbortController();
    const handle = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setOver(event.type === "dragover" || (event.type === "dragleave" && !!event.relatedTarget));
      const file = event.dataTransfer.files[0];
      if (event.type === "drop" && file) take(file);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, handle, { signal: listening.signal });
    return () => listening.abort();
  }, [enabled]);
  return over;
}
