import { expect, test } from "@playwright/test";
import { App, file } from "../support/app";

const HEADER = "job_id,user,submit_time,wait_time,run_time,gpu_num\n";
// Two GPUs for 90 minutes and half a GPU for 120 make 4 GPU-hours. Four for 30 make 2.
const MARCH = file("march.csv", `${HEADER}1,ann,1772445600,5,90,2\n2,bob,1772449200,0,120,0.5\n`);
const APRIL = file("april.csv", `${HEADER}3,ann,1775124000,1,30,4\n`);

test("a table of jobs shows its totals before it counts, and next month's is read by the saved columns", async ({ page }) => {
  const app = await App.open(page);
  await app.add(MARCH);
  await app.press("Answer in the Data view");
  await expect(page.getByLabel("Column 6 (gpu_num)")).toHaveValue("AllocGPUs");
  await expect(page.getByRole("button", { name: "Read again" })).toHaveCount(0);

  await page.getByLabel("Unit of Wait").selectOption("min");
  await app.settle();
  const unit = page.getByLabel("Unit of Elapsed");
  await unit.selectOption("h");
  await app.settle();
  await expect(page.locator("main")).toContainText(/GPU-hours\s*240/);
  await unit.selectOption("min");
  await app.settle();
  await expect(page.locator("main")).toContainText(/GPU-hours\s*4(?![\d,])/);
  await expect(page.locator('[data-table$=".jobs"]')).toContainText("1 h 30 min");

  await app.press("Read again");
  await app.show("Overview");
  expect(await app.figure("jobs.gpu_hours")).toBe(4);
  await app.add(APRIL);
  expect(await app.figure("jobs.gpu_hours")).toBe(6);

  await app.press("Settings");
  const settings = await app.download("Save settings");
  const later = await App.open(await page.context().newPage());
  await later.add([APRIL, settings]);
  expect(await later.figure("jobs.gpu_hours")).toBe(2);
});
