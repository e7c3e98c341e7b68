import { createParser } from "eventsource-parser";
import { ApiError, type Schema, send } from "../api/client";
import { fromJson } from "../api/json";
import { type Approval, ended, type Run, type Step } from "./model";

export type RunEvent =
  | { name: "run"; data: Run }
  | { name: "step"; data: Step }
  | { name: "approval"; data: Approval }
  | { name: "text" | "restart" | "reply"; data: Schema["executor.Text"] };

export interface Follower {
  onEvent: (event: RunEvent) => void;
  onConnection: (connected: boolean) => void;
}

// The server sends a comment every 15 seconds, so this much silence is a dead connection.
const longestSilence = 45_000;
const longestPause = 4_000;

// The HTTP statuses of the gRPC codes that an `error` event may carry, and that asking again would not change.
const refusals: Record<number, number> = { 3: 400, 5: 404, 7: 403, 16: 401 };

function lasting(error: unknown): boolean {
  return error instanceof ApiError && error.status >= 400 && error.status < 500 && error.status !== 408 && error.status !== 429;
}

/** Reads one connection until it closes, and moves `place` along. */
async function read(id: string, place: { after: string; ended: boolean }, follower: Follower, stop: AbortSignal): Promise<void> {
  const drop = new AbortController();
  const signal = AbortSignal.any([stop, drop.signal]);
  // A browser allows six connections to a host, which tabs in the background must not use up.
  document.addEventListener("visibilitychange", () => document.hidden && drop.abort(), { signal });
  let silence = setTimeout(() => drop.abort(), longestSilence);
  const parser = createParser({
    onEvent({ id: eventId, event: name, data }) {
      if (name === "error") {
        const { code, message } = JSON.parse(data) as { code: number; message: string };
        throw new ApiError(message, refusals[code] ?? 503);
      }
      const event = { name, data: fromJson(data) } as RunEvent;
      place.after = eventId ?? place.after;
      place.ended ||= event.name === "run" && ended(event.data.state);
      follower.onEvent(event);
    },
  });
  try {
    const headers: HeadersInit = place.after ? { "Last-Event-ID": place.after } : {};
    const response = await send(`${location.origin}/v1/runs/${encodeURIComponent(id)}/events`, { headers, signal });
    follower.onConnection(true);
    const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      clearTimeout(silence);
      silence = setTimeout(() => drop.abort(), longestSilence);
      parser.feed(piece.value);
    }
  } finally {
    clearTimeout(silence);
    drop.abort();
  }
}

/** Waits that long, or, while the tab is hidden, until it is shown. */
function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const over = new AbortController();
    const go = (): void => {
      if (document.hidden && !signal.aborted) return;
      clearTimeout(timer);
      over.abort();
      resolve();
    };
    const timer = setTimeout(go, ms);
    document.addEventListener("visibilitychange", go, over);
    signal.addEventListener("abort", go, over);
  });
}

/** Gives each of a run's events once, in order, across dropped connections and restarts. It throws if the server refuses for good. */
export async function followRun(id: string, follower: Follower, signal: AbortSignal): Promise<void> {
  const place = { after: "", ended: false };
  for (let failures = 0; !signal.aborted; failures++) {
    const before = place.after;
    await read(id, place, follower, signal).catch((error: unknown) => {
      if (lasting(error)) throw error;
    });
    if (place.ended || signal.aborted) return;
    if (place.after !== before) failures = 0;
    if (!document.hidden) follower.onConnection(false);
    await pause(Math.min(250 * 2 ** failures, longestPause), signal);
  }
}
