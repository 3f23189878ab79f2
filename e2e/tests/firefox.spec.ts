// Playwright drives only its own patched Firefox, so the stock one is driven by Puppeteer.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { expect, test } from "@playwright/test";
import puppeteer, { type Browser, type Page } from "puppeteer-core";
import { DAY, SLURM } from "../support/app";
import { firefoxPath } from "../support/browsers";
import { LARGE_JOBS, writeLargeExport } from "../support/large";
import { DIST, FILE_URL, FIXTURES } from "../support/paths";
import { serve, type StaticServer } from "../support/server";

const FULL = `${SLURM}/full_P_D.txt`;

async function press(page: Page, name: string): Promise<void> {
  await page.locator(`::-p-xpath(//button[contains(., "${name}")])`).click();
  await page.waitForSelector("main[aria-busy=false]");
}

async function figure(page: Page, jsonPath: string): Promise<number> {
  return Number(await page.$eval(`[data-figure="${jsonPath}"]`, (element) => element.getAttribute("data-value")));
}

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

for (const isOffline of [true, false]) {
  test.describe(`Firefox, ${isOffline ? "from file:// with the network off" : "from a sub-path"}`, () => {
    let browser: Browser;
    let server: StaticServer;
    let folder: string;
    const errors: unknown[] = [];

    test.beforeAll(async () => {
      server = await serve();
      folder = mkdtempSync(path.join(os.tmpdir(), "idletally-"));
      browser = await puppeteer.launch({
        browser: "firefox",
        executablePath: firefoxPath(),
        args: isOffline ? ["--offline"] : [],
        extraPrefsFirefox: { "browser.download.folderList": 2, "browser.download.dir": folder },
      });
    });

    test.afterEach(() => expect(errors.splice(0)).toEqual([]));

    test.afterAll(async () => {
      await server.close();
      await browser.close();
      rmSync(folder, { recursive: true });
    });

    async function open(files: string[], url = isOffline ? FILE_URL : server.url): Promise<Page> {
      const page = await browser.newPage();
      page.on("pageerror", (error) => errors.push(error));
      page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
      await page.setViewport({ width: 1280, height: 900 });
      await page.goto(url);
      expect(await page.evaluate(() => navigator.onLine)).toBe(!isOffline);
      await (await page.waitForSelector("input[type=file]"))?.uploadFile(...files);
      await page.waitForSelector("html[data-state=ready]");
      return page;
    }

    /** Firefox makes the file, empty, before it has the content. */
    async function download(page: Page, button: string, name: RegExp): Promise<string> {
      await press(page, button);
      const saved = () => readdirSync(folder).filter((own) => name.test(own)).map((own) => path.join(folder, own));
      await expect.poll(() => saved().some((own) => readFileSync(own).length > 0)).toBe(true);
      return saved()[0];
    }

    test("jobs and telemetry give the true totals, and every view is drawn", async () => {
      const page = await open([FULL, ...DAY]);
      expect((await figure(page, "jobs.gpu_hours")) * 3600).toBeCloseTo(1_949_029, 2);
      expect(await figure(page, "telemetry.waste_gpu_hours")).toBeCloseTo(46, 6);
      await visitEveryTab(page);
    });

    test("Back and Forward lead through a drill-down, and the data stays", async () => {
      const page = await open([FULL]);
      const heading = () => page.$eval("main h2", (own) => own.textContent);
      await press(page, "Top");
      await press(page, "carol");
      await expect.poll(heading).toBe("carol");
      await page.locator("[data-table=worst] tbody button").click();
      await expect.poll(heading).toMatch(/^Job /);
      for (const [step, expected] of [[-1, /^carol$/], [-1, /^Top$/], [1, /^carol$/], [1, /^Job /], [-3, /^Overview$/]] as const) {
        await page.evaluate(`history.go(${step})`);
        await expect.poll(heading).toMatch(expected);
      }
      expect((await figure(page, "jobs.gpu_hours")) * 3600).toBeCloseTo(1_949_029, 2);
    });

    test("a large file is streamed whole", async () => {
      const page = await open([writeLargeExport(path.join(folder, "large.txt"))]);
      expect(await figure(page, "jobs.cpu_hours")).toBe(2 * LARGE_JOBS);
    });

    test("from a drop to a notice and a report", async () => {
      const page = await open(["sacct.txt", "config.yaml"].map((name) => `${FIXTURES}/jobstats-week/${name}`));
      await press(page, "Contact");
      await press(page, "Alerts");
      await page.locator('::-p-xpath(//tr[contains(., "605066")]/td[last()]/button)').click();
      const draft = await page.waitForSelector("dialog textarea");
      expect(await draft?.evaluate((box) => box.value)).toContain("605182");
      await press(page, "Close");
      await press(page, "Reports");
      expect(readFileSync(await download(page, "Export report", /^gpu-report\.html$/), "utf8")).toContain("<svg");
    });

    test("a bundle opens in a saved copy of the page with the same figures", async () => {
      const page = await open([FULL]);
      await press(page, "Reports");
      await press(page, "Share");
      await press(page, "Prepare and check the bundle");
      const bundle = await download(page, "Download the bundle", /^bundle-\w+\.zip$/);
      const copy = await download(page, "Save this app", /^idletally\.html$/);
      expect(readFileSync(copy).equals(readFileSync(`${DIST}/index.html`))).toBe(true);
      const vendor = await open([bundle], `file://${copy}`);
      expect((await figure(vendor, "jobs.gpu_hours")) * 3600).toBeCloseTo(1_949_029, 2);
      expect(await vendor.evaluate(() => document.body.innerText)).not.toContain("carol");
    });
  });
}
