import createClient from "openapi-fetch";
import { fromJson, toJson } from "./json";
import { getKey, setKey } from "./key";
import type { components, paths } from "./schema";

/** The API's messages, such as `Schema["executor.Run"]`. */
export type Schema = components["schemas"];

/** A refused call. A server that could not be reached has the status 0. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly details: Schema["Error"]["details"] = [],
  ) {
    super(message);
  }

  /** A constant such as FLOW_NOT_FOUND. */
  get reason(): string {
    return this.details[0]?.reason ?? "";
  }
}

async function refusal(response: Response): Promise<ApiError> {
  const body = (await response.json().catch(() => ({}))) as Partial<Schema["Error"]>;
  return new ApiError(body.message ?? `The server answered with the status ${response.status}.`, response.status, body.details);
}

/** `fetch` with the key. It throws an ApiError unless the call succeeded. For streams and files; the rest goes through `api`. */
export async function send(input: Request | string, init?: RequestInit): Promise<Response> {
  const request = new Request(input, init);
  if (!request.headers.has("Authorization")) request.headers.set("Authorization", `Bearer ${getKey()}`);
  const response = await fetch(request).catch((error: unknown) => {
    throw request.signal.aborted ? error : new ApiError("The server cannot be reached.", 0);
  });
  if (response.ok) return response;
  const error = await refusal(response);
  // A provider can refuse a connection's key too, and a late answer may concern an earlier key.
  const ours = /^(KEY|TOKEN)_/.test(error.reason) && request.headers.get("Authorization") === `Bearer ${getKey()}`;
  if (error.status === 401 && ours) setKey(null, "Your key has expired or was revoked. Sign in again to go on where you were.");
  throw error;
}

async function sendExactly(request: Request): Promise<Response> {
  const response = await send(request);
  // Without a length, openapi-fetch would parse the body itself and round its numbers.
  const text = await response.text();
  const whole = new Response(text, { headers: { "Content-Length": String(text.length) } });
  return Object.assign(whole, { json: async () => fromJson(text) });
}

/** The typed REST API: `await data(api.GET("/v1/runs/{id}", { params: { path: { id } } }))`. */
export const api = createClient<paths>({ baseUrl: location.origin, fetch: sendExactly, bodySerializer: (body) => toJson(body) });

export async function data<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}
