// Times the causes of waiting and a what-if on a page that holds jobs, from the press that asks for them.
import { expect, type Locator, type Page } from "@playwright/test";
import { App } from "../support/app";
import type { Input } from "./inputs";
import { act } from "./page";

/** With few jobs the page does the work unasked, at the press that leads there. */
async function workItOut(page: Page, input: Input, leading: Locator): Promise<number> {
  const [unasked, button] = [await act(leading), page.getByRole("button", { name: "Work it out" })];
  const milliseconds = (await button.count()) > 0 ? await act(button) : unasked;
  const numbers = (await page.locator("main").innerText()).replaceAll(",", "").match(/[\d.]+/g) ?? [];
  const waited = input.truth.waiting_gpu_hours;
  expect(numbers.some((text) => Math.abs(Number(text) - waited) <= 0.5), `${waited} GPU-hours waited`).toBe(true);
  return milliseconds / 1000;
}

/** Seconds until Explore has the waiting by partition and cause. */
export async function causes(page: Page, input: Input): Promise<number> {
  await new App(page).show("Explore");
  return workItOut(page, input, page.getByRole("button", { name: "Why do jobs wait?" }));
}

/** Seconds for the causes and the replays without a change, and then for those with more GPUs. */
export async function whatIf(page: Page, input: Input): Promise<number> {
  await new App(page).show("Capacity");
  const unchanged = await workItOut(page, input, page.getByRole("button", { name: "What if" }));
  const field = page.getByLabel("GPUs added to gpu");
  await field.fill("32");
  const begun = performance.now();
  await field.press("Enter");
  const isAnswered = () => page.locator("main pre", { hasText: "--add-gpus=gpu=32" }).count();
  await expect.poll(isAnswered, { intervals: [20], timeout: 300_000 }).toBe(1);
  return unchanged + (performance.now() - begun) / 1000;
}

/** Seconds until Capacity has its verdict, its curve and its options. */
export function verdict(page: Page, input: Input): Promise<number> {
  return workItOut(page, input, page.locator("nav.tabs button", { hasText: "Capacity" }));
}
