import { expect, type Page, test } from "@playwright/test";
import { App, SLURM, file } from "../support/app";
import { FILE_URL, FIXTURES } from "../support/paths";

const FULL = `${SLURM}/full_P_D.txt`;

test.use({ offline: true });

async function sample(page: Page): Promise<App> {
  const app = await App.open(page);
  await app.press("Try sample data");
  return app;
}

async function travel(app: App, steps: number): Promise<void> {
  await app.page.evaluate(`new Promise((done) => { addEventListener("popstate", done, { once: true }); history.go(${steps}); }).then(() => 0)`);
  await app.settle();
}

function rows(csv: Buffer): Record<string, string>[] {
  const [header = [], ...lines] = csv.toString().trim().split(/\r?\n/).map((line) => line.split(","));
  return lines.map((cells) => Object.fromEntries(header.map((key, index) => [key, cells[index]])));
}

test("Back and Forward restore a drill-down with its scroll position, sort and focus, and no name leaves the page", async ({ page }) => {
  await page.setViewportSize({ width: 1280, height: 500 });
  const app = await sample(page);
  await app.filter("Partition", "h100");
  await app.show("Top");
  const table = app.table("top_users_by_use");
  await app.press("User", table);
  const link = table.locator("tbody td:first-child button").nth(2);
  const [name, order] = [await link.innerText(), await table.locator("tbody td:first-child").allInnerTexts()];
  expect(order).toEqual([...order].sort());
  await link.scrollIntoViewIfNeeded();
  const scroll = await page.evaluate(() => scrollY);
  expect(scroll).toBeGreaterThan(100);
  await link.click();
  await expect(page.getByRole("heading", { name, exact: true })).toBeInViewport();
  expect(await page.evaluate(() => [location.href, document.title, typeof history.state, localStorage.length + sessionStorage.length])).toEqual([FILE_URL, "idletally", "number", 0]);
  await app.press(/./, app.table("worst").locator("tbody"));
  await expect(page.getByRole("heading", { name: /^Job \d/ })).toBeVisible();

  await travel(app, -2);
  await expect(table.locator("tbody td:first-child")).toHaveText(order);
  await expect(link).toBeFocused();
  expect(await page.evaluate(() => scrollY)).toBe(scroll);
  await travel(app, 1);
  await expect(page.getByRole("heading", { name, exact: true })).toBeVisible();
  await travel(app, -3);
  await expect(page.locator(".chip")).toHaveCount(0);
  expect(await app.asksBeforeLeaving()).toBe(true);
});

test("Back finds the job list where it was, and closes a form", async ({ page }) => {
  const app = await sample(page);
  await app.show("Jobs");
  await page.locator(".jobs .scroll").evaluate((list) => list.scrollTo(0, 3000));
  await expect(page.locator(".jobs .note")).not.toContainText("Rows 1–");
  await app.settle();
  const ids = page.locator(".jobs tbody td:first-child");
  const before = await ids.allInnerTexts();
  await app.press(before[3], page.locator(".jobs"));
  await app.press("Settings");
  await travel(app, -1);
  await expect(page.getByRole("dialog")).toBeHidden();
  await travel(app, -1);
  await expect(ids).toHaveText(before);
});

test("a figure opens the rows that add up to it", async ({ page }) => {
  const app = await sample(page);
  const waste = await app.figure("waste.gpu_hours");
  await app.press(/^Wasted GPU-hours:/);
  const parts = rows((await app.download(/as CSV/, app.table("rows"))).buffer);
  expect(parts.length).toBeGreaterThan(10);
  expect(parts.reduce((sum, row) => sum + Number(row.figure), 0)).toBeCloseTo(waste, 6);
});

test("search finds a step's job and a node in a range, and a name opens its page", async ({ page }) => {
  const app = await App.open(page);
  await app.add(file("jobs.txt", "JobID|User|Elapsed|AllocTRES|NodeList\n4811088|annika|02:00:00|gres/gpu=3|gpu[01-03]\n7|ann|01:00:00|gres/gpu=1|gpu09\n"));
  for (const [text, heading] of [["4811088.batch", /^Job 4811088/], ["gpu02", /^gpu02$/], ["ann", /^ann$/]] as const) {
    await app.search(text);
    await app.press(/./, app.table("search").locator("tbody"));
    await expect(page.locator("main h2").first()).toHaveText(heading);
  }
  await travel(app, -1);
  await expect(page.locator("header").getByRole("searchbox")).toHaveValue("ann");
});

test("the filter takes any dimension, a condition, and the last of a thousand users", async ({ page }) => {
  const jobs = Array.from({ length: 1000 }, (_, index) => `${index + 1}|u${index + 1}|${index % 4 ? "low" : "high"}|0${(index % 2) + 1}:00:00|1`);
  const app = await App.open(page);
  await app.add(file("jobs.txt", ["JobID|User|QOS|Elapsed|AllocCPUS", ...jobs, ""].join("\n")));
  await app.filter("User", "u99");
  await expect(page.locator(".chip")).toHaveText(["User: u99 ×"]);
  await app.filter("User", "u1000");
  expect(await app.figure("jobs.cpu_hours")).toBe(1 + 2);
  await app.press("Clear");
  await app.filter("QOS", "low");
  expect(await app.figure("jobs.records")).toBe(750);
  await app.filter("User", "elapsed<90m");
  expect(await app.figure("jobs.records")).toBe(250);
});

test("the sample's filter and prices go with it, and Start over can be undone", async ({ page }) => {
  const app = await sample(page);
  await app.filter("User", "u20877");
  await app.add(FULL);
  await expect(page.locator(".chip")).toHaveCount(0);
  await expect(page.locator("main")).not.toContainText("$");
  await app.show("Data");
  await app.press("Start over");
  await expect(page.locator("html")).toHaveAttribute("data-state", "empty");
  await app.press("Undo");
  expect((await app.figure("jobs.gpu_hours")) * 3600).toBeCloseTo(1_949_029, 2);
});

test("cancelling the sample says so and leaves the page empty", async ({ page }) => {
  const app = await App.open(page);
  await page.getByRole("button", { name: "Try sample data" }).evaluate(async (button: HTMLElement) => {
    button.click();
    while (!document.querySelector(".progress button")) await Promise.resolve();
    document.querySelector<HTMLElement>(".progress button")?.click();
  });
  await app.settle();
  await expect(page.getByRole("status")).toContainText("Cancelled");
  await expect(page.locator("html")).toHaveAttribute("data-state", "empty");
});

test("a table is downloaded in the order that is shown", async ({ page }) => {
  const app = await App.open(page);
  await app.add(`${FIXTURES}/jobstats-week/sacct.txt`);
  await app.show("Top");
  const table = app.table("top_users_by_use");
  await app.press(/^CPU-hours/, table);
  await app.press(/^CPU-hours/, table);
  const shown = await table.locator("tbody td:first-child").allInnerTexts();
  expect(rows((await app.download(/as CSV/, table)).buffer).map((row) => row.user)).toEqual(shown);
});

test.describe("on a phone", () => {
  test.use({ hasTouch: true, viewport: { width: 360, height: 740 } });

  test("a tap shows a bar's value and a second selects it; tabs, filters and the sorted figure are in sight", async ({ page }) => {
    const app = await sample(page);
    for (const own of await page.locator("nav.tabs button, .filters :is(button, select, input)").all()) await expect(own).toBeInViewport({ ratio: 1 });
    const trend = page.locator("[data-chart=trend] canvas");
    await trend.tap();
    await expect(page.locator(".tooltip")).toContainText("Tap again");
    await expect(page.locator("#period")).toHaveValue("all");
    await trend.tap();
    await expect(page.locator("#period")).toHaveValue("custom");
    await app.settle();
    await trend.tap();
    await trend.tap();
    await expect(page.getByLabel("Period starts")).toHaveValue(/T\d\d:00$/);
    await app.show("Jobs");
    const row = page.locator(".jobs tbody tr").first();
    await row.evaluate((own) => own.scrollIntoView({ block: "center", inline: "start" }));
    for (const cell of [row.locator("td").first(), row.locator("td.sorted")]) await expect(cell).toBeInViewport({ ratio: 0.95 });
  });
});
