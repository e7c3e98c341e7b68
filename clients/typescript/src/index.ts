export { Client, type CallOptions, type Decision, type RunOptions, type WatchOptions } from "./client.js";
export { HeadraceError } from "./errors.js";
export * from "./gen/headrace/executor/v1/resources_pb.js";
export { decode, JsonText, type Json } from "./json.js";
export { Transcript } from "./transcript.js";
export type { Config } from "./transport.js";
export { Code } from "@connectrpc/connect";
