import { readFile } from "node:fs/promises";
import path from "node:path";
import { expect, type Locator, type Page } from "@playwright/test";
import { FILE_URL, FIXTURES } from "./paths";

export const SLURM = path.join(FIXTURES, "slurm-22.05");
export const DAY = ["utilization.csv", "allocation.csv"].map((name) => path.join(FIXTURES, "prometheus-day/clean", name));

export interface Upload {
  name: string;
  mimeType: string;
  buffer: Buffer;
}

export function file(name: string, content: string | Buffer): Upload {
  return { name, mimeType: "application/octet-stream", buffer: Buffer.from(content) };
}

/** The page, as a person uses it. */
export class App {
  constructor(readonly page: Page) {}

  static async open(page: Page, url: string = FILE_URL): Promise<App> {
    await page.goto(url);
    await expect(page.getByRole("button", { name: "Try sample data" })).toBeVisible();
    return new App(page);
  }

  async settle(): Promise<void> {
    await expect(this.page.locator("html")).not.toHaveAttribute("data-state", "reading");
    await expect(this.page.locator("main")).toHaveAttribute("aria-busy", "false");
  }

  async add(files: string | string[] | Upload | Upload[]): Promise<void> {
    await this.page.locator("input[type=file]").first().setInputFiles(files);
    await this.settle();
  }

  async press(name: string | RegExp, within: Locator | Page = this.page): Promise<void> {
    await within.getByRole("button", { name, exact: true }).first().click();
    await this.settle();
  }

  async show(view: string): Promise<void> {
    await this.press(new RegExp(`^${view}`), this.page.locator("nav.tabs"));
  }

  async figure(jsonPath: string): Promise<number> {
    return Number(await this.page.locator(`[data-figure="${jsonPath}"]`).getAttribute("data-value"));
  }

  table(name: string): Locator {
    return this.page.locator(`[data-table="${name}"]`);
  }

  async download(name: string | RegExp, within: Locator | Page = this.page): Promise<Upload> {
    const started = this.page.waitForEvent("download");
    await this.press(name, within);
    const download = await started;
    return file(download.suggestedFilename(), await readFile(await download.path()));
  }
}
