import { readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "@playwright/test";
import { App, DAY, SLURM, file } from "../support/app";
import { LARGE_JOBS, writeLargeExport } from "../support/large";
import { DIST, FILE_URL } from "../support/paths";
import { serve } from "../support/server";

const FULL = `${SLURM}/full_P_D.txt`;

test("a sacct export gives sreport's totals: in all, for October and per user", async ({ page }) => {
  const app = await App.open(page);
  await app.add(FULL);
  await expect(page.locator("html")).toHaveAttribute("data-state", "ready");
  expect((await app.figure("jobs.cpu_hours")) * 3600).toBeCloseTo(12_440_285, 2);
  expect((await app.figure("jobs.gpu_hours")) * 3600).toBeCloseTo(1_949_029, 2);

  await page.locator("#period").selectOption({ label: "October 2026" });
  await expect.poll(async () => Math.round((await app.figure("jobs.cpu_hours")) * 3600)).toBe(8_660_020);
  expect((await app.figure("jobs.gpu_hours")) * 3600).toBeCloseTo(1_133_382, 2);

  const truth = JSON.parse(readFileSync(`${SLURM}/truth.json`, "utf8")) as {
    totals: { all_records: { by_user: Record<string, { gpu_alloc_s: number }> } };
  };
  for (const [user, totals] of Object.entries(truth.totals.all_records.by_user)) {
    await app.press("Clear");
    await app.filter("User", user);
    await expect.poll(async () => Math.round((await app.figure("jobs.gpu_hours")) * 3600)).toBe(totals.gpu_alloc_s);
  }
});

test("jobs open with seff's efficiencies, and odd names are whole and stay text", async ({ page }) => {
  const app = await App.open(page);
  await app.add(FULL);
  await app.show("Jobs");
  const rows = page.locator(".jobs tbody tr");
  for (const name of ["align|sort", "<b>bold</b><img src=x>", "two lines"]) {
    await page.locator("main").getByRole("searchbox").fill(name.split(" ")[0] ?? "");
    await expect(rows.filter({ hasText: name })).toHaveCount(1);
    await expect(page.locator("main img, .jobs b")).toHaveCount(0);
  }
  await page.locator("main").getByRole("searchbox").fill("efficient");
  await rows.filter({ hasText: /^1efficient/ }).getByRole("button").first().click();
  await expect(app.table("job_figures").getByRole("row", { name: /CPU efficiency/ })).toContainText("86%");
  await expect(app.table("job_figures").getByRole("row", { name: /Memory efficiency/ })).toContainText("88%");
  await expect(app.table("job_steps")).toContainText("extern");
});

test("a long list scrolls to its end, sorts and downloads", async ({ page }) => {
  const rows = Array.from({ length: 5000 }, (_, index) => `${index + 1}|${index + 1}|01:00:00`);
  const app = await App.open(page);
  await app.add(file("many.txt", ["JobID|AllocCPUS|Elapsed", ...rows].join("\n")));
  await app.show("Jobs");
  const ids = page.locator(".jobs tbody td:first-child");
  await expect(ids.first()).toHaveText("5000");
  await page.locator(".jobs .scroll").evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await expect(ids.last()).toHaveText("1");
  await app.press("Job", page.locator(".jobs thead"));
  await expect(ids.first()).toHaveText("1");
  expect((await app.download("Download all as CSV")).buffer.toString().trim().split("\n")).toHaveLength(5001);
});

for (const [name, answer] of [["ohsu.txt", /GPU-hours/], ["csc.txt", /core-hours/], ["minimal.txt", /waited/]] as const) {
  test(`${name} shows what its columns allow, and says what to export for the rest`, async ({ page }) => {
    const app = await App.open(page);
    await app.add(`${SLURM}/${name}`);
    await expect(page.locator(".answer").first()).toContainText(answer);
    await expect(page.locator("main pre")).toContainText("sacct -a");
    await expect(page.locator('[data-figure="jobs.zero_gpu_hours"]')).toHaveCount(0);
    await app.show("Waiting times");
    await expect(app.table("queue_distribution")).toContainText("debug");
  });
}

test("bad files are explained, what was loaded stays, and files are removed one by one", async ({ page }) => {
  const app = await App.open(page);
  await app.add(file("empty.txt", ""));
  await expect(page.locator("html")).toHaveAttribute("data-state", "error");
  await app.add([FULL, ...DAY]);
  await app.add([file("header.txt", "JobID|User|State\n"), file("photo.bin", Buffer.from([0, 1, 2, 0, 255]))]);
  await expect(page.getByRole("alert")).toContainText(/empty\.txt.*is empty.*header\.txt.*-E.*photo\.bin.*binary/s);
  expect((await app.figure("jobs.gpu_hours")) * 3600).toBeCloseTo(1_949_029, 2);
  await app.show("Data");
  await app.press(/^Remove/, page.locator("section", { has: page.getByRole("heading", { name: "full_P_D.txt" }) }));
  await app.show("Overview");
  await expect(page.locator('[data-figure="jobs.gpu_hours"]')).toHaveCount(0);
  expect(await app.figure("telemetry.waste_gpu_hours")).toBeCloseTo(46, 6);
});

test("a pasted table without a header asks for its columns", async ({ page }) => {
  const app = await App.open(page);
  await page.evaluate(() => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", "1|COMPLETED|02:00:00|8\n2|FAILED|01:00:00|4\n");
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  });
  await app.press("Answer in the Data view");
  await expect(page.getByLabel("Column 3")).toHaveValue("Elapsed");
  await page.getByLabel("Column 4").selectOption("AllocCPUS");
  await app.settle();
  await app.press("Read again");
  await app.show("Overview");
  expect(await app.figure("jobs.cpu_hours")).toBe(20);
});

test("cancelling a large dropped file keeps what was loaded; left alone, it is read whole", async ({ page }) => {
  const app = await App.open(page);
  await app.add(file("one.txt", "JobID|AllocCPUS|Elapsed\n9999999|1|01:00:00\n"));
  const drop = (cancels: boolean) =>
    page.evaluate(async (cancels) => {
      const rows = Array.from({ length: 200_000 }, (_, index) => `${index + 1}|2|01:00:00|${"x".repeat(200)}\n`);
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File(["JobID|AllocCPUS|Elapsed|WorkDir\n", rows.join("")], "large.txt"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
      while (!document.querySelector(".progress button")) await new Promise((next) => setTimeout(next));
      if (cancels) document.querySelector<HTMLElement>(".progress button")?.click();
    }, cancels);
  await drop(true);
  await app.settle();
  expect(await app.figure("jobs.cpu_hours")).toBe(1);
  await drop(false);
  await app.settle();
  expect(await app.figure("jobs.cpu_hours")).toBe(400_001);
});

test("a dropped folder is read with all that is in it, from disk and from a server", async ({ page }) => {
  const server = await serve();
  for (const url of [FILE_URL, server.url]) {
    const app = await App.open(page, url);
    const browser = await page.context().newCDPSession(page);
    const data = { items: [], files: [path.dirname(DAY[0] ?? "")], dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"] as const) {
      await browser.send("Input.dispatchDragEvent", { type, x: 300, y: 300, data });
    }
    await expect(page.locator("html")).toHaveAttribute("data-state", "ready");
    expect(await app.figure("telemetry.waste_gpu_hours")).toBeCloseTo(46, 6);
  }
  await server.close();
});

test("a large file is streamed whole, past lines longer than the stream's buffer", async ({ page }) => {
  const app = await App.open(page);
  await app.add(writeLargeExport(test.info().outputPath("large.txt")));
  expect([await app.figure("jobs.records"), await app.figure("jobs.cpu_hours")]).toEqual([LARGE_JOBS, 2 * LARGE_JOBS]);
});

test("served from a sub-path, the page requests nothing but itself, and saves itself without the data", async ({ page }) => {
  const server = await serve();
  const requests: string[] = [];
  page.context().on("request", (request) => requests.push(request.url()));
  const app = await App.open(page, server.url);
  await app.add([FULL, ...DAY]);
  for (const tab of await page.locator("nav.tabs button").all()) await tab.click();
  const saved = await app.download("Save this app for offline use");
  expect(saved.buffer.length).toBeLessThanOrEqual(4_000_000);
  expect(saved.buffer.equals(readFileSync(`${DIST}/index.html`))).toBe(true);
  expect(requests.filter((url) => !/^(blob|data):/.test(url))).toEqual([server.url]);
  expect(await page.evaluate((url) => fetch(url).then(() => "sent", () => "blocked"), server.url)).toBe("blocked");
  expect(server.requests).toHaveLength(1);
  expect(await page.evaluate(() => localStorage.length + sessionStorage.length)).toBe(0);
  await server.close();
});
