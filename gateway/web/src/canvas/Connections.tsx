import { ArrowRight, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Flow, FlowNode } from "../flow/graph";
import { type Link, refusal } from "../flow/wiring";
import { Dialog } from "../ui/Dialog";

type Props = {
  flow: Flow;
  node: FlowNode;
  notice: string;
  onConnect: (link: Link, instead?: Link) => void;
  onDisconnect: (link: Link) => void;
  onClose: () => void;
};

/** The edges that leave a node, for a keyboard or a finger. */
export function Connections({ flow, node, notice, onConnect, onDisconnect, onClose }: Props): ReactNode {
  const edges = flow.edges.filter((edge) => edge.from === node.id);
  const [port, setPort] = useState(node.ports.find((name) => !edges.some((edge) => edge.port === name)) ?? node.ports[0] ?? "");
  const [to, setTo] = useState("");
  const link = { from: node.id, port, to };
  const refused = to ? refusal(flow.nodes, flow.edges, link) : undefined;
  const targets = flow.nodes
    .filter(({ kind }) => kind !== "start")
    .map(({ id, name }) => (
      <option key={id} value={id}>
        {name}
      </option>
    ));
  return (
    <Dialog title={`Edges from ${node.name}`} onClose={onClose}>
      {node.ports.length === 0 ? (
        <p className="muted">This node has no port, so no edge can leave it. Select the node before it instead.</p>
      ) : (
        <form
          className="canvas-link"
          onSubmit={(event) => {
            event.preventDefault();
            onConnect(link);
            onClose();
          }}
        >
          {node.ports.length > 1 && (
            <select aria-label="Port" value={port} onChange={(event) => setPort(event.target.value)}>
              {node.ports.map((name) => (
                <option key={name} value={name}>
                  {name}
                </option>
              ))}
            </select>
          )}
          <ArrowRight size={14} aria-hidden />
          <select aria-label="To" className="grow" value={to} onChange={(event) => setTo(event.target.value)}>
            <option value="">Choose a node</option>
            {targets}
          </select>
          <button className="primary" disabled={!to || refused !== undefined}>
            Connect
          </button>
        </form>
      )}
      {edges.length > 0 && <h3>Connected</h3>}
      {edges.map((edge, i) => (
        <div key={i} className="canvas-link">
          <span className="badge">{edge.port}</span>
          <ArrowRight size={14} aria-hidden />
          <select
            aria-label={`Target of ${edge.port}`}
            className="grow"
            value={edge.to}
            onChange={(event) => onConnect({ from: edge.from, port: edge.port, to: event.target.value }, edge)}
          >
            {targets}
          </select>
          <button className="icon" aria-label={`Delete the edge from ${edge.port} to ${edge.to}`} onClick={() => onDisconnect(edge)}>
            <Trash2 size={15} />
          </button>
        </div>
      ))}
      {(refused ?? notice) && (
        <p className="notice warn" role="alert">
          {refused ?? notice}
        </p>
      )}
    </Dialog>
  );
}
