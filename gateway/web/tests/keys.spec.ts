import { Api, expect, shots, test } from "./fixtures";

test("a key's secret is shown once, and works until the key is revoked", async ({ page, context, api }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.goto("/keys");
  await page.getByRole("button", { name: "New key" }).click();
  await page.getByLabel("Name").fill("night shift");
  await page.getByLabel("Role").selectOption("Approver");
  await page.getByLabel("Expires").selectOption("In 7 days");
  await page.getByRole("button", { name: "Create" }).click();
  await expect(page.getByRole("alert")).toContainText("must be 1 to 63");
  await shots(page, "key-new");
  await page.getByLabel("Name").fill("night-shift");
  await page.getByRole("button", { name: "Create" }).click();
  const secret = await page.getByLabel("Secret").inputValue();
  await page.getByRole("button", { name: "Copy" }).click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(secret);
  await shots(page, "key-secret");
  await page.getByRole("button", { name: "Done" }).click();
  await expect(page.getByRole("row", { name: /night-shift/ })).toContainText("in 7 days");
  expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage, document.body.innerHTML]))).not.toContain(secret);
  await shots(page, "keys");

  const holder = new Api(api.url, secret);
  expect(await holder.get("/v1/me")).toMatchObject({ name: "night-shift", role: "approver" });
  await page.getByRole("button", { name: "Revoke the key night-shift" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
  await expect(page.getByRole("row", { name: /night-shift/ })).toHaveCount(0);
  await expect.poll(() => holder.get("/v1/me").catch(String)).toContain("401");
});

test("the last admin key cannot be revoked", async ({ page }) => {
  await page.goto("/keys");
  await page.getByRole("button", { name: "Revoke the key admin" }).click();
  await expect(page.getByText("You are signed in with it.")).toBeVisible();
  await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
  await expect(page.getByRole("alert")).toContainText("admin key");
});
