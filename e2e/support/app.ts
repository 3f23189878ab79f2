import { readFile } from "node:fs/promises";
import path from "node:path";
import { expect, type Dialog, type Locator, type Page } from "@playwright/test";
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

/** The tab that each part is under. */
const TABS: Record<string, string | undefined> = {
  "Buy or reclaim": "Capacity",
  "What if": "Capacity",
  "Idle policy": "Capacity",
  Demand: "Capacity",
  "Waiting times": "Capacity",
  GPUs: "Capacity",
  People: "Contact",
  Alerts: "Contact",
  Change: "Contact",
  Export: "Reports",
  Brief: "Reports",
  Statements: "Reports",
  Share: "Reports",
};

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

  /** A tab, a part of one, or Data. */
  async show(view: string): Promise<void> {
    const tab = TABS[view];
    await this.press(new RegExp(`^${tab ?? view}`), this.page.locator("header"));
    const part = this.page.getByRole("group", { name: "Part of the view" }).getByRole("button", { name: view, exact: true });
    if (tab !== undefined && (await part.count()) > 0) await part.first().click();
    await this.settle();
  }

  /** Key by key, into the filter bar. */
  async filter(dimension: string, text: string): Promise<void> {
    await this.press("+ Filter");
    await this.page.getByLabel("Filter by").selectOption({ label: dimension });
    await this.page.getByLabel("Find a value").pressSequentially(text);
    await this.page.keyboard.press("Enter");
    await expect(this.page.getByLabel("Find a value")).toHaveCount(0);
    await this.settle();
  }

  /** Key by key, over what the field holds, and without leaving it. */
  async type(field: Locator, text: string): Promise<void> {
    await field.focus();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.type(text);
  }

  async search(text: string): Promise<void> {
    await this.type(this.page.locator("header").getByRole("searchbox"), text);
    await this.settle();
  }

  /** Tries to reload the page, and stays if it asks. */
  async asksBeforeLeaving(): Promise<boolean> {
    const asked = new Promise<boolean>((resolve) => {
      const stay = (dialog: Dialog) => {
        void dialog.dismiss().then(() => {
          resolve(true);
        });
      };
      this.page.once("dialog", stay);
      this.page.once("load", () => {
        this.page.off("dialog", stay);
        resolve(false);
      });
    });
    await this.page.evaluate("setTimeout(() => location.reload())");
    return asked;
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
