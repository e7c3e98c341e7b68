import { api, data, type Schema } from "../api/client";
import { mainOf, type Part, partsOf, plain } from "../flow/file";
import { fieldsOf } from "../flow/values";

export type Imported = Schema["registry.ImportFlowResponse"] & { name: string; text: string };

// The server has its own limits. This one keeps a file dropped by mistake from freezing the page.
const largest = 32 << 20;

function decode(bytes: Uint8Array): string {
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : bytes[0] === 0xfe && bytes[1] === 0xff ? "utf-16be" : "utf-8";
  try {
    return plain(new TextDecoder(encoding, { fatal: true }).decode(bytes));
  } catch {
    throw new Error("This is not UTF-8 text. Choose a flow file, or a Langflow or Dify export, saved as UTF-8.");
  }
}

/** Other products' exports have `nodes` too, but there a node has an `id` or a `type`. */
function isOurs({ parsed: { value, source, error } }: Part): boolean {
  if (error) return /^nodes:/m.test(source);
  const { nodes } = fieldsOf(value);
  return Array.isArray(nodes) && !nodes.map(fieldsOf).some((node) => "id" in node || "type" in node);
}

/** A Headrace file as it is, or the server's translation of an export, which has a `format`. */
export async function readFile(file: File): Promise<Imported> {
  if (file.size > largest) throw new Error("This file is over 32 MiB, which is too large for a flow.");
  const text = decode(new Uint8Array(await file.arrayBuffer()));
  const parts = partsOf(text);
  if (!parts.length) throw new Error("This file is empty.");
  const main = mainOf(parts);
  if (main && isOurs(main)) return { name: main.name || file.name.replace(/\.\w+$/, ""), text };
  if (!main && parts.every(({ name, kind }) => name && kind !== "flow")) {
    throw new Error(`This file holds no flow, only ${parts.map(({ id }) => id).join(", ")}. Publish it with headrace apply.`);
  }
  const translated = await data(api.POST("/v1/flows:import", { body: { source: { filename: file.name, text } } }));
  return { name: "", text: "", ...translated };
}
