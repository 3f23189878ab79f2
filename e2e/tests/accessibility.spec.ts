import AxeBuilder from "@axe-core/playwright";
import { expect, type Page, test } from "@playwright/test";
import { App, file } from "../support/app";

const VIEWS = ["Overview", "Waste", "Top", "Jobs", "Timeline", "Capacity", "Explore", "Contact", "Reports", "Data"];
/** What finds the sample's user, account, namespace, workload, node, GPU and job. */
const NAMES = ["u20115", "chemistry", "inference", "inference/", "h100-02", "GPU-", "4811088"];

test.use({ offline: true });

async function check(page: Page, where: string): Promise<void> {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect.soft(serious.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`), where).toEqual([]);
  expect.soft(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), where).toBe(true);
}

async function checkPanel(app: App, where: string): Promise<void> {
  await expect(app.page.getByRole("dialog"), where).toBeVisible();
  await app.settle();
  await check(app.page, where);
  await app.press("Close");
}

for (const [colorScheme, width] of [["light", 1280], ["dark", 360]] as const) {
  test(`every view, part and panel is accessible and fits ${width} px, ${colorScheme}`, async ({ page }) => {
    test.slow();
    const errors: string[] = [];
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    page.on("pageerror", (error) => errors.push(error.message));
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const app = await App.open(page);
    await check(page, "welcome");
    await app.press("Try sample data");
    await expect(page.locator("header")).toContainText("Sample data");
    for (const view of VIEWS) {
      await app.show(view);
      await check(page, view);
      const parts = page.getByRole("group", { name: "Part of the view" }).getByRole("button");
      for (const part of (await parts.all()).slice(1)) {
        await part.click();
        await app.settle();
        await check(page, `${view}: ${await part.innerText()}`);
      }
    }
    for (const name of NAMES) {
      await app.search(name);
      await check(page, `a search for ${name}`);
      await app.press(/./, app.table("search").locator("tbody"));
      await check(page, name);
    }
    await app.show("Overview");
    await app.press(/^Wasted GPU-hours:/);
    await check(page, "the rows of a figure");
    await app.show("Waste");
    await app.press("Findings");
    await app.table("findings").locator("tr.linked td:last-child").first().click();
    await app.settle();
    await check(page, "a finding");
    await app.show("People");
    await app.press("Due", app.table("people"));
    await checkPanel(app, "a message");
    await app.show("Alerts");
    await page.locator("main tr.linked td:last-child").first().click();
    await checkPanel(app, "a notice");
    for (const panel of ["Get the data", "Settings"]) {
      await app.press(panel, page.locator("header"));
      await checkPanel(app, panel);
    }
    await app.show("Share");
    await app.press("Prepare and check the bundle");
    await expect(page.getByRole("button", { name: "Download the bundle" })).toBeVisible({ timeout: 60_000 });
    await check(page, "the receipt");

    await app.show("Overview");
    await app.add(file("headless.txt", "1|COMPLETED|02:00:00|8\n2|FAILED|01:00:00|4\n"));
    await app.press("+ Filter");
    await app.press(/./, page.getByRole("group", { name: "Values" }));
    await expect(page.getByRole("button", { name: /^Remove the filter User/ })).toBeInViewport();
    await app.settle();
    await check(page, "a filter and a refusal");
    await app.press("Answer in the Data view");
    await check(page, "assigning columns");
    expect(errors).toEqual([]);
  });
}
