import type { Schema } from "../api/client";
import type { Problem } from "../flow/graph";
import type { Path } from "../flow/values";

/** A problem with the path of the value at fault. */
export interface Placed {
  message: string;
  path: Path;
}

/** The problems that have a path, without the name of the node, which the form shows anyway. */
export function place(problems: Problem[]): Placed[] {
  return problems.flatMap(({ message, path }) =>
    path ? [{ message: message.replace(/^(node|agent) "(?:[^"\\]|\\.)*": /, ""), path }] : [],
  );
}

export function placeFault({ message = "", path }: Schema["flow.Fault"]): Placed {
  return { message, path: path ? path.split(".").map((step) => (/^\d+$/.test(step) ? Number(step) : step)) : [] };
}

/** A fault of an absent field stands at its holder, or at the holder's first key, and begins with the field's name. This moves it there. */
export function narrow(problems: Placed[], holder: Path, names: string[]): Placed[] {
  return problems.map((problem) => {
    const [, name = "", missing] = /^(\w+)( is missing)?/.exec(problem.message) ?? [];
    const depth = problem.path.length - holder.length;
    const atHolder = depth === 0 || (depth === 1 && missing && names.includes(problem.path.at(-1) as string));
    return atHolder && names.includes(name) ? { ...problem, path: [...holder, name] } : problem;
  });
}
