import { type ReactNode, useEffect } from "react";
import { api, data } from "../api/client";
import { usePages } from "../api/queries";
import { Failure, More } from "../ui/States";
import { Time } from "../ui/Time";
import type { Run } from "./model";

const tones = { PENDING: "warn", DELIVERED: "good", FAILED: "bad" };

/** What has been or will be sent to the run's callback. It shows nothing for a run without one. */
export function Callbacks({ run: { id = "", state } }: { run: Run }): ReactNode {
  const { query, items } = usePages(
    ["run", id, "callbacks", state],
    (page_token) => data(api.GET("/v1/runs/{id}/callbacks", { params: { path: { id }, query: { page_token } } })),
    (page) => page.callbacks,
  );
  const { refetch } = query;
  const pending = items.some((callback) => callback.state === "PENDING");
  useEffect(() => {
    const timer = pending ? setInterval(() => void refetch(), 3000) : undefined;
    return () => clearInterval(timer);
  }, [pending, refetch]);

  if (items.length === 0) return <Failure error={query.error} retry={refetch} />;
  return (
    <section className="run-value" aria-label="Callbacks">
      <h3>Callbacks</h3>
      {items.map(({ id, type, state = "PENDING", attempts = 0, last_error, last_attempt_time, next_attempt_time }) => (
        <div key={id}>
          <div className="row">
            <code>{type}</code>
            <span className={`badge ${tones[state]}`}>{state.toLowerCase()}</span>
            <span className="muted small">
              {attempts === 1 ? "1 attempt" : `${attempts} attempts`}, {state === "PENDING" ? "next " : "last "}
              <Time at={state === "PENDING" ? next_attempt_time : last_attempt_time} />
            </span>
          </div>
          {last_error && <p className="muted small run-message">{last_error}</p>}
        </div>
      ))}
      <More query={query} />
    </section>
  );
}
