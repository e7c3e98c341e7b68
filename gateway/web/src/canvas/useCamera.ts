import { useReactFlow } from "@xyflow/react";
import { type RefObject, useEffect, useEffectEvent, useRef, useState } from "react";
import type { Point } from "../flow/graph";
import { boundsOf, type Box, card, overlaps } from "./geometry";

export type Camera = {
  /** Shows the whole flow, however small. */
  fit: () => void;
  /** Goes back to following the flow as it changes. */
  follow: () => void;
  /** Someone has chosen a view, so it stays. */
  hold: () => void;
  zoom: (factor: number) => void;
  centre: () => Point;
};

export const leastZoom = 0.02;
const readable = 0.55;
const margin = { x: 28, y: 60 };

/** Keeps the flow in view until someone pans, zooms or drags, and always brings `focus` into view. */
export function useCamera(surface: RefObject<HTMLElement | null>, boxes: Box[], focus: (Box & { id: string }) | undefined): Camera {
  const { getViewport, setViewport, zoomTo } = useReactFlow();
  const [{ width, height }, setSize] = useState({ width: 0, height: 0 });
  const held = useRef(false);
  const [followed, setFollowed] = useState(0);
  const bounds = boundsOf(boxes);

  function framed(least: number): Point & { zoom: number } {
    const zoom = Math.max(least, Math.min(1, (width - 2 * margin.x) / bounds.width, (height - 2 * margin.y) / bounds.height));
    // What does not fit is shown from its first node.
    const first = boxes[0] ?? bounds;
    const middle = bounds.width * zoom <= width ? bounds.x + bounds.width / 2 : first.x + card.width / 2;
    return { zoom, x: width / 2 - middle * zoom, y: Math.max(margin.y, (height - bounds.height * zoom) / 2) - bounds.y * zoom };
  }

  const aim = useEffectEvent(() => {
    if (width === 0 || height === 0) return;
    const view = held.current ? getViewport() : framed(readable);
    const within = (offset: number, start: number, length: number, room: number, edge: number): number =>
      Math.max(edge - start * view.zoom, Math.min(offset, room - edge - (start + length) * view.zoom));
    // A node that is partly in view may be under the pointer, and must not slip from under it.
    const inner = { x: (margin.x - view.x) / view.zoom, y: (margin.y - view.y) / view.zoom };
    const visible = { ...inner, width: (width - 2 * margin.x) / view.zoom, height: (height - 2 * margin.y) / view.zoom };
    if (!focus || overlaps(focus, visible, -card.height / 2)) void setViewport(view);
    else
      void setViewport({
        ...view,
        x: within(view.x, focus.x, focus.width, width, margin.x),
        y: within(view.y, focus.y, focus.height, height, margin.y),
      });
  });
  useEffect(() => aim(), [width, height, followed, focus?.id, bounds.width, bounds.height]);

  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setSize(entry.contentRect));
    if (surface.current) observer.observe(surface.current);
    return () => observer.disconnect();
  }, [surface]);

  return {
    fit() {
      held.current = true;
      void setViewport(framed(leastZoom));
    },
    follow() {
      held.current = false;
      setFollowed((count) => count + 1);
    },
    hold() {
      held.current = true;
    },
    zoom(factor) {
      held.current = true;
      void zoomTo(getViewport().zoom * factor);
    },
    centre() {
      const { x, y, zoom } = getViewport();
      return { x: (width / 2 - x) / zoom, y: (height / 2 - y) / zoom };
    },
  };
}
