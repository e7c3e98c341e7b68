import { useQuery } from "@tanstack/react-query";
import { PanelTopClose, PanelTopOpen } from "lucide-react";
import { memo, type ReactNode, useCallback, useEffect, useMemo, useRef, useState } from "react";
import { api, data } from "../api/client";
import { Canvas } from "../canvas/Canvas";
import { getAt, type Path } from "../flow/document";
import { nameOf } from "../flow/graph";
import { fieldsOf, listOf } from "../flow/values";
import { Loaded } from "../ui/States";
import { graphStep, tellingSteps } from "./lights";
import type { Progress } from "./progress";
import { planners, TaskGraph } from "./TaskGraph";
import { orchestrators } from "./tree";
import { useLights } from "./useLights";

const SteadyCanvas = memo(Canvas);
const mostTabs = 4;

interface Props {
  id: string;
  progress: Progress;
  selected: string;
  onSelect: (step: string) => void;
}

function FlowGraph({ text, progress, selected, onSelect }: Props & { text: string }): ReactNode {
  const states = useLights(progress);
  const names = useMemo(() => listOf(getAt(text, ["nodes"])).map((node) => nameOf(fieldsOf(node).name)), [text]);
  const index = names.indexOf(graphStep(selected, progress.steps)?.node ?? "");
  const path = useMemo(() => (index < 0 ? null : ["nodes", index]), [index]);

  const latest = useRef({ progress, onSelect });
  useEffect(() => {
    latest.current = { progress, onSelect };
  });
  const choose = useCallback(
    (chosen: Path | null) => {
      const { progress, onSelect } = latest.current;
      onSelect(tellingSteps(progress.steps).get(names[Number(chosen?.[1])] ?? "")?.id ?? "");
    },
    [names],
  );
  return <SteadyCanvas text={text} states={states} selected={path} onSelect={choose} />;
}

/** The run on the graph of the flow that it pinned, and the graphs of its plans. */
export function Pictures(props: Props): ReactNode {
  const { id, progress, selected, onSelect } = props;
  const [tab, setTab] = useState("");
  const [hidden, setHidden] = useState(false);
  const source = useQuery({
    queryKey: ["run", id, "source"],
    queryFn: () => data(api.GET("/v1/runs/{id}/source", { params: { path: { id } } })),
    staleTime: Infinity,
  });
  const plans = useMemo(
    () =>
      [...progress.steps.values()].filter(
        ({ kind = "", state }) => state !== "SKIPPED" && (planners.includes(kind) || orchestrators.includes(kind)),
      ),
    [progress.steps],
  );
  const tabs = plans.filter((step, i) => i < mostTabs || step.id === tab || `${selected}/`.startsWith(`${step.id}/`));
  const plan = progress.steps.get(tab);
  const Icon = hidden ? PanelTopOpen : PanelTopClose;
  return (
    <section className={hidden ? "run-pictures run-hidden" : "run-pictures"} aria-label="Graph">
      <header>
        <div role="tablist" aria-label="Graphs">
          {[undefined, ...tabs].map((step) => (
            <button
              key={step?.id ?? ""}
              role="tab"
              aria-selected={!hidden && step === plan}
              onClick={() => {
                setTab(step?.id ?? "");
                setHidden(false);
              }}
            >
              {step ? `Tasks of ${step.id}` : "Flow"}
            </button>
          ))}
        </div>
        <button
          className="icon"
          aria-label={hidden ? "Show the graph" : "Hide the graph"}
          title="Show or hide the graph"
          onClick={() => setHidden(!hidden)}
        >
          <Icon size={16} />
        </button>
      </header>
      {!hidden && (
        <div role="tabpanel">
          {plan ? (
            <TaskGraph key={tab} run={id} step={plan} steps={progress.steps} selected={selected} onSelect={onSelect} />
          ) : (
            <Loaded query={source}>{({ text = "" }) => <FlowGraph {...props} text={text} />}</Loaded>
          )}
        </div>
      )}
    </section>
  );
}
