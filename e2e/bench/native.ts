// The command against native DuckDB. Both use every core.
import { execFileSync } from "node:child_process";
import { rmSync, statSync } from "node:fs";
import path from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { BINARIES, checkTotals, type Input, type Totals } from "./inputs";
import { queries } from "./sql";

const ARGUMENTS = {
  text: ["analyze", "--format", "text"],
  json: ["analyze", "--format", "json"],
  query: ["query", "--by", "user", "--measure", "jobs,cpu_hours,recorded_gpu_hours,cpu_efficiency", "--format", "json"],
};

/** Seconds for the whole process. The text report has three views, the JSON every table, and the query what DuckDB sums. */
export function command(input: Input, format: keyof typeof ARGUMENTS): number {
  const start = performance.now();
  const output = execFileSync(path.join(BINARIES, "idletally"), [...ARGUMENTS[format], ...input.files], {
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    stdio: "pipe",
  });
  const seconds = (performance.now() - start) / 1000;
  const headline = () => ({ gpu_hours: Number(/of ([\d,]+) allocated GPU-hours/.exec(output)?.[1].replaceAll(",", "")) });
  const part = (name: string) => (JSON.parse(output) as Record<string, Totals>)[name];
  const summed = () => ({ ...part("total"), gpu_hours: part("total").recorded_gpu_hours, records: part("total").jobs });
  const totals = { text: headline, json: () => part(input.section), query: summed }[format]();
  // The headline is in whole hours, which a small input would show.
  const truth = format === "text" ? { gpu_hours: Math.round(input.truth.gpu_hours) } : input.truth;
  checkTotals("idletally analyze", totals, { ...input, truth });
  return seconds;
}

/** The same input as a workspace, saved anew by this build. */
export function save(input: Input): Input {
  const out = path.join(path.dirname(input.files[0]), "site.idletally");
  rmSync(out, { force: true });
  execFileSync(path.join(BINARIES, "idletally"), ["save", ...input.files, "--out", out], { stdio: "pipe" });
  return { ...input, files: [out], bytes: statSync(out).size };
}

export interface TimedQuery {
  by: string[];
  milliseconds: number;
  gpu_hours: number;
}

/** A query by each dimension and by each pair, on one core, with the data already loaded. */
export function groupings(input: Input): TimedQuery[] {
  const output = execFileSync(path.join(BINARIES, "examples/bench-query"), input.files, { encoding: "utf8" });
  const timed = JSON.parse(output) as TimedQuery[];
  for (const { by, gpu_hours } of timed) checkTotals(`A query by ${by.join(" and ")}`, { gpu_hours }, input);
  return timed;
}

/** Seconds for the queries, in a database that is already open. */
export async function duckDb(input: Input): Promise<number> {
  const sql = queries(input, input.files);
  const database = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" });
  const connection = await database.connect();
  const start = performance.now();
  await connection.run(sql.load);
  const [totals] = (await connection.runAndReadAll(sql.totals)).getRowObjects();
  const seconds = (performance.now() - start) / 1000;
  connection.closeSync();
  database.closeSync();
  checkTotals("DuckDB", totals as Totals, input);
  return seconds;
}
