import { expect, test } from "@playwright/test";
import { App, file } from "../support/app";

/** Jobs of a minute that are submitted together and take turns on one GPU. */
function turns(count: number): string {
  const start = 1_772_409_600;
  const row = (_: unknown, turn: number) => `${turn + 1}|ann|gpu|${start}|${start + 60 * turn}|${start + 60 * turn + 60}|gres/gpu=1|n1\n`;
  return "JobID|User|Partition|Submit|Start|End|AllocTRES|NodeList\n" + Array.from({ length: count }, row).join("");
}

test("a verdict leads to a what-if, which takes what is typed", async ({ page }) => {
  const app = await App.open(page);
  // 0 + 1 + … + 119 minutes are 119 hours. Two GPUs make it twice 0 + … + 59, and four make it four times 0 + … + 29.
  await app.add(file("sacct.txt", turns(120)));
  await app.show("Capacity");
  await expect(page.locator(".answer")).toHaveText("gpu: buy.");
  await app.press("Adding 1 GPU", app.table("wait_options"));
  await expect(page.locator(".answer")).toContainText("about 59 GPU-hours in gpu, against 119 recorded");

  const field = page.getByLabel("GPUs added to gpu");
  await app.type(field, "three\n");
  await expect(page.locator("main")).toContainText("is not a whole number of GPUs");
  await app.type(field, "3\n");
  await expect(page.locator(".answer")).toContainText("With 3 more GPUs in gpu, jobs would have waited about 29 GPU-hours");

  await app.search("120");
  await app.press(/./, app.table("search").locator("tbody"));
  await expect(page.locator("main")).toContainText("It waited 1 h 59 min. All that time, too few GPUs were free.");
  await expect(app.table("pool_holders")).toContainText("ann");
});

test("an idle policy lists the jobs that it would have killed wrongly", async ({ page }) => {
  const app = await App.open(page);
  await app.press("Try sample data");
  await app.show("Idle policy");
  const wrong = app.table("idle_policies").locator("tbody tr").first().locator("td, th").nth(4).getByRole("button");
  const count = Number(await wrong.innerText());
  await wrong.click();
  await expect(page.getByLabel("Only those killed wrongly")).toBeChecked();
  await app.settle();
  await expect(page.locator(".answer")).toContainText(`${count} of them worked later`);
  await app.press(/./, app.table("idle_policy_jobs").locator("tbody"));
  await expect(page.getByRole("heading", { name: /^Job \d+/ })).toBeVisible();
});

test("long work waits to be asked, shows its progress and can be cancelled", async ({ page }) => {
  const app = await App.open(page);
  await app.add(file("sacct.txt", turns(300_000)));
  await app.show("Capacity");
  await page.getByRole("button", { name: "Work it out" }).click();
  await expect(page.getByRole("progressbar", { name: "Working out why jobs waited" })).toBeVisible();
  await app.press("Cancel");
  await expect(page.getByRole("progressbar")).toHaveCount(0);
  await expect(app.table("wait_causes")).toHaveCount(0);
  await page.getByRole("button", { name: "Work it out" }).click();
  await expect(page.locator("main")).toContainText("Jobs waited 749,997,500 GPU-hours", { timeout: 120_000 });
});
