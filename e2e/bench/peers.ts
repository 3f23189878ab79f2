// What the page is compared with, in the same browser.
import path from "node:path";
import type * as DuckDb from "@duckdb/duckdb-wasm";
import { expect, type Page } from "@playwright/test";
import { checkTotals, type Input, type Measurement, type Totals } from "./inputs";
import { queries } from "./sql";

async function choose(page: Page, host: string, input: Input): Promise<void> {
  await page.goto(host);
  await page.locator("input").setInputFiles(input.files);
}

/** Seconds to stream the files through a worker that only counts their bytes. */
export async function floor(page: Page, host: string, input: Input): Promise<number> {
  await choose(page, host, input);
  const { seconds, bytes } = await page.evaluate(async () => {
    const work = async ({ data: files }: MessageEvent<File[]>) => {
      let bytes = 0;
      for (const file of files) {
        const reader = file.stream().getReader();
        for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) bytes += chunk.value.length;
      }
      postMessage(bytes);
    };
    const worker = new Worker(URL.createObjectURL(new Blob([`onmessage = ${work.toString()}`])));
    const start = performance.now();
    worker.postMessage([...(document.querySelector("input")?.files ?? [])]);
    const reply = await new Promise<MessageEvent<number>>((resolve, reject) => {
      worker.onmessage = resolve;
      worker.onerror = reject;
    });
    return { seconds: (performance.now() - start) / 1000, bytes: reply.data };
  });
  expect(bytes).toBe(input.bytes);
  return seconds;
}

/** Seconds from registering the files to the totals. Starting DuckDB is not counted. */
export async function duckDbWasm(page: Page, host: string, input: Input): Promise<number> {
  await choose(page, host, input);
  const names = input.files.map((file) => path.basename(file));
  const result = await page.evaluate(async (sql): Promise<Measurement> => {
    const { duckdb } = window as unknown as { duckdb: typeof DuckDb };
    const asset = (name: string) => new URL(`../node_modules/@duckdb/duckdb-wasm/dist/${name}`, location.href).href;
    const database = new duckdb.AsyncDuckDB(new duckdb.VoidLogger(), new Worker(asset("duckdb-browser-eh.worker.js")));
    await database.instantiate(asset("duckdb-eh.wasm"));
    const connection = await database.connect();
    await connection.query("SET autoinstall_known_extensions = false; SET autoload_known_extensions = false");

    const start = performance.now();
    for (const file of document.querySelector("input")?.files ?? []) {
      await database.registerFileHandle(file.name, file, duckdb.DuckDBDataProtocol.BROWSER_FILEREADER, true);
    }
    await connection.query(sql.load);
    const totals = (await connection.query(sql.totals)).get(0)?.toJSON() as Totals;
    return { seconds: (performance.now() - start) / 1000, totals };
  }, queries(input, names));
  checkTotals("DuckDB-Wasm", result.totals, input);
  return result.seconds;
}
