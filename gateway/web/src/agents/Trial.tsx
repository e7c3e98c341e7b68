import type { ReactNode } from "react";
import { TestDrawer } from "../drawer";
import { toYaml } from "../flow/write";

/** The smallest flow that gives a message to the agent. */
function flowFor(agent: string): string {
  const nodes = [
    { name: "Start", start: {} },
    { name: "Agent", agent: { use: agent } },
    { name: "Done", output: {} },
  ];
  return toYaml({ name: [...`try-${agent}`].slice(0, 100).join("").trim(), nodes });
}

export function Trial({ agent, onClose }: { agent: string; onClose: () => void }): ReactNode {
  return (
    <section className="card agent-trial" aria-label={`Try ${agent}`}>
      <p className="small">
        Your messages go to <strong>{agent}</strong>, as it is published.
      </p>
      <TestDrawer text={flowFor(agent)} onStates={() => undefined} onClose={onClose} />
    </section>
  );
}
