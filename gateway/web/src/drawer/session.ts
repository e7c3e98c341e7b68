import { useEffect, useState } from "react";
import type { FileRef } from "../runs/values";

export interface Turn {
  run: string;
  /** The start of the input, as text. */
  input: string;
  json: boolean;
  files: FileRef[];
}

interface Session {
  id: string;
  turns: Turn[];
}

const mostTurns = 30;

function fresh(): Session {
  const digits = [...crypto.getRandomValues(new Uint8Array(6))].map((byte) => byte.toString(16).padStart(2, "0"));
  return { id: `test-${digits.join("")}`, turns: [] };
}

/** The conversation with a flow. It lasts as long as the tab, so closing the drawer or reloading loses nothing. */
export function useSession(flow: string): Session & { add: (turn: Turn) => void; reset: () => void } {
  const [item] = useState(`headrace.test.${flow}`);
  const [session, setSession] = useState(() => (JSON.parse(sessionStorage.getItem(item) ?? "null") as Session | null) ?? fresh());
  useEffect(() => sessionStorage.setItem(item, JSON.stringify(session)), [item, session]);
  return {
    ...session,
    add: (turn) => setSession(({ id, turns }) => ({ id, turns: [...turns, turn].slice(-mostTurns) })),
    reset: () => setSession(fresh()),
  };
}
