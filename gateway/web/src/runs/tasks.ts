import { isFields } from "../flow/values";
import { ended, type State, type Step } from "./model";
import { unescaped } from "./tree";

export interface Task {
  id: string;
  title: string;
  description: string;
  capability: string;
  needs: string[];
  /** The goal that it is a part of. */
  goal?: string;
  state?: State;
  /** Its latest attempt. */
  step?: Step;
  attempts: number;
}

const statuses: Record<string, State> = { succeeded: "SUCCEEDED", failed: "FAILED", skipped: "SKIPPED" };

function text(value: unknown): string {
  return typeof value === "string" || typeof value === "number" ? String(value) : "";
}

/** The server makes an id of a plan safe in this way before it runs the task. */
function idOf(value: unknown): string {
  return text(value).replace(/[^\p{L}\p{Nd}\p{M}-]/gu, "_");
}

/** The tasks of a task graph, a goal tree or a plain list, and none of any other value. */
export function tasksIn(value: unknown): Task[] {
  const tasks = new Map<string, Task>();
  function add(items: unknown, goal?: string): void {
    for (const item of Array.isArray(items) ? items.filter(isFields) : []) {
      const id = idOf(item.id);
      if (!id || tasks.has(id)) continue;
      const needs = Array.isArray(item.depends_on) ? item.depends_on.map(idOf) : [];
      const [title, description, capability] = [text(item.title) || id, text(item.description), text(item.capability)];
      const state = Object.hasOwn(statuses, text(item.status)) ? statuses[text(item.status)] : undefined;
      tasks.set(id, { id, title, description, capability, needs, goal, state, attempts: 0 });
      add(item.children, id);
    }
  }
  add(isFields(value) ? (value.tasks ?? value.children) : value);
  return [...tasks.values()];
}

/** Gives a plan the progress of the orchestrator's attempts, whose ids go on with `tasks/TASK/ATTEMPT/AGENT`. */
export function withProgress(plan: Task[], orchestrator: Step, steps: ReadonlyMap<string, Step>): Task[] {
  const tasks = new Map<string, Task>(plan.map((task) => [task.id, { ...task, state: undefined }]));
  const parts = new Map<Task, Set<Task>>();
  function taskOf(id: string): Task {
    const task = tasks.get(id) ?? { id, title: id, description: "", capability: "", needs: [], attempts: 0 };
    tasks.set(id, task);
    return task;
  }
  const prefix = `${orchestrator.id}/`;
  for (const [id, step] of steps) {
    const [, name, part] =
      (id.startsWith(prefix) && /^(?:tasks|redo)\/([^/]+)(?:\/parts\/([^/]+))?\/\d+\/[^/]+$/.exec(id.slice(prefix.length))) || [];
    if (!name) continue;
    const whole = taskOf(unescaped(name));
    const task = part ? taskOf(unescaped(part)) : whole;
    Object.assign(task, { step, state: step.state, attempts: task.attempts + 1 });
    if (part) parts.set(whole, (parts.get(whole) ?? new Set<Task>()).add(task));
  }
  // The parts of a task that was split stand before it, and their results are its own.
  for (const [whole, split] of parts) {
    whole.needs = [...whole.needs, ...[...split].map(({ id }) => id)];
    whole.state = [...split].find(({ state }) => state !== "SUCCEEDED")?.state ?? "SUCCEEDED";
  }
  const goals = new Set(plan.map(({ goal }) => goal));
  for (const task of tasks.values()) if (!goals.has(task.id)) task.state ??= ended(orchestrator.state) ? "SKIPPED" : "QUEUED";
  return [...tasks.values()];
}
