// Parses the flowchart on standard input with the Mermaid in the given node_modules, and prints what it holds as JSON.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const load = (path) => import(pathToFileURL(`${process.argv[2]}/${path}`));
const { window } = new (await load("jsdom/lib/api.js")).JSDOM("");
Object.assign(globalThis, { window, document: window.document });
const { default: mermaid } = await load("mermaid/dist/mermaid.core.mjs");

const source = readFileSync(0, "utf8");
await mermaid.parse(source);
const { db } = await mermaid.mermaidAPI.getDiagramFromText(source);

// Mermaid holds entities as these marks until it draws. A tag that got into a label is lost here, so the label differs.
function shown(label) {
  const box = document.createElement("div");
  box.innerHTML = label.replace(/<br\/?>/g, "\n").replaceAll("ﬂ°°", "&#").replaceAll("ﬂ°", "&").replaceAll("¶ß", ";");
  return box.textContent;
}

console.log(JSON.stringify({
  Nodes: Object.fromEntries([...db.getVertices()].map(([id, node]) => [id, shown(node.text)])),
  Edges: db.getEdges().map((edge) => `${edge.start}>${edge.end}${edge.text ? " " + shown(edge.text) : ""}`),
  Groups: db.getSubGraphs().map((group) => shown(group.title)),
}));
