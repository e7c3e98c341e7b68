import { FlaskConical, RotateCcw, X } from "lucide-react";
import { type ReactNode, useCallback, useDeferredValue, useEffect, useMemo, useRef, useState } from "react";
import { useMay } from "../api/queries";
import type { NodeStates } from "../flow/graph";
import { Empty } from "../ui/States";
import { Composer } from "./Composer";
import "./drawer.css";
import { needsOf } from "./needs";
import { useSession } from "./session";
import { startTurn } from "./start";
import { TurnView } from "./TurnView";

interface Props {
  text: string;
  onStates: (states: NodeStates) => void;
  onClose: () => void;
}

/** Runs the text as it stands in the editor, as a conversation. */
export function TestDrawer({ text, onStates, onClose }: Props): ReactNode {
  const settled = useDeferredValue(text);
  const needs = useMemo(() => needsOf(settled), [settled]);
  const session = useSession(needs.name);
  const mayRun = useMay("editor");
  const [lastOver, setLastOver] = useState<string>();
  const latest = session.turns.at(-1);
  const busy = latest !== undefined && latest.run !== lastOver;
  const log = useRef<HTMLDivElement>(null);

  const listener = useRef(onStates);
  useEffect(() => {
    listener.current = onStates;
  });
  const light = useCallback((states: NodeStates) => listener.current(states), []);
  useEffect(() => () => light({}), [light, session.id]);

  return (
    <aside className="drawer" aria-label="Test">
      <header>
        <h2 className="grow">Test</h2>
        <button disabled={!latest || busy} title={`Forget this conversation, ${session.id}, and its variables`} onClick={session.reset}>
          <RotateCcw size={13} aria-hidden />
          New session
        </button>
        <button className="icon" aria-label="Close the test drawer" onClick={onClose}>
          <X size={16} />
        </button>
      </header>
      <div className="drawer-log" ref={log} role="log" aria-label="Conversation">
        <div>
          {session.turns.map((turn) => (
            <TurnView key={turn.run} turn={turn} {...(turn === latest && { onStates: light, onOver: setLastOver })} />
          ))}
          {!latest && (
            <Empty icon={FlaskConical} title="Try the flow">
              {mayRun ? (
                <p>Give it an input below. It runs as it stands, unpublished, and its calls are real. Turns share one session.</p>
              ) : (
                <p>Running an unpublished flow needs the role editor. Ask an admin for such a key.</p>
              )}
            </Empty>
          )}
        </div>
      </div>
      {mayRun && (
        <Composer
          needs={needs}
          busy={busy}
          onRun={async (submission) => {
            session.add(await startTurn(text, session.id, submission));
            log.current?.scrollTo({ top: 0 });
          }}
        />
      )}
    </aside>
  );
}
