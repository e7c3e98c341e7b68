import type { RunEvent } from "./events";
import type { Approval, Run, RunFailure, Step } from "./model";

/** A reply, or the text that one step has written for one output. */
export interface Message {
  key: string;
  step: string;
  node: string;
  text: string;
  reply: boolean;
}

/** What a run's events have said so far. A part that has not changed stays the same object. */
export interface Progress {
  run?: Run;
  /** By id, in the order in which they began. */
  steps: ReadonlyMap<string, Step>;
  /** For each step that was retried, why its earlier attempts failed. */
  retries: ReadonlyMap<string, RunFailure[]>;
  messages: Message[];
  approvals: Approval[];
}

export const noProgress: Progress = { steps: new Map(), retries: new Map(), messages: [], approvals: [] };

function withSteps(before: Progress, changes: Step[]): Pick<Progress, "steps" | "retries"> {
  if (changes.length === 0) return before;
  const steps = new Map(before.steps);
  const retries = new Map(before.retries);
  for (const step of changes) {
    const id = step.id ?? "";
    steps.set(id, step);
    if (step.state === "RETRYING" && step.error) retries.set(id, [...(retries.get(id) ?? []), step.error]);
  }
  return { steps, retries };
}

function withText(before: Message[], events: RunEvent[]): Message[] {
  let messages: Map<string, Message> | undefined;
  for (const { name, data } of events) {
    if (name !== "text" && name !== "reply" && name !== "restart") continue;
    messages ??= new Map(before.map((message) => [message.key, message]));
    const { step = "", node = "", output = "", text = "" } = data;
    if (name === "restart") {
      for (const [key, message] of messages) if (message.step === step && !message.reply) messages.delete(key);
      continue;
    }
    const key = JSON.stringify([name, step, output]);
    const reply = name === "reply";
    messages.set(key, { key, step, node, reply, text: reply ? text : (messages.get(key)?.text ?? "") + text });
  }
  return messages ? [...messages.values()] : before;
}

function withApprovals(before: Approval[], changes: Approval[]): Approval[] {
  return changes.length === 0 ? before : [...new Map([...before, ...changes].map((approval) => [approval.id, approval])).values()];
}

export function advance(before: Progress, events: RunEvent[]): Progress {
  const changed = events.flatMap((event) => (event.name === "step" ? event.data : []));
  const asked = events.flatMap((event) => (event.name === "approval" ? event.data : []));
  const { steps, retries } = withSteps(before, changed);
  return {
    run: events.findLast((event) => event.name === "run")?.data ?? before.run,
    steps,
    retries,
    messages: withText(before.messages, events),
    approvals: withApprovals(before.approvals, asked),
  };
}
