import { expect, type Page, test } from "@playwright/test";
import { App, file } from "../support/app";

const HEADER = "JobID|User|Account|State|Submit|Start|End|Elapsed|AllocTRES\n";
/** 2 GPUs for 10 hours, and 4 that have run for 6. */
const MARCH = file(
  "march.txt",
  HEADER +
    "1|ada|physics|COMPLETED|2026-03-03T08:00:00|2026-03-03T08:00:00|2026-03-03T18:00:00|10:00:00|cpu=8,gres/gpu=2\n" +
    "2|bo|biology|RUNNING|2026-03-31T18:00:00|2026-03-31T18:00:00|Unknown|06:00:00|cpu=8,gres/gpu=4\n",
);
/** The second job's whole 20 hours, and 1 GPU for 5. */
const APRIL = file(
  "april.txt",
  HEADER +
    "2|bo|biology|COMPLETED|2026-03-31T18:00:00|2026-03-31T18:00:00|2026-04-01T14:00:00|20:00:00|cpu=8,gres/gpu=4\n" +
    "3|ada|physics|COMPLETED|2026-04-02T08:00:00|2026-04-02T08:00:00|2026-04-02T13:00:00|05:00:00|cpu=8,gres/gpu=1\n",
);
const PRICES = file("pricing.yaml", "currency: USD\ngpu_hour: { default: 3 }\n");

const saveButton = (page: Page) => page.locator("header").getByRole("button", { name: "Save", exact: true });

test.use({ offline: true });

test("a workspace is saved, reopened after a reload, and takes the next month", async ({ page }) => {
  const app = await App.open(page);
  await expect(saveButton(page)).toHaveCount(0);
  await app.add([MARCH, PRICES]);
  await expect(saveButton(page)).toHaveAccessibleDescription(/There are unsaved changes/);
  const march = await app.download("Save");
  expect(march.name).toBe("site.idletally");
  await expect(page.getByRole("status")).toContainText("real names");
  await expect(saveButton(page)).not.toHaveClass(/unsaved/);
  expect(await app.asksBeforeLeaving()).toBe(false);

  await expect(page.locator("html")).toHaveAttribute("data-state", "empty");
  await app.add(march);
  expect(await app.figure("jobs.gpu_hours")).toBe(44);
  await app.show("Export");
  await expect(page.getByText("for a GPU-hour: any model 3.")).toBeVisible();
  await expect(saveButton(page)).not.toHaveClass(/unsaved/);
  await app.add(APRIL);
  await expect(saveButton(page)).toHaveClass(/unsaved/);
  expect(await app.asksBeforeLeaving()).toBe(true);
  const april = await app.download("Save");

  await page.reload();
  await app.add(april);
  expect([await app.figure("jobs.records"), await app.figure("jobs.gpu_hours")]).toEqual([3, 105]);
  await app.show("Data");
  await app.press("Remove april.txt");
  await app.show("Overview");
  expect(await app.figure("jobs.gpu_hours")).toBe(44);
  await expect(saveButton(page)).toHaveClass(/unsaved/);
});

test("downloads say in their names what they are of", async ({ page }) => {
  const app = await App.open(page);
  await app.add([MARCH, APRIL, PRICES]);
  await app.show("Export");
  await expect(page.getByText("Prices: In USD, for a GPU-hour: any model 3.")).toBeVisible();
  const zip = await app.download("CSV (zip)");
  expect(zip.name).toBe("tables-2026-03-03_2026-04-02-UTC-unmeasured-USD.zip");
  expect(zip.buffer.toString("latin1")).toContain("about.txt");

  await app.show("Top");
  await page.locator("[data-table]").getByRole("button", { name: "ada", exact: true }).first().click();
  const basis = "-2026-03-03_2026-04-02-filtered-user-ada-UTC-unmeasured-USD";
  const chart = page.locator("figure.chart").first();
  await chart.getByRole("button", { name: "Table" }).click();
  const name = await chart.getAttribute("data-chart");
  for (const [button, extension] of [
    [/^PNG$/, "png"],
    [/^SVG$/, "svg"],
    [/as CSV$/, "csv"],
  ] as const) {
    const download = page.waitForEvent("download");
    await chart.getByRole("button", { name: button }).click();
    expect((await download).suggestedFilename()).toBe(`${name ?? ""}${basis}.${extension}`);
  }
});

test("a workspace that is cut off is refused, and what is loaded stays", async ({ page }) => {
  const app = await App.open(page);
  await app.add([MARCH, APRIL]);
  const { buffer } = await app.download("Save");
  await page.reload();
  await app.add(MARCH);
  await app.add(file("cut.idletally", buffer.subarray(0, -20)));
  await expect(page.getByRole("alert")).toContainText("cut off");
  expect(await app.figure("jobs.gpu_hours")).toBe(44);
});

test("the saved sample is still the sample, and gives way to real files", async ({ page }) => {
  const app = await App.open(page);
  await app.press("Try sample data");
  const waste = await app.figure("waste.gpu_hours");
  const sample = await app.download("Save");
  expect(sample.name).toBe("sample.idletally");
  await page.reload();
  await app.add(sample);
  await expect(page.locator("header").getByText("Sample data")).toBeVisible();
  expect(await app.figure("waste.gpu_hours")).toBeCloseTo(waste, 6);
  await app.add(MARCH);
  await expect(page.locator("header").getByText("Sample data")).toHaveCount(0);
  expect(await app.figure("jobs.gpu_hours")).toBe(44);
});
