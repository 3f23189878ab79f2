import path from "node:path";
import { expect, type Page, test } from "@playwright/test";
import { App, SLURM, type Upload } from "../support/app";
import { FIXTURES } from "../support/paths";

const WEEK = path.join(FIXTURES, "jobstats-week/sacct.txt");

async function prepare(app: App): Promise<void> {
  await app.show("Share");
  await app.press("Prepare and check the bundle");
  await expect(app.page.getByText("Both checks passed.")).toBeInViewport();
}

async function share(app: App): Promise<{ bundle: Upload; key: Upload }> {
  await prepare(app);
  return { bundle: await app.download("Download the bundle"), key: await app.download("Download the key") };
}

async function fresh(page: Page, files: Upload[]): Promise<App> {
  const app = await App.open(await page.context().newPage());
  await app.add(files);
  return app;
}

async function users(app: App): Promise<string> {
  await app.show("Top");
  return app.table("top_users_by_use").innerText();
}

async function chooseDays(app: App, first: string, last: string): Promise<void> {
  await app.page.getByLabel("First day").fill(first);
  await app.settle();
  await app.page.getByLabel("Last day").fill(last);
  await app.settle();
}

test("a bundle opens on the sender's period and totals, and warns beyond them", async ({ page }) => {
  const sender = await App.open(page);
  await sender.add(WEEK);
  await chooseDays(sender, "2026-03-03", "2026-03-04");
  const hours = await sender.figure("waste.allocated_gpu_hours");
  expect(Math.round(hours)).toBe(1889);

  const vendor = await fresh(page, [(await share(sender)).bundle]);
  expect(await vendor.figure("waste.allocated_gpu_hours")).toBeCloseTo(hours, 6);
  await expect(vendor.page.getByLabel("First day")).toHaveValue("2026-03-03");
  await expect(vendor.page.getByLabel("Last day")).toHaveValue("2026-03-04");
  const warning = vendor.page.getByText("these are not the sender's figures");
  await expect(warning).toHaveCount(0);
  await vendor.press("Clear");
  await expect(warning).toBeVisible();
  await vendor.press("Back to the bundle's selection");
  expect(await vendor.figure("waste.allocated_gpu_hours")).toBeCloseTo(hours, 6);
});

test("one user's bundle has the sender's coverage, with the key and without it", async ({ page }) => {
  const sender = await App.open(page);
  await sender.press("Try sample data");
  await sender.filter("User", "u20115");
  const coverage = await sender.figure("telemetry.coverage");
  const { bundle, key } = await share(sender);

  const vendor = await fresh(page, [bundle]);
  expect(await vendor.figure("telemetry.coverage")).toBeCloseTo(coverage, 6);
  await vendor.add(key);
  await expect(vendor.page.locator(".chip")).toHaveText("User: u20115 ×");
  expect(await vendor.figure("telemetry.coverage")).toBeCloseTo(coverage, 6);
  await vendor.show("Data");
  await vendor.press(`Remove ${key.name}`);
  await expect(vendor.page.locator("body")).not.toContainText("u20115");
  await vendor.show("Overview");
  expect(await vendor.figure("telemetry.coverage")).toBeCloseTo(coverage, 6);
});

test("a key that was not saved is kept, and leaving asks first", async ({ page }) => {
  const app = await App.open(page);
  await app.add(`${SLURM}/full_P_D.txt`);
  await prepare(app);
  const bundle = await app.download("Download the bundle");
  await app.show("Top");
  await page.locator('main .segments [aria-pressed="false"]').first().click();
  await app.show("Share");
  await expect(page.getByRole("button", { name: "Download the key" })).toBeVisible();
  expect(await app.asksBeforeLeaving()).toBe(true);

  // Another policy withdraws the receipt, and another bundle has another key. Neither takes this key along.
  await page.getByLabel("Include prices").check();
  await expect(page.getByText("Both checks passed.")).toHaveCount(0);
  const next = await share(app);
  await expect(page.locator(".reminders .notice")).toHaveText([new RegExp(`The key of ${bundle.name} is not saved`)]);
  const key = await app.download("Save the key");
  expect(key.name).toBe(bundle.name.replace(/zip$/, "key.json"));
  expect(key.name).not.toBe(next.key.name);
  expect(await users(await fresh(page, [bundle, key]))).toContain("carol");
  await app.show("Data");
  await app.press("Start over");
  expect(await app.asksBeforeLeaving()).toBe(false);
});

test("another bundle's key is refused, naming both", async ({ page }) => {
  const sender = await App.open(page);
  await sender.add(`${SLURM}/full_P_D.txt`);
  const first = await share(sender);
  await page.getByLabel("Include prices").check();
  const second = await share(sender);

  const vendor = await fresh(page, [second.key, first.bundle]);
  const alert = vendor.page.getByRole("alert");
  await expect(alert).toContainText(second.key.name);
  await expect(alert).toContainText(first.bundle.name);
  expect(await users(vendor)).not.toContain("carol");
  await vendor.press("Dismiss");
  await vendor.add(first.key);
  await expect(alert).toBeEmpty();
  expect(await users(vendor)).toContain("carol");
});

test("with the key, search finds either name and aggregates get theirs back", async ({ page }) => {
  const sender = await App.open(page);
  await sender.add(WEEK);
  const { bundle, key } = await share(sender);
  const { aliases } = JSON.parse(key.buffer.toString()) as { aliases: Record<string, string> };
  const [alias, name] = Object.entries(aliases).find(([own]) => own.startsWith("user-")) ?? ["no user", "no user"];

  const alone = await fresh(page, [key]);
  await alone.show("Share");
  await alone.page.locator("main").getByRole("searchbox").fill(alias);
  await expect(alone.table("aliases")).toContainText(name);

  await alone.add(bundle);
  await alone.show("Jobs");
  for (const text of [alias, name]) {
    await alone.page.locator("main").getByRole("searchbox").fill("nobody at all");
    await expect(alone.page.locator(".jobs")).not.toContainText(name);
    await alone.page.locator("main").getByRole("searchbox").fill(text);
    await expect(alone.page.locator(".jobs")).toContainText(name);
  }

  await page.getByLabel("Aggregates only").check();
  const sums = await share(sender);
  const vendor = await fresh(page, [sums.bundle]);
  await expect(vendor.table("aggregates")).toContainText("partition-");
  await vendor.add(sums.key);
  await expect(vendor.table("aggregates")).not.toContainText("partition-");
});
