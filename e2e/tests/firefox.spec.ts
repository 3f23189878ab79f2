// Playwright drives only its own patched Firefox, so the stock one is driven by Puppeteer.
import path from "node:path";
import { expect, test } from "@playwright/test";
import puppeteer, { type Browser, type Page } from "puppeteer-core";
import { firefoxPath } from "../support/browsers";
import { FILE_URL, FIXTURES } from "../support/paths";
import { serve, type StaticServer } from "../support/server";

const EXPORTS = [
  { name: "sacct", files: ["slurm-22.05/full_P_D.txt"], figure: "jobs.gpu_hours", value: 1_949_029 / 3600 },
  {
    name: "telemetry",
    files: ["prometheus-day/clean/utilization.csv", "prometheus-day/clean/allocation.csv"],
    figure: "telemetry.waste_gpu_hours",
    value: 46,
  },
];

let browser: Browser;
let server: StaticServer;

test.beforeAll(async () => {
  server = await serve();
  browser = await puppeteer.launch({ browser: "firefox", executablePath: firefoxPath() });
});

test.afterAll(async () => {
  await server.close();
  await browser.close();
});

async function visitEveryTab(page: Page): Promise<void> {
  const count = (await page.$$("nav.tabs button")).length;
  expect(count).toBeGreaterThan(4);
  const views = new Set<string>();
  for (let index = 0; index < count; index++) {
    await (await page.$$("nav.tabs button"))[index].click();
    const main = await page.waitForSelector("main[aria-busy=false]");
    views.add((await main?.evaluate((view) => view.innerText)) ?? "");
  }
  views.delete("");
  expect(views.size, "each tab draws a view of its own").toBe(count);
}

for (const origin of ["file://", "a sub-path"]) {
  for (const { name, files, figure, value } of EXPORTS) {
    test(`Firefox reads ${name} and draws every view from ${origin}`, async () => {
      const page = await browser.newPage();
      const errors: unknown[] = [];
      page.on("pageerror", (error) => errors.push(error));
      page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
      await page.setViewport({ width: 1280, height: 900 });
      await page.goto(origin === "file://" ? FILE_URL : server.url);

      const input = await page.waitForSelector("input[type=file]");
      await input?.uploadFile(...files.map((file) => path.join(FIXTURES, file)));
      await page.waitForSelector("html[data-state=ready]");
      const shown = await page.$eval(`[data-figure="${figure}"]`, (element) => element.getAttribute("data-value"));
      expect(Number(shown)).toBeCloseTo(value, 4);

      await visitEveryTab(page);
      expect(errors).toEqual([]);
      await page.close();
    });
  }
}
