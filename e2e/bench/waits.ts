// Times the causes of waiting and a what-if on a page that holds jobs, from the press that asks for them.
import { expect, type Page } from "@playwright/test";
import { App } from "../support/app";
import type { Input } from "./inputs";
import { act } from "./page";

async function workItOut(page: Page, input: Input): Promise<number> {
  const milliseconds = await act(page.getByRole("button", { name: "Work it out" }));
  const waited = input.truth.waiting_gpu_hours;
  await expect(page.locator("main")).toContainText(Math.round(waited).toLocaleString("en-US"));
  return milliseconds / 1000;
}

/** Seconds until Explore has the waiting by partition and cause. */
export async function causes(page: Page, input: Input): Promise<number> {
  const app = new App(page);
  await app.show("Explore");
  await app.press("Why do jobs wait?");
  return workItOut(page, input);
}

/** Seconds for the causes and the replays without a change, and then for those with more GPUs. */
export async function whatIf(page: Page, input: Input): Promise<number> {
  const app = new App(page);
  await app.show("What if");
  const unchanged = await workItOut(page, input);
  const field = page.getByLabel("GPUs added to gpu");
  await field.fill("32");
  const begun = performance.now();
  await field.press("Enter");
  await page.getByText("With 32 more GPUs in gpu").waitFor({ timeout: 120_000 });
  return unchanged + (performance.now() - begun) / 1000;
}

/** Seconds until Capacity has its verdict, its curve and its options. */
export async function verdict(page: Page, input: Input): Promise<number> {
  await new App(page).show("Buy or reclaim");
  return workItOut(page, input);
}
