import AxeBuilder from "@axe-core/playwright";
import { expect, type Locator, type Page, test } from "@playwright/test";
import { App, DAY, file } from "../support/app";

test.use({ offline: true });

/** On 2 March from midnight to 08:00, each of 40 nodes has a job of Ann's for four hours, and then one of Bo's. */
function scene(nodes = 40): ReturnType<typeof file> {
  const at = (hour: number) => `2026-03-02T0${hour}:00:00`;
  const rows = ["JobID|JobName|User|State|Submit|Start|End|AllocTRES|NodeList"];
  for (let node = 1; node <= nodes; node++) {
    rows.push(`${1000 + node}|first|ann|COMPLETED|${at(0)}|${at(0)}|${at(4)}|gres/gpu=1|secret${node}`);
    rows.push(`${2000 + node}|second|bo|COMPLETED|${at(2)}|${at(4)}|${at(8)}|gres/gpu=1|secret${node}`);
  }
  return file("sacct.txt", rows.join("\n") + "\n");
}

class Timeline {
  readonly canvas: Locator;
  readonly caption: Locator;
  readonly legend: Locator;
  readonly tooltip: Locator;

  private constructor(readonly app: App) {
    this.canvas = app.page.locator(".timeline canvas");
    this.caption = app.page.locator(".timeline figcaption > span");
    this.legend = app.page.locator(".timeline .key");
    this.tooltip = app.page.locator(".tooltip");
  }

  static async open(page: Page, files: Parameters<App["add"]>[0] = scene()): Promise<Timeline> {
    const timeline = new Timeline(await App.open(page));
    await timeline.app.add(files);
    await timeline.app.show("Timeline");
    await expect(timeline.caption).toContainText("2026");
    await timeline.canvas.scrollIntoViewIfNeeded();
    return timeline;
  }

  /** On the page, at a share of the scene's time, and so many pixels below the top of the first lane. */
  async point(share: number, down = 6): Promise<{ x: number; y: number }> {
    const box = await this.canvas.boundingBox();
    if (!box) throw new Error("The Timeline is not drawn");
    const [names, margin, above] = [64, 10, 100];
    return { x: box.x + names + share * (box.width - names - margin), y: box.y + above + down };
  }

  async drag(from: { x: number; y: number }, to: { x: number; y: number }): Promise<void> {
    const { mouse } = this.app.page;
    await mouse.move(from.x, from.y);
    await mouse.down();
    await mouse.move(to.x, to.y, { steps: 8 });
    await mouse.up();
  }

  /** The hours in sight, to the nearest tenth. */
  async expectHours(from: number, to: number): Promise<void> {
    const hours = async () => [...(await this.caption.innerText()).matchAll(/(\d\d):(\d\d)/g)].map(([, hour, minute]) => Math.round(Number(hour) * 10 + Number(minute) / 6) / 10);
    await expect.poll(hours).toEqual([from, to]);
  }
}

test("the mouse hovers, zooms and pans without a step in the history, and Back from a job restores the place", async ({ page }) => {
  const timeline = await Timeline.open(page);
  await expect(page.locator("main")).toContainText("our own arrangement");
  await expect(timeline.legend).toHaveText(/ann 160 GPU-h\s*bo 160 GPU-h/);
  const steps = await page.evaluate(() => history.length);

  const early = await timeline.point(0.25);
  await page.mouse.move(early.x, early.y);
  await expect(timeline.tooltip).toContainText(/Job 1001 first.*ann · 1 GPU.*00:00 to 04:00 \(4 h\).*secret1\./);
  const queue = await timeline.point(0.4, -50);
  await page.mouse.move(queue.x, queue.y);
  await expect(timeline.tooltip).toContainText("40 GPUs waited for");

  await timeline.drag(await timeline.point(0.25, -90), await timeline.point(0.75, -90));
  await timeline.expectHours(2, 6);
  await timeline.drag(await timeline.point(0.5), await timeline.point(0.25));
  await timeline.expectHours(3, 7);
  await expect(timeline.legend).toHaveText(/ann 40(\.\d)? GPU-h\s*bo 120 GPU-h/);
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -50);
  await page.keyboard.up("Control");
  // By e to the power of -0.5, about 04:00.
  await timeline.expectHours(3.4, 5.8);
  await timeline.app.press("Fewer lanes");
  await expect(timeline.caption).toContainText("lanes 1 to 20 of 40");
  const late = await timeline.point(0.9);
  await page.mouse.move(late.x, late.y);
  await page.mouse.wheel(0, 2000);
  await expect(timeline.caption).toContainText("lanes 21 to 40 of 40");
  expect(await page.evaluate(() => history.length)).toBe(steps);

  const place = await timeline.caption.innerText();
  const { x, y } = await timeline.point(0.9);
  await page.mouse.click(x, y);
  await expect(page.getByRole("heading", { name: "Job 2021 second" })).toBeVisible();
  await page.goBack();
  await expect(timeline.caption).toHaveText(place);
  const kept = () => JSON.stringify([location.href, history.state, document.title, { ...localStorage }, { ...sessionStorage }]);
  expect(await page.evaluate(kept)).not.toMatch(/secret|2021\b/);
});

test("keys move it, its table leads to the jobs, and a span becomes the period", async ({ page }) => {
  const timeline = await Timeline.open(page);
  await page.getByRole("application", { name: "Timeline" }).focus();
  for (const [key, from, to] of [["w", 2, 6], ["ArrowRight", 2.8, 6.8], ["a", 2, 6], ["+", 3, 5], ["s", 2, 6], ["0", 0, 8], ["w", 2, 6]] as const) {
    await page.keyboard.press(key);
    await timeline.expectHours(from, to);
  }
  await page.keyboard.press("Shift+ArrowUp");
  await page.keyboard.press("ArrowDown");
  await expect(timeline.caption).toContainText("lanes 5 to 24 of 40");

  await timeline.app.press("Table");
  await expect(timeline.app.table("timeline").getByRole("row").nth(1)).toHaveText(/ann job 1005.*secret5, lane 1.*our arrangement.*02:00.*04:00.*2\.0/);
  await expect(timeline.app.table("timeline_queue").getByRole("row").nth(1)).toContainText("40.0");
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().include("main").analyze();
  expect(violations.map(({ id }) => id)).toEqual([]);

  await timeline.app.press("Use as the period");
  await expect(page.getByLabel("Period starts")).toHaveValue("2026-03-02T02:00");
  await expect(page.getByLabel("Period ends")).toHaveValue("2026-03-02T06:00");
  await expect(page.locator(".answer")).toContainText("Jobs held 160 GPU-hours on 40 nodes");
  await page.goBack();
  await expect(page.locator(".answer")).toContainText("320 GPU-hours");
  await timeline.expectHours(2, 6);
  await timeline.app.press("ann job 1005");
  await expect(page.getByRole("heading", { name: "Job 1005 first" })).toBeVisible();
});

test("a job is found from its page, among lanes that share rows", async ({ page }) => {
  const timeline = await Timeline.open(page, scene(600));
  await expect(timeline.caption).toContainText("600 lanes, several to a row");
  await timeline.app.search("2300");
  await timeline.app.press(/2300/, timeline.app.table("search").locator("tbody"));
  await timeline.app.press("Find it in the Timeline");
  await expect(page.locator("main")).toContainText("Job 2300 is outlined, on secret300.");
  await expect(timeline.caption).toContainText(/lanes 28\d to 31\d of 600$/);
  await timeline.app.press("Show all");
  await timeline.canvas.scrollIntoViewIfNeeded();
  const { x, y } = await timeline.point(0.25, 3);
  await page.mouse.move(x, y);
  await expect(timeline.tooltip).toContainText(/\d+ jobs.*secret1 to secret\d+.*Click to zoom in/);
  await page.mouse.click(x, y);
  await expect(timeline.caption).toContainText(/lanes 1 to \d+ of 600$/);
});

test("with telemetry the lanes are GPUs, coloured by class or by a metric", async ({ page }) => {
  const timeline = await Timeline.open(page, DAY);
  const { app } = timeline;
  await expect(page.locator("main")).toContainText("Each lane is a GPU that telemetry saw.");
  await expect(timeline.legend).toContainText("Ghost 9 GPU-h");
  expect((await app.download("SVG")).buffer.toString()).toContain("research/spin-wait-0");
  expect((await app.download("PNG")).buffer.subarray(1, 4).toString()).toBe("PNG");
  await app.press("SM");
  await expect(timeline.legend).toContainText("SM under 1%");
  await timeline.canvas.scrollIntoViewIfNeeded();
  const box = await timeline.canvas.boundingBox();
  await timeline.canvas.click({ position: { x: 130, y: (box?.height ?? 0) - 10 } });
  await expect(app.table("gpu_owners")).toBeVisible();
});

test.describe("on a phone", () => {
  test.use({ hasTouch: true, viewport: { width: 360, height: 740 } });

  test("two fingers zoom, one pans, a first tap shows a job and a second opens it", async ({ page }) => {
    const timeline = await Timeline.open(page);
    const session = await page.context().newCDPSession(page);
    /** Each finger goes from one share of the width to another. */
    const swipe = async (...fingers: [number, number][]) => {
      const at = (progress: number) => Promise.all(fingers.map(([from, to]) => timeline.point(from + (to - from) * progress, 60)));
      await session.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: await at(0) });
      for (const progress of [0.25, 0.5, 0.75, 1]) await session.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: await at(progress) });
      await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    };
    await swipe([0.25, 0], [0.75, 1]);
    await timeline.expectHours(2, 6);
    await swipe([0.75, 0.25]);
    await timeline.expectHours(4, 8);

    const { x, y } = await timeline.point(0.5);
    await page.touchscreen.tap(x, y);
    await expect(timeline.tooltip).toContainText(/Job 2001 second.*Tap again/);
    expect(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth)).toBe(true);
    await page.touchscreen.tap(x, y);
    await expect(page.getByRole("heading", { name: "Job 2001 second" })).toBeVisible();
  });
});
