import { execFileSync } from "node:child_process";
import type { Page } from "@playwright/test";
import { Api, expect, shots, test as shared } from "./fixtures";
import { binary } from "./server";

// Redefining the fixture gives this file a server of its own, whose printed link has not expired while other files ran.
const test = shared.extend({ server: [({ server }, use) => use(server), { scope: "worker" }] });

const field = "API key, OIDC token or sign-in link";
const gated = "name: gated\nnodes: [{name: S, start: {}}, {name: Gate, approval: {message: Go on?}}, {name: O, output: {}}]";

async function linkFor(api: Api): Promise<string> {
  return `/sign-in#code=${(await api.post<{ code: string }>("/v1/sign-in-codes")).code}`;
}

async function paste(page: Page, text: string): Promise<void> {
  await page.getByLabel(field).fill(text);
  await page.getByRole("button", { name: "Sign in" }).click();
}

test.describe("signed out", () => {
  test.use({ role: null });

  test("the printed link signs in once, and signing out revokes its key", async ({ page, server }) => {
    await page.goto(server.link);
    await expect(page).toHaveURL("/flows");
    const key = await page.evaluate(() => localStorage.getItem("headrace.key")!);
    await page.evaluate(() => sessionStorage.setItem("cached", "a run's answer"));
    await page.getByRole("button", { name: "Account: admin in default" }).click();
    await page.getByRole("button", { name: "Sign out" }).click();
    await expect(page.getByLabel(field)).toBeVisible();
    await shots(page, "sign-in");
    expect(await page.evaluate(() => [localStorage.getItem("headrace.key"), sessionStorage.getItem("cached")])).toEqual([null, null]);
    await expect.poll(() => new Api(server.url, key).get("/v1/me").catch(String)).toContain("KEY_INVALID");

    await page.goto(server.link);
    await expect(page.getByRole("alert")).toContainText("has been used");
    await expect(page).toHaveURL("/sign-in");
    await shots(page, "sign-in-used");
    await paste(page, server.operatorKey);
    await expect(page).toHaveURL("/flows");
  });

  test("the command's link has its caller's role, and leads back to the address that was asked for", async ({ page, server, api }) => {
    const env = { HEADRACE_SERVER: server.grpc, HEADRACE_API_KEY: await api.createKey("viewer", "vera") };
    await page.goto("/usage?days=7");
    await expect(page.getByLabel(field)).toBeVisible();
    await page.goto(execFileSync(binary, ["console", "--public-url", server.url], { env, encoding: "utf8" }).trim());
    await expect(page.getByRole("button", { name: "Account: vera" })).toBeVisible();
    await expect(page).toHaveURL("/usage?days=7");
    await expect(page.getByRole("link", { name: "Keys", exact: true })).toHaveCount(0);
  });

  test("a wrong key is refused, and a revoked one leads back to sign-in at the same address", async ({ page, api }) => {
    await page.goto("/approvals");
    await paste(page, "hr_wrong");
    await expect(page.getByRole("alert")).toContainText("wrong or has been revoked");
    await paste(page, "hr_ключ");
    await expect(page.getByRole("alert")).toContainText("Copy it again");
    await paste(page, ` Bearer ${await api.createKey("approver")} `);
    await expect(page.getByRole("button", { name: "Account: approver" })).toBeVisible();
    await api.call("DELETE", "/v1/keys/approver");
    await expect(page.getByText("has expired or was revoked")).toBeVisible({ timeout: 40_000 }); // The page finds out at its next refresh.
    await paste(page, api.url + (await linkFor(api)));
    await expect(page.getByRole("button", { name: "Account: admin" })).toBeVisible();
    await expect(page).toHaveURL("/approvals");
  });

  test("a caller is told what it lacks", async ({ page, api }) => {
    await page.goto("/");
    await paste(page, await api.createKey("caller", "billing-api"));
    await expect(page.getByText("may not list flows")).toContainText("billing-api has the role caller");
    await shots(page, "caller");
    await page.getByRole("button", { name: "Sign in with another key" }).click();
    await expect(page.getByLabel(field)).toBeVisible();
  });
});

test("a link replaces a sign-in only if the person agrees", async ({ page, api }) => {
  const link = await linkFor(new Api(api.url, await api.createKey("editor", "eddie")));
  await page.goto(link);
  await page.getByRole("button", { name: "Stay signed in" }).click();
  await expect(page.getByRole("button", { name: "Account: admin" })).toBeVisible();
  await page.goto(link);
  await expect(page.getByRole("button", { name: "Use the link" })).toBeVisible();
  await shots(page, "switch");
  await page.getByRole("button", { name: "Use the link" }).click();
  await expect(page.getByRole("button", { name: "Account: eddie" })).toBeVisible();
});

test("signing out in one tab signs out the others", async ({ page, context }) => {
  const other = await context.newPage();
  await other.goto("/runs");
  await expect(other.getByRole("button", { name: "Account" })).toBeVisible();
  await page.goto("/");
  await page.getByRole("button", { name: "Account" }).click();
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(other.getByLabel(field)).toBeVisible();
});

test("the theme is kept, and approvals are counted", async ({ page, api }) => {
  await api.publish(gated);
  await Promise.all([api.run("gated"), api.run("gated")]);
  await page.goto("/");
  await expect(page.getByRole("link", { name: "Approvals 2 waiting" })).toBeVisible();
  await page.getByRole("link", { name: "Approvals" }).click();
  await page.getByRole("button", { name: "Approve", exact: true }).first().click();
  await expect(page.getByRole("link", { name: "Approvals 1 waiting" })).toBeVisible();
  await page.getByRole("button", { name: "Account" }).click();
  await shots(page, "menu");
  await page.getByRole("button", { name: "Dark" }).click();
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  expect(await page.evaluate(async () => (await fetch("/assets/licenses.txt")).text())).toContain("react-dom");
});

test("a phone reaches every section without scrolling sideways", async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await page.goto("/");
  const navigation = page.getByRole("navigation", { name: "Sections" });
  await navigation.getByRole("button", { name: "Menu" }).click();
  await navigation.getByRole("link", { name: "Usage" }).click();
  await expect(page).toHaveURL("/usage");
  await expect(page.getByRole("button", { name: "Sign out" })).toBeHidden();
  expect(await navigation.evaluate((bar) => bar.scrollWidth - bar.clientWidth)).toBe(0);
});

test("a part that is gone after an upgrade asks for a reload", async ({ page }) => {
  await page.goto("/flows");
  await expect(page.getByRole("heading", { name: "Flows", exact: true })).toBeVisible();
  await page.route("**/assets/*.js", (route) => route.fulfill({ status: 404 }));
  await page.getByRole("link", { name: "Usage" }).click();
  await expect(page.getByRole("alert")).toContainText("has been upgraded");
  await shots(page, "upgraded");
  await page.unrouteAll();
  await page.getByRole("button", { name: "Reload" }).click();
  await expect(page.getByRole("link", { name: "Usage" })).toHaveAttribute("aria-current", "page");
  await expect(page.getByText("has been upgraded")).toHaveCount(0);
});
