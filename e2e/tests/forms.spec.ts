import { writeFileSync } from "node:fs";
import { expect, type Page, test } from "@playwright/test";
import { App, DAY, SLURM } from "../support/app";
import { FIXTURES } from "../support/paths";

const FULL = `${SLURM}/full_P_D.txt`;

test.use({ offline: true, locale: "en-US", permissions: ["clipboard-read", "clipboard-write"] });

async function copied(page: Page): Promise<string> {
  await expect(page.getByRole("status")).toContainText("Copied.");
  return page.evaluate(() => navigator.clipboard.readText());
}

/** Fifty users whose jobs each hold a GPU at 0% for three hours, between two jobs that show that the GPUs can report. */
function idleJobs(count: number) {
  const job = (id: number, day: number, peak: number) => {
    const times = `COMPLETED|2026-03-0${day}T00:00:00|2026-03-0${day}T03:00:00|03:00:00|cpu=1,gres/gpu=1|n1`;
    return `${id}|u${id % 50}|gpu|${times}|\n${id}.batch|||${times}|gres/gpuutil=${peak}\n`;
  };
  const rows = [job(1, 1, 80), ...Array.from({ length: count - 2 }, (_, index) => job(index + 2, 2, 0)), job(count, 3, 80)];
  // Playwright takes no more than 50 MB from memory.
  const path = test.info().outputPath("idle.txt");
  writeFileSync(path, "JobID|User|Partition|State|Start|End|Elapsed|AllocTRES|NodeList|TRESUsageInTot\n" + rows.join(""));
  return path;
}

test("Get the data copies what is on the screen, takes a typed date, and refuses in place", async ({ page }) => {
  const app = await App.open(page);
  await app.press("Get the data");
  const form = page.getByRole("dialog");
  await form.getByLabel("From", { exact: true }).pressSequentially("10012020", { delay: 30 });
  await expect(form.getByLabel("From", { exact: true })).toHaveValue("2020-10-01");
  await app.type(form.getByLabel("Address"), "https://metrics.example.org/graph");
  await form.locator("pre", { hasText: "gpu-export" }).locator("..").getByRole("button", { name: "Copy" }).click();
  const script = await copied(page);
  expect(script).toContain("https://metrics.example.org");
  expect(script).not.toContain("/graph");
  await expect(form.locator("pre").first()).toContainText("2020-10-01");

  await app.type(form.getByLabel(/^Step/), "soon\t");
  await page.keyboard.press("Tab");
  await expect(form.getByRole("alert")).toContainText("Step");
});

test("the period's days are set in either order, an impossible range says so, and October stays October", async ({ page }) => {
  const app = await App.open(page);
  await app.add(FULL);
  await page.locator("#period").selectOption({ label: "October 2026" });
  await app.press("Settings");
  await app.type(page.getByLabel(/time zone/i), "America/New_York");
  await app.press("Close");
  await expect(page.locator(".filters")).toContainText("America/New_York");
  await expect(page.locator("#period option:checked")).toHaveText("October 2026");

  const [first, last] = [page.getByLabel("First day"), page.getByLabel("Last day")];
  await first.pressSequentially("11052026");
  await expect(page.locator(".filters").getByRole("alert")).toContainText("First day must not be after Last day");
  await expect(page.locator("#period option:checked")).toHaveText("October 2026");
  await last.pressSequentially("11102026");
  await app.show("Top");
  await expect(page.locator(".filters").getByRole("alert")).toHaveCount(0);
  expect([await first.inputValue(), await last.inputValue()]).toEqual(["2026-11-05", "2026-11-10"]);
});

test("a price is saved as it is typed, and a wrong one stays marked until it is mended", async ({ page }) => {
  const app = await App.open(page);
  await app.add(DAY);
  await app.press("Settings");
  const price = page.getByLabel("GPU-hour: default");
  await app.type(price, "a lot");
  await app.press("Save settings");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("GPU-hour: default");
  await expect(price).toHaveValue("a lot");
  await expect(price).toBeFocused();
  await app.type(price, "1,50");
  expect((await app.download("Save settings")).buffer.toString()).toMatch(/default"?: "?1\.5/);
  expect(await app.figure("waste.cost")).toBeCloseTo(46 * 1.5, 6);

  await app.press("Use example prices");
  expect(await app.figure("waste.cost")).not.toBeCloseTo(46 * 1.5, 6);
  await app.press("Undo");
  expect(await app.figure("waste.cost")).toBeCloseTo(46 * 1.5, 6);
});

test("a dropped configuration says that it was applied, and can be undone", async ({ page }) => {
  const app = await App.open(page);
  await app.add(`${FIXTURES}/jobstats-week/sacct.txt`);
  await app.show("Alerts");
  const before = await page.locator("main").innerText();
  await app.add(`${FIXTURES}/jobstats-week/config.yaml`);
  await expect(page.getByRole("status")).toContainText("config.yaml");
  expect(await page.locator("main").innerText()).not.toBe(before);
  await app.press("Undo");
  expect(await page.locator("main").innerText()).toBe(before);
});

test("at 500,000 jobs, tabbing through a form loses no key, and typing a notice computes nothing", async ({ page }) => {
  const app = await App.open(page);
  await app.add(idleJobs(500_000));
  await app.show("Alerts");
  await app.press("Edit alert");
  const form = page.getByRole("dialog");
  const fields = form.locator("input[type=text]:not(.number)");
  const [one, other] = [fields.nth(1), fields.nth(2)];
  await app.type(other, "nobody,else");
  await app.type(one, "gpu,llm");
  await page.keyboard.press("Tab");
  await app.settle();
  await expect(one).toHaveValue(/^gpu, ?llm$/);
  await expect(other).toHaveValue(/^nobody, ?else$/);
  for (const field of [one, other]) await field.clear();
  await app.press("Close");

  await page.locator("main tr.linked td:last-child").first().click();
  const message = form.locator("textarea");
  await message.clear();
  await message.blur();
  await app.settle();
  await expect(message).toHaveValue("");
  await page.evaluate("window.requests = 0; Worker.prototype.postMessage = ((post) => function (...all) { requests++; post.apply(this, all); })(Worker.prototype.postMessage); 0");
  await message.pressSequentially("Can we talk on Monday?");
  expect(await page.evaluate("requests")).toBe(0);
  await app.press("Copy", form);
  expect(await copied(page)).toBe("Can we talk on Monday?");
});

test("a question is typed, saved without leaving the field, and comes back with the settings", async ({ page }) => {
  const app = await App.open(page);
  await app.add(FULL);
  await app.show("Explore");
  await page.getByLabel("By", { exact: true }).selectOption({ label: "User" });
  await app.type(page.getByLabel("Conditions"), "usr=carol\n");
  await expect(page.locator("main .problem")).toContainText("Conditions");
  await app.type(page.getByLabel("Conditions"), "user=carol\n");
  await app.type(page.getByLabel("Name", { exact: true }), "Only one");
  await app.press("Save question");
  const saved = await app.download("Save settings");

  const fresh = await App.open(await page.context().newPage());
  await fresh.add(FULL);
  await fresh.add(saved);
  await fresh.show("Explore");
  await fresh.press("Only one");
  await expect(fresh.table("query").locator("tbody td:first-child")).toHaveText(["carol"]);
  await expect(fresh.page.locator("main pre").last()).toContainText("user=carol");
});
