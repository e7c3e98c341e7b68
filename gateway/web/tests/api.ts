import type { components } from "../src/api/schema";

type Schema = components["schemas"];
export type Role = "admin" | "editor" | "approver" | "viewer" | "caller";

/** The REST API, with one key. A refused call throws. */
export class Api {
  constructor(
    readonly url: string,
    readonly key: string,
  ) {}

  /** A string is sent as it is, which keeps large integers, and FormData as a form. */
  async call<T>(method: string, path: string, body?: unknown): Promise<T> {
    const response = await fetch(this.url + path, {
      method,
      headers: { Authorization: `Bearer ${this.key}` },
      body: typeof body === "string" || body instanceof FormData ? body : JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return (await response.json()) as T;
  }

  get<T>(path: string): Promise<T> {
    return this.call("GET", path);
  }

  post<T>(path: string, body: unknown = {}): Promise<T> {
    return this.call("POST", path, body);
  }

  publish(text: string, secrets?: Record<string, string>): Promise<Schema["registry.PublishResponse"]> {
    return this.post("/v1/definitions:publish", { sources: [{ filename: "test.yaml", text }], secrets });
  }

  /** Runs a published flow until it ends or waits. */
  run(flow: string, input: unknown = "", more: object = {}): Promise<Schema["executor.Run"]> {
    return this.post(`/v1/flows/${encodeURIComponent(flow)}/runs`, { input, wait: true, ...more });
  }

  /** Makes a key, and returns its secret. */
  async createKey(role: Role, name: string = role): Promise<string> {
    return (await this.post<Schema["registry.Key"]>("/v1/keys", { name, role })).secret!;
  }
}
