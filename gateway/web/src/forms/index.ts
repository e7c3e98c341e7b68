export { DocumentEditor } from "./DocumentEditor";
export { NodePanel } from "./NodePanel";
export { renameNode } from "./rename";
