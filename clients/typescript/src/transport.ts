import { readFileSync } from "node:fs";
import { isIPv4 } from "node:net";
import type { Transport } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";

// Pings find a server that has frozen, and keep an idle stream open through proxies.
const pingIntervalMs = 20_000;

/** Where the server is. An omitted field takes the variable that the command line reads. */
export interface Config {
  /** The gRPC address as HOST:PORT: HEADRACE_SERVER, or else 127.0.0.1:9090. */
  server?: string;
  /** An API key or an OIDC token: HEADRACE_API_KEY. */
  key?: string;
  /** HEADRACE_SERVER_TLS, or else "auto", which is TLS unless the server is on loopback and there is no CA. */
  tls?: "on" | "off" | "auto";
  /** The PEM file that the server is verified against: HEADRACE_SERVER_CA, or else Node's roots. */
  ca?: string;
  /** Bounds the sum of the pauses between a call's attempts. A minute if omitted. */
  patienceMs?: number;
}

/** Checks the settings, and returns a transport that sends the key with every call. */
export function openTransport(config: Config): { transport: Transport; sessions: Http2SessionManager } {
  const server = setting(config.server, "HEADRACE_SERVER", "127.0.0.1:9090");
  const host = /^(\[[^/\]]+\]|[^/:@?#\\\s]+):\d+$/.exec(server)?.[1];
  if (!host) throw new TypeError(`the server "${server}" is not HOST:PORT, such as 127.0.0.1:9090`);
  const key = setting(config.key, "HEADRACE_API_KEY");
  if (!/^[!-~]+$/.test(key)) throw new TypeError("the key is missing or malformed; give one, or set HEADRACE_API_KEY");
  const caFile = setting(config.ca, "HEADRACE_SERVER_CA");
  const secure = speaksTls(host, setting(config.tls, "HEADRACE_SERVER_TLS", "auto"), caFile);
  const ca = caFile ? readFileSync(caFile, "utf8") : undefined;
  if (ca?.includes("-----BEGIN CERTIFICATE-----") === false) throw new TypeError(`${caFile} holds no PEM certificate`);

  const baseUrl = `${secure ? "https" : "http"}://${server}`;
  const sessions = new Http2SessionManager(baseUrl, { pingIntervalMs, pingTimeoutMs: pingIntervalMs }, { ca, rejectUnauthorized: true });
  const transport = createGrpcTransport({
    baseUrl,
    sessionManager: sessions,
    interceptors: [
      (next) => (request) => {
        request.header.set("authorization", `Bearer ${key}`);
        return next(request);
      },
    ],
  });
  return { transport, sessions };
}

function setting(given: string | undefined, variable: string, usual = ""): string {
  return given?.trim() || process.env[variable]?.trim() || usual;
}

/** Sends a key off the machine in clear only when told to. */
function speaksTls(host: string, mode: string, ca: string): boolean {
  if (!["on", "off", "auto"].includes(mode)) throw new TypeError(`TLS must be on, off or auto, not "${mode}"`);
  if (mode === "off" && ca) throw new TypeError("a CA has no use with TLS off; leave one out");
  const loopback = host.toLowerCase() === "localhost" || host === "[::1]" || (isIPv4(host) && host.startsWith("127."));
  return mode === "auto" ? ca !== "" || !loopback : mode === "on";
}
