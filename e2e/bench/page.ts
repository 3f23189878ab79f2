// Measures the release page. Clocks run inside it, so the driver's round trips are not counted.
import { expect, type Locator, type Page } from "@playwright/test";
import { FILE_URL } from "../support/paths";
import { checkTotals, type Input } from "./inputs";

export interface Opening {
  seconds: number;
  wasmBytes: number;
  /** The longest task while reading. Zero if none reached 50 ms, below which the browser does not report them. */
  readingTaskMs: number;
  /** The same, from then until the overview is drawn. */
  drawingTaskMs: number;
}

interface Probe {
  /** Resolves with the time of the first frame after the selector matches. */
  drawn(selector: string): Promise<number>;
  started: Promise<number>;
  chosenAt: number;
  longTasks: PerformanceEntry[];
}

declare const probe: Probe;

function installProbe(): void {
  const drawn = (selector: string) =>
    new Promise<number>((resolve) => {
      const look = () => {
        if (!document.querySelector(selector)) return;
        observer.disconnect();
        requestAnimationFrame(() => resolve(performance.now()));
      };
      const observer = new MutationObserver(look);
      observer.observe(document, { subtree: true, childList: true, attributeFilter: ["data-state", "aria-busy"] });
      look();
    });
  const probe: Probe = { drawn, started: drawn("input[type=file]"), chosenAt: NaN, longTasks: [] };
  addEventListener("input", (event) => (probe.chosenAt = event.timeStamp), { capture: true, once: true });
  new PerformanceObserver((list) => probe.longTasks.push(...list.getEntries())).observe({ type: "longtask" });
  Object.assign(window, { probe });
}

/** Seconds from navigation until the empty page takes a file. */
export async function start(page: Page): Promise<number> {
  await page.addInitScript(installProbe);
  await page.goto(FILE_URL);
  return (await page.evaluate(() => probe.started)) / 1000;
}

/** From choosing the files to the drawn overview. */
export async function open(page: Page, input: Input): Promise<Opening> {
  await start(page);
  // Starting is measured apart, as DuckDB's is left out, and nobody picks a file within a second.
  await page.waitForTimeout(1000);
  const finished = page.evaluate(async () => {
    await probe.drawn(".progress");
    const readAt = probe.drawn("main:not(:has(.progress))");
    const end = await probe.drawn("html[data-state=ready], html[data-state=error]");
    return { seconds: (end - probe.chosenAt) / 1000, readAt: await readAt };
  });
  await page.locator("input[type=file]").first().setInputFiles(input.files);
  const { seconds, readAt } = await finished;
  const { state, figures, wasmBytes, tasks } = await page.evaluate(() => ({
    state: document.documentElement.dataset.state,
    wasmBytes: Number(document.documentElement.dataset.wasmBytes),
    tasks: probe.longTasks.filter((task) => task.startTime >= probe.chosenAt).map(({ startTime, duration }) => ({ startTime, duration })),
    figures: [...document.querySelectorAll<HTMLElement>("[data-figure][data-value]")].map(
      ({ dataset }) => [dataset.figure ?? "", Number(dataset.value)] as const,
    ),
  }));
  if (state !== "ready") throw new Error(`The page refused the input: ${await page.locator("body").innerText()}`);
  const own = figures.map(([name, value]) => [name.replace(`${input.section}.`, ""), value] as const);
  checkTotals("idletally", Object.fromEntries(own), input);
  const longest = (isReading: boolean) =>
    Math.max(0, ...tasks.filter((task) => task.startTime < readAt === isReading).map((task) => task.duration));
  return { seconds, wasmBytes, readingTaskMs: longest(true), drawingTaskMs: longest(false) };
}

/** Adds the input to a page that already holds it, which must not fit. Gives the bytes of wasm memory. */
export async function overfill(page: Page, input: Input): Promise<number> {
  await page.locator("input[type=file]").first().setInputFiles(input.files);
  await expect(page.getByRole("alert")).toContainText("idletally analyze", { timeout: 600_000 });
  const records = await page.locator('[data-figure="jobs.records"]').getAttribute("data-value");
  expect(Number(records)).toBe(input.truth.records);
  await clickEach(page.locator("nav.tabs button"), 1);
  await expect(page.getByRole("status")).toBeEmpty();
  return Number(await page.locator("html").getAttribute("data-wasm-bytes"));
}

/** Milliseconds from a click, or from choosing an option, until the view is drawn. */
export function act(target: Locator, option?: number): Promise<number> {
  return target.evaluate(async (element: HTMLElement, option) => {
    const start = performance.now();
    if (element instanceof HTMLSelectElement && option !== undefined) {
      element.selectedIndex = option;
      element.dispatchEvent(new Event("change", { bubbles: true }));
    } else {
      element.click();
    }
    // The view turns busy in a microtask.
    await new Promise((resolve) => setTimeout(resolve));
    return (await probe.drawn("main[aria-busy=false]")) - start;
  }, option);
}

async function clickEach(buttons: Locator, from: number): Promise<number[]> {
  const times: number[] = [];
  const count = await buttons.count();
  for (let index = 0; index < count; index++) times.push(await act(buttons.nth((from + index) % count)));
  return times;
}

/** Milliseconds for each action on a page that holds jobs. Each is done once, so that none is a repeat. */
export async function interact(page: Page): Promise<Record<string, number[]>> {
  const tabs = page.locator("nav.tabs button");
  const views = await clickEach(tabs, 1);

  const period = page.locator("select#period");
  const presets = await period.evaluate((select: HTMLSelectElement) =>
    [...select.options].filter((option) => !option.disabled && !/custom/i.test(option.text)).map(({ index }) => index),
  );
  const filters: number[] = [];
  for (const option of [...presets.slice(1, 9), presets[0]]) filters.push(await act(period, option));

  await act(tabs.filter({ hasText: /^Jobs/ }));
  const sorts = await clickEach(page.locator(".jobs th button"), 0);
  return { "Change of view": views, Filter: filters, Sort: sorts };
}

/** Milliseconds to open the Timeline, and for each redraw after a key, with all of it in sight and with a part. */
export async function moveTimeline(page: Page): Promise<{ opening: number; whole: number[]; part: number[] }> {
  const opening = await act(page.locator("nav.tabs button", { hasText: "Timeline" }));
  const press = (key: string) =>
    page.getByRole("application", { name: "Timeline" }).evaluate(async (element, key) => {
      const caption = () => document.querySelector(".timeline figcaption > span")?.textContent;
      const [before, start] = [caption(), performance.now()];
      element.dispatchEvent(new KeyboardEvent("keydown", { key: key.replace("Shift+", ""), shiftKey: key.startsWith("Shift+") }));
      await new Promise((resolve) => setTimeout(resolve));
      const end = await probe.drawn("main[aria-busy=false]");
      return caption() === before ? [] : [end - start];
    }, key);
  const [whole, part]: number[][] = [[], []];
  for (let zooms = 1; zooms <= 7; zooms++) {
    for (let zoom = 0; zoom < zooms; zoom++) part.push(...(await press("w")), ...(await press("Shift+ArrowUp")));
    part.push(...(await press("d")), ...(await press("ArrowDown")));
    whole.push(...(await press("0")));
  }
  return { opening, whole, part };
}
