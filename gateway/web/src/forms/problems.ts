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

/** A fault that stands at a mapping and begins with the name of one of its fields is about that field. This moves it there. */
export function narrow(problems: Placed[], holder: Path, names: string[]): Placed[] {
  return problems.map((problem) => {
    const name = /^\w*/.exec(problem.message)![0];
    return problem.path.length === holder.length && names.includes(name) ? { ...problem, path: [...holder, name] } : problem;
  });
}
