import { askToPublish, button, create, greet, openYaml, publish, stored, write, yaml } from "./editing";
import { Api, expect, shots, test } from "./fixtures";

const mine = greet.replace("Hello", "Mine");
const described = (text: string): string => text.replace("Says hello.", "Theirs.");

test.beforeEach(({ api }) => api.publish(greet));

test("two people's changes to different lines are merged", async ({ page, api }) => {
  const colleague = new Api(api.url, await api.createKey("editor", "night-shift"));
  await openYaml(page);
  await write(page, mine);
  await colleague.publish(described(greet));
  const dialog = await askToPublish(page);
  await expect(dialog).toContainText("night-shift published revision 2");
  await expect(dialog.getByRole("figure", { name: "Their changes" }).getByRole("insertion")).toHaveText("description: Theirs.");
  await shots(page, "conflict");
  await button(dialog, "Merge both").click();
  await button(dialog, "Publish").click();
  await expect(page.getByText("Published revision 3.")).toBeVisible();
  expect((await stored(api)).source).toBe(described(mine));
});

test("a change that comes while the dialog is open is caught, and a clash is left to the author", async ({ page, api }) => {
  await openYaml(page);
  await write(page, mine);
  const dialog = await askToPublish(page);
  await expect(dialog).toContainText("replaces revision 1");
  await api.publish(greet.replace("Hello", "Theirs"));
  await button(dialog, "Publish").click();
  await button(dialog, "Merge both").click();
  await expect(yaml(page)).toContainText(/<<<<<<< yours.*Mine.*=======.*Theirs.*>>>>>>> theirs/s);
  await expect(button(page, "Publish")).toBeDisabled();
  expect((await stored(api)).revision).toBe(2);
  await write(page, greet.replace("Hello", "Ours"));
  await publish(page);
  expect((await api.run("greet")).output).toBe("Ours");
});

test("a moved alias is no conflict, and a deletion loses no work", async ({ page, api }) => {
  await openYaml(page);
  await write(page, mine);
  await api.post("/v1/definitions/flow/greet:setAlias", { alias: "prod" });
  await publish(page);
  await write(page, described(mine));
  await api.call("DELETE", "/v1/definitions/flow/greet");
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("has been deleted");
  await publish(page);
  expect((await stored(api)).source).toBe(described(mine));
});

test("the second to create a name is told", async ({ page, api }) => {
  await create(page, "fresh");
  const theirs = greet.replace("name: greet", "name: fresh");
  await api.publish(theirs);
  const dialog = await askToPublish(page);
  await expect(dialog).toContainText("The flow fresh exists already");
  await button(dialog, "Keep mine").click();
  await button(dialog, "Publish").click();
  await expect(page.getByText("Published revision 2.")).toBeVisible();
  expect((await stored(api, "fresh@1")).source).toBe(theirs);
});

test("unpublished work survives a reload, and still knows its base", async ({ page, api }) => {
  await openYaml(page);
  await write(page, mine);
  await api.publish(described(greet));
  await openYaml(page);
  await expect(yaml(page)).toContainText("Mine");
  await shots(page, "newer");
  await button(page, "Compare").click();
  await button(page, "Take theirs").click();
  await expect(yaml(page)).toContainText("Theirs.");
  await button(page, "Undo").click();
  await expect(yaml(page)).toContainText("Mine");
  await expect(page.getByRole("alert")).toContainText("which your changes do not include");
  await button(page, "Discard changes").click();
  await openYaml(page);
  await expect(yaml(page)).toContainText("template: Hello");
});

test("two tabs keep a draft each", async ({ page, context, api }) => {
  await openYaml(page);
  await write(page, mine);
  const second = await context.newPage();
  await openYaml(second);
  await expect(yaml(second)).toContainText("Mine");
  await write(second, described(greet));
  await expect(second.getByRole("alert")).toContainText("Another tab");
  await openYaml(page);
  await openYaml(second);
  await expect(yaml(page)).toContainText("Mine");
  await expect(yaml(second)).toContainText("Theirs.");
  await publish(second);

  await page.close();
  await button(second, "See that draft").click();
  await button(second, "Open that draft").click();
  const dialog = await askToPublish(second);
  await button(dialog, "Merge both").click();
  await button(dialog, "Publish").click();
  await expect(dialog).toBeHidden();
  expect((await stored(api)).source).toBe(described(mine));
});

test("a draft stays in its workspace", async ({ page, server }) => {
  await create(page, "private");
  await page.evaluate((key) => localStorage.setItem("headrace.key", key), server.operatorKey);
  await page.reload();
  await expect(page.getByText("There is no flow named private")).toBeVisible();
});

test("full storage is said, and the work can still be published", async ({ page, api }) => {
  await openYaml(page);
  await page.evaluate(() => {
    for (let size = 1 << 23; size >= 1; size >>= 1) {
      try {
        localStorage.setItem(`filler ${size}`, "x".repeat(size));
      } catch {
        // A smaller piece may fit.
      }
    }
  });
  await write(page, mine);
  await expect(page.getByRole("alert")).toContainText("storage is full");
  await page.getByRole("link", { name: "All flows" }).click();
  await page.getByRole("table", { name: "Drafts" }).getByRole("link").click();
  await publish(page);
  await expect(page.getByRole("alert")).toBeHidden();
  expect((await stored(api)).source).toBe(mine);
});
