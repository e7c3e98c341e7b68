import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { Schema } from "../api/client";
import { toJson } from "../api/json";
import { currentQuery } from "../editor/registry";
import { getAt } from "../flow/document";
import { Copy } from "../ui/Copy";
import { Dialog } from "../ui/Dialog";
import { Loaded } from "../ui/States";
import { Time } from "../ui/Time";
import { refersTo, useTriggers } from "./queries";
import { sample } from "./sample";

function quoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

function commands(name: string, source: string): Record<string, string> {
  const input = sample(getAt(source, ["input_schema"]));
  const curl = (path: string, body: unknown): string =>
    `curl ${quoted(location.origin + path)} \\\n  -H "Authorization: Bearer $HEADRACE_API_KEY" \\\n  -H 'Content-Type: application/json' \\\n  -d ${quoted(toJson(body))}`;
  return {
    REST: curl(`/v1/flows/${encodeURIComponent(name)}/runs`, { input, wait: true }),
    "OpenAI API": curl("/v1/chat/completions", {
      model: `flow/${name}`,
      messages: [{ role: "user", content: typeof input === "string" ? input : toJson(input) }],
    }),
  };
}

function Trigger({ trigger }: { trigger: Schema["executor.TriggerStatus"] }): ReactNode {
  const { name, source, url, subject, cron, time_zone, next_time, last_run_id, last_run_time, last_error, last_error_time } = trigger;
  return (
    <tr>
      <td>
        {name} <span className="badge">{source}</span>
      </td>
      <td>
        <code>{url ? new URL(url, location.origin).href : subject || cron}</code> {cron && time_zone}
        {next_time && (
          <p className="muted small">
            Next <Time at={next_time} />
          </p>
        )}
        {last_error && (
          <p className="small">
            <span className="badge bad">
              failed <Time at={last_error_time} />
            </span>{" "}
            {last_error.message}
          </p>
        )}
      </td>
      <td>
        {last_run_id ? (
          <Link to={`/runs/${last_run_id}`}>
            Ran <Time at={last_run_time} />
          </Link>
        ) : (
          <span className="muted">No run yet</span>
        )}
      </td>
    </tr>
  );
}

/** The requests that start a flow, and the triggers that start it by themselves. */
export function HowToCall({ name, onClose }: { name: string; onClose: () => void }): ReactNode {
  const [way, setWay] = useState("REST");
  const [flow, triggers] = [useQuery({ ...currentQuery(name), gcTime: 0 }), useTriggers()];
  const ways = commands(name, flow.data?.source ?? "");
  return (
    <Dialog title={`How to call ${name}`} wide onClose={onClose}>
      <div role="tablist" aria-label="Ways to call">
        {Object.keys(ways).map((one) => (
          <button key={one} role="tab" aria-selected={one === way} onClick={() => setWay(one)}>
            {one}
          </button>
        ))}
      </div>
      <Loaded query={flow}>{() => <pre>{ways[way]}</pre>}</Loaded>
      <div className="row">
        <p className="muted small grow">
          Use a key with the role caller. To stay on one revision, add <code>@3</code> or <code>@prod</code> to the name.
        </p>
        <Copy text={ways[way]!} />
      </div>
      <h3>Triggers</h3>
      <Loaded query={triggers}>
        {(all) => {
          const own = all.filter(({ flow }) => refersTo(flow, name));
          return own.length ? (
            <div className="card">
              <table aria-label="Triggers">
                <tbody className="flows-triggers">
                  {own.map((trigger) => (
                    <Trigger key={trigger.name} trigger={trigger} />
                  ))}
                </tbody>
              </table>
            </div>
          ) : (
            <p className="muted">
              None. To start it on a schedule, by a webhook or from NATS, add a <code>kind: trigger</code> document to its YAML and publish.
            </p>
          );
        }}
      </Loaded>
    </Dialog>
  );
}
