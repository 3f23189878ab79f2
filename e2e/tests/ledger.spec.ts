import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "@playwright/test";
import { App, SLURM, file } from "../support/app";
import { FIXTURES, ROOT } from "../support/paths";

function fault(name: string) {
  const bytes = readFileSync(`${FIXTURES}/faults/${name}`);
  return file(name.replace("/", "-"), name.endsWith(".gz") ? gunzipSync(bytes) : bytes);
}

test.use({ offline: true });

test("one waste figure in the headline, Top, the job table and Reclaim", async ({ page }) => {
  const app = await App.open(page);
  await app.add([fault("two-wastes/sacct.txt"), fault("two-wastes/utilization.csv.gz")]);
  await expect(page.locator(".answer")).toContainText("8 of 20 allocated GPU-hours");
  expect(await app.figure("waste.gpu_hours")).toBeCloseTo(8, 6);
  await expect(page.locator('[data-figure="jobs.zero_gpu_hours"]')).toBeHidden();
  await page.getByText("All figures").click();
  await expect(page.locator('[data-figure="jobs.zero_gpu_hours"]')).toBeVisible();

  await app.show("Top");
  await app.press("Waste", page.locator("main"));
  await expect(app.table("top_users_by_waste").getByRole("row", { name: /ann/ }).getByRole("cell").nth(1)).toHaveText("8.0");
  await app.show("Jobs");
  await expect(page.getByRole("columnheader", { name: /Wasted GPU-hours/ })).toHaveAttribute("aria-sort", "descending");
  await expect(page.getByRole("row", { name: /ann/ })).toContainText("8.0");
  await app.show("Demand");
  await expect(app.table("reclaim_by_partition")).toContainText("8.0");
});

test("the window is set in Settings, and moves the comparison but not the total", async ({ page }) => {
  const app = await App.open(page);
  await app.add(fault("steady/two-months.txt.gz"));
  await app.press("Settings");
  const end = page.getByLabel("Up to, not including");
  await end.fill("2026-02-16");
  await end.press("Enter");
  await app.settle();
  await page.keyboard.press("Escape");
  expect(await app.figure("waste.gpu_hours")).toBeCloseTo(580, 6);
  await app.show("Change");
  await expect(page.locator(".answer")).toContainText("from 70 GPU-hours in 2–8 Feb 2026 to 70 in 9–15 Feb 2026");
});

test("DuckDB reads a query's Parquet file, with its types and sreport's total", async () => {
  const out = test.info().outputPath("jobs.parquet");
  const query = ["query", `${SLURM}/full_P_D.txt`, "--by", "job", "--format", "parquet", "--out", out];
  execFileSync(`${ROOT}/target/debug/idletally`, query, { stdio: "pipe" });
  const database = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" });
  const connection = await database.connect();
  const sql = `select sum(gpu_hours) * 3600 as seconds, typeof(min(start)) as time, typeof(min(gpus)) as count,
    count(*) filter (start is null) > 0 as has_nulls from read_parquet($1)`;
  const [row] = (await connection.runAndReadAll(sql, [out])).getRowObjects();
  expect(row.seconds).toBeCloseTo(1_949_029, 2);
  expect(row).toMatchObject({ time: "TIMESTAMP WITH TIME ZONE", count: "BIGINT", has_nulls: true });
});
