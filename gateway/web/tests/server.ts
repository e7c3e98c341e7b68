import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const binary = process.env.HEADRACE_BINARY ?? join(import.meta.dirname, "../../../bin/headrace");

export interface Server {
  url: string;
  grpc: string;
  /** The admin key of the workspace `default`. */
  operatorKey: string;
  /** The sign-in link that it printed. */
  link: string;
  /** Kills it, and starts it on the same address and data once `meanwhile` has resolved. */
  restart(meanwhile: () => Promise<unknown>): Promise<void>;
  stop(): Promise<void>;
}

async function launch(folder: string, address: string): Promise<{ ready: Record<string, string>; kill(): Promise<unknown> }> {
  const flags = [
    `--model-prices=${join(folder, "prices.yaml")}`,
    `--http-addr=${address}`,
    "--grpc-addr=127.0.0.1:0",
    "--egress-allow=127.0.0.1/32",
    "--model=mock/chat",
    "--model-tries=1",
  ];
  const child = spawn(binary, ["serve", "--json", "--log-level=error", `--data-dir=${folder}`, ...flags], {
    env: { PATH: process.env.PATH, HOME: folder },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ready = await new Promise<Record<string, string>>((resolve, reject) => {
    let text = "";
    child.on("error", (error) => reject(new Error(`${error.message}: run make build, or set HEADRACE_BINARY`)));
    child.on("exit", (code) => reject(new Error(`headrace serve exited with ${code}`)));
    child.stdout.on("data", (piece: Buffer) => {
      text += piece.toString();
      if (text.trimEnd().endsWith("}")) resolve(JSON.parse(text) as Record<string, string>);
    });
  });
  const exited = once(child, "exit");
  return { ready, kill: () => (child.kill("SIGKILL"), exited) };
}

/** Starts `headrace serve` on loopback. It inherits no key, provider or collector from the environment. */
export async function startServer(): Promise<Server> {
  const folder = await mkdtemp(join(tmpdir(), "headrace-console-"));
  await writeFile(join(folder, "prices.yaml"), "mock/priced: {input: 10, output: 40}\n");
  let running = await launch(folder, "127.0.0.1:0");
  const { ready } = running;
  return {
    url: `http://${ready.http_addr}`,
    get grpc() {
      return running.ready.grpc_addr!;
    },
    operatorKey: ready.admin_key!,
    link: ready.console_url!,
    async restart(meanwhile) {
      await running.kill();
      try {
        await meanwhile();
      } finally {
        running = await launch(folder, ready.http_addr!);
      }
    },
    async stop() {
      await running.kill();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
