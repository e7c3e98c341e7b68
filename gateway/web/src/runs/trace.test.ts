import { expect, test } from "vitest";
import { fromJson, toJson } from "../api/json";
import type { RunEvent } from "./events";
import { nodeStates } from "./lights";
import type { Step } from "./model";
import { advance, noProgress } from "./progress";
import { tasksIn, withProgress } from "./tasks";
import { buildTree, visibleRows } from "./tree";
import { preview } from "./values";

function trace(...lines: [id: string, kind: string, state?: Step["state"]][]): Map<string, Step> {
  return new Map(lines.map(([id, kind, state = "SUCCEEDED"]) => [id, { id, node: id.split("/").at(-1), kind, state }]));
}

test("a restart voids only its own step's text, however the events are batched", () => {
  const events: RunEvent[] = [
    { name: "text", data: { step: "A", text: "void" } },
    { name: "text", data: { step: "B", text: "ke" } },
    { name: "restart", data: { step: "A" } },
    { name: "text", data: { step: "A", text: "new" } },
    { name: "text", data: { step: "B", text: "pt" } },
  ];
  for (let cut = 0; cut <= events.length; cut++) {
    const { messages } = advance(advance(noProgress, events.slice(0, cut)), events.slice(cut));
    expect(messages.map(({ text }) => text)).toEqual(["kept", "new"]);
  }
});

test("the tree names passes, items, rounds and tasks, and sums their tokens", () => {
  const steps = trace(
    ["Each", "loop"],
    ["Each/0/Draft~2/Sub", "subflow"],
    ["Each/0/Draft~2/Sub/child/7", "agent"],
    ["Each/0/Draft~2/Sub/child/7/1/0/find", "http"],
    ["Work", "task_orchestrator"],
    ["Work/tasks/1/2/writer", "agent"],
  );
  const tree = buildTree(steps, new Map([["Each/0/Draft~2/Sub/child/7", { total_tokens: 9 }]]));
  expect(visibleRows(tree, () => true).map(({ depth, label, tokens }) => `${depth} ${label} ${tokens}`)).toEqual([
    ...["1 Each 9", "2 Item 0 9", "3 Pass 2 of Draft 9", "4 Sub 9", "5 7 9", "6 Round 1 0", "7 find 0"],
    ...["1 Work 0", "2 Task 1 0", "3 writer 0"],
  ]);
});

test("a subflow's node does not light its namesake, and a loop's body shows its worst item", () => {
  const steps = trace(
    ["Sub", "subflow", "RUNNING"],
    ["Sub/child/Done", "output"],
    ["Each", "loop"],
    ["Each/0/Send", "http", "FAILED"],
    ["Each/1/Send", "http"],
  );
  expect(nodeStates(steps, "WAITING")).toEqual({ Sub: "waiting", Each: "succeeded", Send: "failed" });
});

test("a task that was split succeeds by its parts, and one that never began is skipped", () => {
  const steps = trace(["W", "task_orchestrator", "FAILED"], ["W/tasks/a/1/x", "agent", "FAILED"], ["W/tasks/a/parts/a.1/1/x", "agent"]);
  const tasks = withProgress(tasksIn({ tasks: [{ id: "a" }, { id: "b" }] }), steps.get("W")!, steps);
  expect(tasks.map(({ id, state, needs }) => [id, state, needs])).toEqual([
    ["a", "SUCCEEDED", ["a.1"]],
    ["b", "SKIPPED", []],
    ["a.1", "SUCCEEDED", []],
  ]);
});

test("a preview is the start of the whole text, and says whether there is more", () => {
  const json = '{"id":9007199254740993,"list":[1,"two",[],{"":"","deep":[null,true,"some longer text"]}],"last":"x"}';
  for (const value of [fromJson(json), "plain text"]) {
    const whole = typeof value === "string" ? value : toJson(value, 2);
    for (let most = 1; most < whole.length + 3; most++) {
      expect(preview(value, most)).toEqual({ text: whole.slice(0, most), cut: most < whole.length });
    }
  }
});

test("numbers keep their digits wherever they stand", () => {
  for (const json of [
    "9007199254740993",
    "[1,-9007199254740993]",
    '{"a":0.12345678901234567891}',
    "[1e999]",
    "[0.30000000000000004,1e-999]",
    '["1e5",12.5]',
  ]) {
    expect(toJson(fromJson(json))).toBe(json);
  }
});
