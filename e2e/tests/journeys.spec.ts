import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { App, DAY, SLURM, file } from "../support/app";
import { FIXTURES } from "../support/paths";

const PRICES = file("pricing.yaml", "currency: USD\ngpu_hour: { A100: 2, H100: 4 }\n");

test.use({ offline: true });

test("from the headline to one finding's curves", async ({ page }) => {
  const app = await App.open(page);
  await app.add(DAY);
  await expect(page.locator('[data-figure="telemetry.waste_cost"]')).toHaveCount(0);
  await app.add(PRICES);
  await expect(page.locator(".answer")).toHaveText("46 of 146 allocated GPU-hours (32%) did no work, about $104.");
  expect(await app.figure("telemetry.waste_cost")).toBeCloseTo(104, 6);

  await app.show("Waste");
  await app.press("By owner");
  await app.press("Pod");
  const [header = [], ...rows] = (await app.download(/as CSV/, app.table("telemetry_by_pod"))).buffer.toString().trim().split("\n").map((line) => line.split(","));
  const truth = JSON.parse(readFileSync(`${FIXTURES}/prometheus-day/truth.json`, "utf8")) as { by_pod: Record<string, Record<string, number>> };
  for (const [pod, classes] of Object.entries(truth.by_pod)) {
    for (const [name, hours] of Object.entries(classes)) expect(Number(rows.find((row) => row[0] === pod)?.[header.indexOf(name)])).toBeCloseTo(hours, 6);
  }

  await app.press("Findings");
  await app.table("findings").getByRole("row", { name: /spin-wait-0/ }).getByRole("cell").last().click();
  const panel = page.locator("main");
  await expect(panel).toContainText("held 1 GPU for 12 h without work: 12 GPU-hours, about $24");
  await expect(panel).toContainText("hung collective");
  await expect(panel.locator("canvas")).toHaveCount(3);
});

test("a chart shows values on hover and saves as a picture, and the table of GPUs opens each", async ({ page }) => {
  const app = await App.open(page);
  await app.add(DAY);
  await page.locator(".chart canvas").first().hover();
  await expect(page.locator(".tooltip")).toContainText("Ghost");
  expect((await app.download("SVG")).buffer.toString()).toContain("Productive");
  expect((await app.download("PNG")).buffer.subarray(1, 4).toString()).toBe("PNG");
  await app.show("GPUs");
  await app.press(/^gpu-node-a GPU-3b27dd58/, app.table("gpus"));
  await expect(app.table("gpu_owners")).toContainText("research/spin-wait-0");
});

test("settings apply at once, refuse wrong values, and come back from their file", async ({ page }) => {
  const app = await App.open(page);
  await app.add(DAY);
  await app.press("Settings");
  const minutes = page.getByLabel("Waste: runs of at least");
  await minutes.fill("soon");
  await minutes.press("Enter");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("Waste: runs of at least");
  await minutes.fill("420");
  await minutes.press("Enter");
  // The two six-hour runs are now brief.
  await expect.poll(() => app.figure("telemetry.waste_gpu_hours")).toBeCloseTo(34, 6);
  const saved = await app.download("Save settings");
  const fresh = await App.open(await page.context().newPage());
  await fresh.add(DAY);
  await fresh.add(saved);
  expect(await fresh.figure("telemetry.waste_gpu_hours")).toBeCloseTo(34, 6);
});

test("from a drop to a downloaded notice", async ({ page }) => {
  const app = await App.open(page);
  await app.add(["sacct.txt", "config.yaml"].map((name) => `${FIXTURES}/jobstats-week/${name}`));
  await app.show("Alerts");
  await app.press("u13806", page.locator("main table"));
  await expect(page.getByRole("heading", { name: "u13806" })).toBeVisible();
  await app.show("Alerts");
  await app.press(/605066/);
  await expect(page.locator(".jobs tbody tr").filter({ hasText: "605066" })).toContainText("u13806");
  await app.show("Alerts");
  await page.getByRole("row", { name: /u13806.*605066/ }).getByRole("cell").last().click();
  const notice = await app.download(/\.eml/, page.getByRole("dialog"));
  expect(notice.name).toMatch(/u13806.*\.eml$/);
  expect(notice.buffer.toString()).toContain("605182");
  expect(notice.buffer.toString()).not.toContain("605073");

  await page.getByRole("dialog").locator("textarea").fill("Can we talk on Monday?");
  expect((await app.download(/\.eml/, page.getByRole("dialog"))).buffer.toString()).toContain("Can we talk on Monday?");
  await app.press("Undo my edits");
  await expect(page.getByRole("dialog").locator("textarea")).toHaveValue(/605182/);
});

test("a bundle opens in a fresh page with the same figures, and its key brings the names back", async ({ page }) => {
  const app = await App.open(page);
  await app.add([`${SLURM}/full_P_D.txt`, ...DAY]);
  await app.show("Share");
  await app.press("Prepare and check the bundle");
  const [bundle, key] = [await app.download("Download the bundle"), await app.download("Download the key")];
  const vendor = await App.open(await page.context().newPage());
  await vendor.add(bundle);
  expect((await vendor.figure("jobs.gpu_hours")) * 3600).toBeCloseTo(1_949_029, 2);
  expect(await vendor.figure("telemetry.waste_gpu_hours")).toBeCloseTo(46, 6);
  await vendor.show("Top");
  await expect(vendor.page.locator("body")).not.toContainText("carol");
  await vendor.add(key);
  await expect(vendor.page.locator("body")).toContainText("carol");
});

test("the report and the workbook download", async ({ page }) => {
  const app = await App.open(page);
  await app.add(`${SLURM}/full_P_D.txt`);
  await app.show("Export");
  const report = (await app.download("Export report")).buffer.toString();
  expect(report).toContain("<svg");
  expect(report).not.toContain("<script");
  expect((await app.download("Workbook (xlsx)")).buffer.toString("latin1")).toContain("xl/workbook.xml");
});
