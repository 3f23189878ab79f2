import { expect, test } from "@playwright/test";
import { App } from "../support/app";
import { FIXTURES } from "../support/paths";

test("a person is written to, marked, remembered by a workspace and excused", async ({ page }) => {
  const app = await App.open(page);
  await app.add(`${FIXTURES}/jobstats-week/sacct.txt`);
  await app.show("Contact");
  const [row, form] = [app.table("people").getByRole("row", { name: /u13806/ }), page.getByRole("dialog")];
  await app.press(/^Download \d+ messages/);
  await expect(page.getByRole("status")).toContainText("Mail domain");
  await app.type(page.getByLabel("Mail domain"), "example.org");
  expect((await app.download(/^Download \d+ messages/)).name).toBe("notices.zip");

  await app.press("Due", row);
  const message = await app.download("Download .eml", form);
  expect(message.name).toBe("notice-u13806.eml");
  expect(message.buffer.toString()).toContain("To: <u13806@example.org>");
  await app.press("Mark as contacted", form);
  await expect(app.table("contact_history")).toContainText("Contacted on");
  await app.press("Close");
  await expect(row).toContainText("Paused until");

  await app.press("Mark all as contacted");
  await expect(page.locator(".answer")).toContainText("Nobody is due a notice now");
  await app.press("Undo");
  await expect(app.table("people").getByText("Paused until")).toHaveCount(1);

  const later = await App.open(await page.context().newPage());
  await later.add(await app.download(/^Save/, page.locator("header")));
  await later.show("Contact");
  await later.press(/^Paused until/, later.table("people"));
  await later.type(later.page.getByLabel("Why"), "a course");
  await later.press("Excuse");
  await expect(later.table("contact_history").getByRole("row", { name: /Excused until/ })).toContainText("a course");
});
