import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useId } from "react";
import { api, data, type Schema } from "../api/client";
import { looks } from "./Status";

type RunState = NonNullable<Schema["executor.Run"]["state"]>;

const states: RunState[] = ["QUEUED", "RUNNING", "WAITING", "SUCCEEDED", "FAILED", "STOPPED", "CANCELLED"];
const hour = 3_600_000;
const periods = [
  { value: "1h", label: "The last hour", length: hour },
  { value: "24h", label: "The last 24 hours", length: 24 * hour },
  { value: "7d", label: "The last 7 days", length: 7 * 24 * hour },
  { value: "30d", label: "The last 30 days", length: 30 * 24 * hour },
];

function timeOf(text: string | null): Date | undefined {
  const time = new Date(text ?? "");
  return Number.isNaN(time.getTime()) ? undefined : time;
}

type Query = Partial<Record<"flow" | "session_id" | "trigger" | "since" | "until", string>> & { state?: RunState };

/** The API's filters for those in the page's address. */
export function queryOf(params: URLSearchParams): Query {
  const period = periods.find(({ value }) => value === params.get("time"));
  return {
    flow: params.get("flow")?.trim() || undefined,
    state: states.find((state) => state === params.get("state")?.toUpperCase()),
    session_id: params.get("session")?.trim() || undefined,
    trigger: params.get("trigger")?.trim() || undefined,
    since: (period ? new Date(Date.now() - period.length) : timeOf(params.get("since")))?.toISOString(),
    until: timeOf(params.get("until"))?.toISOString(),
  };
}

/** A time as a `datetime-local` field has it. The address holds UTC, so that it means the same to everyone. */
function local(time: Date | undefined): string {
  return time ? new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16) : "";
}

export function Filters({ params, onChange }: { params: URLSearchParams; onChange: (params: URLSearchParams) => void }): ReactNode {
  const suggestions = useId();
  const flows = useQuery({
    queryKey: ["run-filters"],
    queryFn: () => data(api.GET("/v1/flows", { params: { query: { page_size: 1000 } } })),
  });
  const time = params.has("since") || params.has("until") ? "range" : (params.get("time") ?? "");

  function set(changes: Record<string, string | undefined>): void {
    const next = new URLSearchParams(params);
    for (const [name, value] of Object.entries(changes)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    onChange(next);
  }
  const text = (name: string, label: string, list?: string): ReactNode => (
    <label className="field">
      <span>{label}</span>
      <input
        type="search"
        placeholder="Any"
        list={list}
        value={params.get(name) ?? ""}
        onChange={({ target }) => set({ [name]: target.value })}
      />
    </label>
  );
  const bound = (name: string, label: string): ReactNode => (
    <label className="field">
      <span>{label}</span>
      <input
        type="datetime-local"
        max="9999-12-31T23:59"
        defaultValue={local(timeOf(params.get(name)))}
        onChange={({ target }) => set({ time: "range", [name]: timeOf(target.value)?.toISOString() })}
      />
    </label>
  );

  return (
    <search className="run-filters">
      {text("flow", "Flow", suggestions)}
      <datalist id={suggestions}>
        {flows.data?.flows?.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <label className="field">
        <span>State</span>
        <select value={queryOf(params).state ?? ""} onChange={({ target }) => set({ state: target.value.toLowerCase() })}>
          <option value="">Any</option>
          {states.map((state) => (
            <option key={state} value={state}>
              {looks[state].label}
            </option>
          ))}
        </select>
      </label>
      {text("session", "Session")}
      {text("trigger", "Trigger")}
      <label className="field">
        <span>Began</span>
        <select value={time} onChange={({ target }) => set({ time: target.value, since: undefined, until: undefined })}>
          <option value="">At any time</option>
          {periods.map(({ value, label }) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
          <option value="range">Between…</option>
        </select>
      </label>
      {time === "range" && bound("since", "From")}
      {time === "range" && bound("until", "Until")}
    </search>
  );
}
