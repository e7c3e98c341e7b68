import { edit } from "../flow/document";
import { fieldsOf, listOf, type Path, textOf, valueAt, withValue } from "../flow/values";
import type { Kind } from "./catalog";

/** Whether the path leads to the name of an entry that is a port of its node, as a route is. */
export function namesPort(path: Path, kind: Kind | undefined): boolean {
  return path.length === 6 && path[2] === kind?.name && Boolean(kind?.port_fields?.includes(`${path[3]}.${path[5]}`));
}

/** Renames such a port, with the edges that leave by it and the node's other fields that name it. */
export function renamePort(text: string, path: Path, to: string, kind: Kind): string {
  return edit(text, (flow) => {
    const from = textOf(valueAt(flow, path));
    const node = textOf(valueAt(flow, [...path.slice(0, 2), "name"]));
    const names = listOf(valueAt(flow, path.slice(0, 4))).map((entry) => textOf(valueAt(entry, path.slice(5))));
    if (to === "") throw new Error("It needs a name, which edges leave by.");
    if (names.includes(to)) throw new Error("Another entry has this name.");
    const edges = listOf(fieldsOf(flow).edges).flatMap((edge, i) => (textOf(fieldsOf(edge).from) === node ? [["edges", i, "port"]] : []));
    const others = (kind.port_fields ?? []).filter((name) => !name.includes(".")).map((name) => [...path.slice(0, 3), name]);
    const uses = [...edges, ...others].filter((use) => from !== "" && textOf(valueAt(flow, use)) === from);
    return [path, ...uses].reduce((changed, use) => withValue(changed, use, to), flow);
  });
}
