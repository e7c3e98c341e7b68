import { useQuery } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, data } from "../api/client";
import { Field, Select } from "../resources/Field";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/States";
import { Budgets } from "./Budgets";
import { Chart } from "./Chart";
import { Table, Totals } from "./Figures";
import { datesOf, everyDay, type Group, measures, periods, type Row, sum } from "./report";
import "./usage.css";

const groups = { day: "Day", model: "Model", flow: "Flow", key: "Key" };
const charts = { cost: "Cost", tokens: "Tokens", calls: "Calls" };

export default function Usage(): ReactNode {
  const [period, setPeriod] = useState<keyof typeof periods>("30d");
  const [custom, setCustom] = useState(() => datesOf("30d"));
  const [group, setGroup] = useState<Group>("day");
  const [chosen, setChosen] = useState<keyof typeof measures>();
  const dates = period === "custom" ? custom : datesOf(period);
  const complete = dates.since !== "" && dates.until !== "";
  const query = useQuery({
    queryKey: ["usage", dates, group],
    queryFn: async () => (await data(api.GET("/v1/usage", { params: { query: { ...dates, group_by: [group] } } }))).rows ?? [],
    enabled: complete,
    refetchInterval: 10_000,
  });
  // Local models have no price, and a chart of their cost would be blank.
  const charted = chosen ?? (query.data?.length && sum(query.data, "cost") === 0 ? "tokens" : "cost");
  const measure = measures[charted];

  function date(label: string, end: "since" | "until"): ReactNode {
    return (
      <Field label={label}>
        {(control) => (
          <input {...control} type="date" value={custom[end]} onChange={({ target }) => setCustom({ ...custom, [end]: target.value })} />
        )}
      </Field>
    );
  }
  function report(rows: Row[]): ReactNode {
    if (rows.length === 0) {
      return (
        <Empty icon={ChartColumn} title="No model calls in this period">
          <p>Choose a longer period, or run a flow that calls a model.</p>
        </Empty>
      );
    }
    const sorted = rows.toSorted((a, b) => (group === "day" ? b.day!.localeCompare(a.day!) : measure.of(b) - measure.of(a)));
    return (
      <>
        <Totals rows={rows} />
        <Chart rows={group === "day" ? everyDay(rows, dates.since, dates.until) : sorted} group={group} measure={measure} />
        <Table rows={sorted} group={group} heading={groups[group]} />
      </>
    );
  }
  return (
    <Page title="Usage" lead="What this workspace spends on models. Days are in UTC.">
      <div className="resource-controls">
        <Select label="Period" options={periods} value={period} onChange={setPeriod} />
        {period === "custom" && date("From", "since")}
        {period === "custom" && date("Until", "until")}
        <Select label="Group by" options={groups} value={group} onChange={setGroup} />
        <Select label="Chart" options={charts} value={charted} onChange={setChosen} />
      </div>
      {complete ? <Loaded query={query}>{report}</Loaded> : <p className="muted">Choose both dates.</p>}
      <Budgets />
    </Page>
  );
}
