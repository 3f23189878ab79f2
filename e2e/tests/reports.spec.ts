import { inflateRawSync } from "node:zlib";
import { expect, type Page, test, type TestInfo } from "@playwright/test";
import { App, file, type Upload } from "../support/app";

const JOBS = `JobID|User|Start|End|AllocTRES
1|ada|2026-03-10T00:00:00|2026-03-20T00:00:00|cpu=1,gres/gpu=2
2|bo|2026-03-02T00:00:00|2026-03-02T10:00:00|cpu=1,gres/gpu=1
3|cy|2026-03-03T00:00:00|2026-03-03T01:00:00|cpu=1,gres/gpu=4
`;

/** The number of pages on A4 and on Letter. The PDFs stay among the test's results. */
async function pageCounts(page: Page, html: Buffer, info: TestInfo, name: string): Promise<number[]> {
  const sheet = await page.context().newPage();
  const counts: number[] = [];
  await sheet.setContent(html.toString());
  for (const format of ["A4", "Letter"]) {
    const pdf = await sheet.pdf({ format, path: info.outputPath(`${name}-${format}.pdf`) });
    counts.push(pdf.toString("latin1").match(/\/Type\s*\/Page\b/g)?.length ?? 0);
  }
  await sheet.close();
  return counts;
}

function member(zip: Upload, name: RegExp): Buffer {
  const bytes = zip.buffer;
  for (let at = 0; bytes.readUInt32LE(at) === 0x04034b50; ) {
    const nameEnd = at + 30 + bytes.readUInt16LE(at + 26);
    const start = nameEnd + bytes.readUInt16LE(at + 28);
    const end = start + bytes.readUInt32LE(at + 18);
    if (name.test(bytes.toString("utf8", at + 30, nameEnd))) return inflateRawSync(bytes.subarray(start, end));
    at = end;
  }
  throw new Error(`${zip.name} has no ${name.source}`);
}

test("the brief takes a title and a note, and prints on two pages", async ({ page }, info) => {
  const app = await App.open(page);
  await app.press("Try sample data");
  await app.show("Brief");
  await expect(app.table("brief_actions").locator("tbody tr")).toHaveCount(3);
  const usual = await app.download("Download the brief");
  expect(usual.name).toBe("sample-brief-2026-03.html");
  expect(usual.buffer.toString()).not.toMatch(/u\d{5}/);
  expect(await pageCounts(page, usual.buffer, info, "brief")).toEqual([2, 2]);

  const [title, note] = ["Shared computing ".repeat(5).slice(0, 80), "We ask for a decision in May. ".repeat(14)];
  await app.type(page.getByLabel("Title"), title);
  await page.getByLabel("Note").fill(note);
  await page.getByLabel("Name individuals").check();
  await expect(page.locator("main")).toContainText("the brief has room for 400");
  await page.getByLabel("Note").fill(note.slice(0, 400));
  const longest = (await app.download("Download the brief")).buffer;
  expect(longest.toString()).toContain(`<h1>${title}</h1>`);
  expect(longest.toString()).toMatch(/We ask for a decision[^]*u\d{5}/);
  expect(await pageCounts(page, longest, info, "longest")).toEqual([2, 2]);
});

test("a small group's statement and the index print on a page each", async ({ page }, info) => {
  const app = await App.open(page);
  await app.press("Try sample data");
  await app.show("Statements");
  const zip = await app.download("Download statements (HTML)");
  expect(await pageCounts(page, member(zip, /Brain_Imaging/), info, "statement")).toEqual([1, 1]);
  expect(await pageCounts(page, member(zip, /^index/), info, "index")).toEqual([1, 1]);
  const book = member(await app.download("Download statements (xlsx)"), /not_listed\.xlsx/);
  expect(book.toString("latin1", 0, 2)).toBe("PK");
});

test("a template that is filled in gives groups to the filter, Top and the statements", async ({ page }) => {
  const app = await App.open(page);
  await app.add([file("sacct.txt", JOBS), file("pricing.yaml", "gpu_hour: { default: 2 }")]);
  await app.show("Statements");
  await app.press("Add the organization");
  const template = (await app.download("Download a template")).buffer.toString();
  await app.add(file("groups.csv", template.replace("ada,", "ada,Vision").replace("bo,", "bo,Vision")));
  await expect(page.locator(".answer")).toContainText("1 user or namespace has no group");
  await expect(app.table("not_listed_by_group")).toContainText("cy");

  await app.show("Statements");
  await expect(app.table("statements").getByRole("row", { name: /Vision/ })).toContainText("980.00");
  await app.show("Top");
  await app.press("Groups");
  await app.press("Vision", app.table("top_groups_by_use"));
  await expect(page.locator(".answer")).toContainText("490 GPU-hours");
  await app.show("Statements");
  await app.filter("Group", "Vis");
  await expect(app.table("statements").locator("tbody tr")).toHaveCount(1);
});
