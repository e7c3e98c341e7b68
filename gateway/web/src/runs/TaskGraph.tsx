import { Graph, layout } from "@dagrejs/dagre";
import { ListTree } from "lucide-react";
import { type ReactNode, useId, useMemo } from "react";
import { Empty, Loaded } from "../ui/States";
import type { Step } from "./model";
import { useStep } from "./queries";
import { looks, StateIcon } from "./Status";
import { type Task, tasksIn, withProgress } from "./tasks";
import "./tasks.css";
import { orchestrators } from "./tree";

export const planners = ["task_decomposer", "hierarchical_decomposer"];

const box = { width: 188, height: 52 };
// A layout of more would hold up the page.
const mostTasks = 400;
const mostLinks = 800;

type Link = [from: string, to: string, part: boolean];
type Point = { x: number; y: number };

function arrange(ids: string[], links: Link[]): { width: number; height: number; centres: Point[] } {
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 16, ranksep: 48, marginx: 16, marginy: 16, ranker: "tight-tree" });
  // Tasks go by number, since an id such as "constructor" is no safe key.
  const numbers = new Map(ids.map((id, i) => [id, String(i)]));
  for (const number of numbers.values()) graph.setNode(number, { ...box });
  for (const [from, to] of links) graph.setEdge(numbers.get(from)!, numbers.get(to)!, {});
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return { width, height, centres: ids.map((_, i) => graph.node(String(i)) as Point) };
}

function curve(from: Point, to: Point): string {
  const [left, right] = [from.x + box.width / 2, to.x - box.width / 2];
  return `M${left},${from.y} C${left + 28},${from.y} ${right - 28},${to.y} ${right},${to.y}`;
}

interface Choice {
  selected: string;
  onSelect: (step: string) => void;
}

function Drawing({ tasks, selected, onSelect }: { tasks: Task[] } & Choice): ReactNode {
  const arrow = useId();
  const ids = tasks.map(({ id }) => id);
  const every = tasks.flatMap(({ id, needs, goal }) => [...needs.map((need): Link => [need, id, false]), [goal ?? "", id, true] as Link]);
  const known = every.filter(([from, to]) => from !== to && ids.includes(from));
  const links = known.slice(0, mostLinks);
  const shape = JSON.stringify([ids, links]);
  const { width, height, centres } = useMemo(() => arrange(...(JSON.parse(shape) as [string[], Link[]])), [shape]);
  const centre = (id: string): Point => centres[ids.indexOf(id)]!;
  return (
    <div className="run-tasks" role="group" aria-label="Task graph" tabIndex={0}>
      <div style={{ width, height }}>
        <svg width={width} height={height} aria-hidden>
          <marker id={arrow} viewBox="0 0 8 8" refX={8} refY={4} markerWidth={6} markerHeight={6} orient="auto">
            <polygon points="0,0 8,4 0,8" />
          </marker>
          {links.map(([from, to, part], i) => (
            <path
              key={i}
              d={curve(centre(from), centre(to))}
              strokeDasharray={part ? "4 4" : undefined}
              markerEnd={part ? undefined : `url(#${arrow})`}
            />
          ))}
        </svg>
        {tasks.map(({ id, title, description, capability, needs, state, step, attempts }) => (
          <button
            key={id}
            className={`run-task ${state ? looks[state].tone : ""}`}
            style={{ ...box, left: centre(id).x - box.width / 2, top: centre(id).y - box.height / 2 }}
            title={[title, description.slice(0, 500), needs.length > 0 && `After ${needs.join(", ")}`].filter(Boolean).join("\n")}
            aria-disabled={!step}
            aria-pressed={step?.id === selected}
            onClick={() => step?.id && onSelect(step.id)}
          >
            <span>
              {state && <StateIcon state={state} />}
              <span className="run-clip">{title}</span>
            </span>
            <span className="run-clip muted small">
              {[id, step?.node ?? capability, attempts > 1 && `${attempts} attempts`].filter(Boolean).join(" · ")}
            </span>
          </button>
        ))}
      </div>
      {known.length > mostLinks && <p className="muted small">Only the first {mostLinks} arrows are drawn.</p>}
    </div>
  );
}

/** The plan that a decomposer made, or that an orchestrator carries out. */
export function TaskGraph({
  run,
  step,
  steps,
  ...choice
}: { run: string; step: Step; steps: ReadonlyMap<string, Step> } & Choice): ReactNode {
  const carriesOut = orchestrators.includes(step.kind ?? "");
  const own = useStep(run, step);
  const given = useMemo(() => tasksIn(carriesOut ? own.data?.input : own.data?.output), [carriesOut, own.data]);
  // With other nodes in between, the plan is not what arrived, but that of the last decomposer before it in the same graph.
  const place = (id = ""): string => id.slice(0, id.lastIndexOf("/") + 1);
  const earlier = carriesOut && own.data && given.length === 0 ? [...steps.values()] : [];
  const planner = earlier
    .slice(0, earlier.indexOf(step))
    .findLast(({ id, kind = "", state }) => planners.includes(kind) && state === "SUCCEEDED" && step.id?.startsWith(place(id)));
  const planned = useStep(run, planner).data?.output;
  const tasks = useMemo(() => {
    const plan = given.length > 0 ? given : tasksIn(planned);
    return (carriesOut ? withProgress(plan, step, steps) : plan).slice(0, mostTasks);
  }, [carriesOut, given, planned, step, steps]);
  return (
    <Loaded query={own}>
      {() =>
        tasks.length > 0 ? (
          <Drawing tasks={tasks} {...choice} />
        ) : (
          <Empty icon={ListTree} title="No tasks">
            <p>They appear once there is a plan. Select the step to see what it was given.</p>
          </Empty>
        )
      }
    </Loaded>
  );
}
