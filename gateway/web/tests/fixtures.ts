import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test as base, type BrowserContext, expect, type Page } from "@playwright/test";
import { Api, type Role } from "./api";
import { MockModel } from "./model";
import { type Server, startServer } from "./server";

export { Api } from "./api";
export { gate } from "./model";
export { expect };

const web = join(import.meta.dirname, "..");

interface Fixtures {
  /** Whom the page is signed in as: `test.use({ role: "viewer" })`, or null for nobody. */
  role: Role | null;
  /** The API as an admin of a workspace that is new for each test. */
  api: Api;
  /** A scripted model. Asking for it publishes the connection `mock`, whose `mock/chat` is the server's default model. */
  model: MockModel;
}

/** Serves the console's own files from dist, so that a change needs no new binary. */
async function serveFromDisk(context: BrowserContext, origin: string): Promise<void> {
  const headers = { "Content-Security-Policy": readFileSync(join(web, "policy.txt"), "utf8").trim() };
  await context.grantPermissions(["local-network-access"]);
  await context.route(
    (url) => url.origin === origin && !url.pathname.startsWith("/v1/"),
    (route) => {
      const { pathname } = new URL(route.request().url());
      return route.fulfill({ headers, path: join(web, "dist", pathname.startsWith("/assets/") ? pathname : "index.html") });
    },
  );
}

/** Collects what no page may do: break the policy, throw, or ask another host. */
async function watch(context: BrowserContext, origin: string): Promise<string[]> {
  const faults: string[] = [];
  context.on("weberror", (error) => faults.push(`uncaught: ${error.error().stack}`));
  context.on("request", (request) => {
    if (new URL(request.url()).origin !== origin) faults.push(`request to ${request.url()}`);
  });
  await context.exposeFunction("reportViolation", (text: string) => faults.push(text));
  await context.addInitScript(
    `addEventListener("securitypolicyviolation", (e) => reportViolation(e.violatedDirective + " blocked " + e.blockedURI + " in " + e.sourceFile))`,
  );
  return faults;
}

export const test = base.extend<Fixtures, { server: Server }>({
  server: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const server = await startServer();
      await use(server);
      await server.stop();
    },
    { scope: "worker" },
  ],
  role: ["admin", { option: true }],
  baseURL: ({ server }, use) => use(server.url),
  api: async ({ server }, use) => {
    const name = `team-${randomUUID().slice(0, 8)}`;
    const { secret } = await new Api(server.url, server.operatorKey).post<{ secret: string }>("/v1/workspaces", { name });
    await use(new Api(server.url, secret));
  },
  model: async ({ api }, use) => {
    const model = new MockModel();
    await model.start();
    await api.publish(`kind: connection\nname: mock\ntype: local\nbase_url: ${model.url}\n`);
    await use(model);
    model.stop();
  },
  storageState: async ({ api, role }, use) => {
    const key = role === "admin" ? api.key : role && (await api.createKey(role, `the-${role}`));
    await use({ cookies: [], origins: key ? [{ origin: api.url, localStorage: [{ name: "headrace.key", value: key }] }] : [] });
  },
  context: async ({ context, server }, use) => {
    if (process.env.CONSOLE_FROM_DISK) await serveFromDisk(context, server.url);
    const faults = await watch(context, server.url);
    await use(context);
    expect(faults).toEqual([]);
  },
});

/** Saves NAME-{light,dark}-{wide,narrow}.png in the folder CONSOLE_SHOTS. Without that variable it does nothing. */
export async function shots(page: Page, name: string): Promise<void> {
  const folder = process.env.CONSOLE_SHOTS;
  if (!folder) return;
  const before = page.viewportSize()!;
  for (const [size, viewport] of Object.entries({ wide: { width: 1440, height: 900 }, narrow: { width: 390, height: 844 } })) {
    await page.setViewportSize(viewport);
    for (const colorScheme of ["light", "dark"] as const) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(folder, `${name}-${colorScheme}-${size}.png`), animations: "disabled" });
    }
  }
  await page.setViewportSize(before);
  await page.emulateMedia({ colorScheme: "light" });
}
