// `make bench`. docs/performance.md describes the method and the variables.
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { type Browser, type Page, test } from "@playwright/test";
import { DIST, ROOT } from "../support/paths";
import { serve } from "../support/server";
import { FOLDER, type Input, input } from "./inputs";
import * as native from "./native";
import * as app from "./page";
import * as peers from "./peers";
import * as waits from "./waits";

function setting(name: string, usual: number): number {
  const value = Number(process.env[name] ?? usual);
  if (!Number.isInteger(value) || value < 1) throw new Error(`${name} must be a whole number above 0`);
  return value;
}

const JOBS = setting("JOBS", 1_000_000);
const GPUS = setting("GPUS", 1000);
const DAYS = setting("DAYS", 30);
const RUNS = setting("RUNS", 3);
const SEED = setting("SEED", 1);

function median(values: number[]): number {
  if (values.length === 0) throw new Error("Nothing was measured");
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const count = (value: number) => Math.round(value).toLocaleString("en-US");
const megabytes = (bytes: number) => `${bytes < 1e7 ? (bytes / 1e6).toFixed(2) : count(bytes / 1e6)} MB`;
const ratio = (a: number[], b: number[]) => `${(median(a) / median(b)).toFixed(1)}×`;

function time(seconds: number[]): string {
  const range = ` (${Math.min(...seconds).toFixed(2)}–${Math.max(...seconds).toFixed(2)})`;
  return `${median(seconds).toFixed(2)} s${seconds.length > 1 ? range : ""}`;
}

async function repeat<T>(measure: () => T | Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (let run = 0; run < RUNS; run++) results.push(await measure());
  return results;
}

class Bench {
  readonly lines = ["| Work | idletally | DuckDB | Floor | Notes |", "|---|---|---|---|---|"];
  private readonly openings = new Map<string, app.Opening[]>();

  constructor(
    private readonly browser: Browser,
    private readonly host: string,
  ) {}

  row(work: string, cells: { own: string; duckDb?: string; floor?: string; notes?: string }): void {
    this.lines.push(`| ${[work, cells.own, cells.duckDb, cells.floor, cells.notes].join(" | ")} |`);
    console.log(this.lines.at(-1));
  }

  /** A new context for each measurement, so that none inherits compiled code or memory. */
  async inNewPage<T>(measure: (page: Page) => Promise<T>): Promise<T> {
    const page = await this.browser.newPage({ viewport: { width: 1440, height: 900 } });
    return measure(page).finally(() => page.close());
  }

  /** Seconds to open an input, measured once for all the cases that compare with it. */
  async open(input: Input): Promise<{ seconds: number[]; notes: string }> {
    const runs = this.openings.get(input.files[0]) ?? (await repeat(() => this.inNewPage((page) => app.open(page, input))));
    this.openings.set(input.files[0], runs);
    const memory = megabytes(Math.max(...runs.map((run) => run.wasmBytes)));
    const longest = (times: number[]) => (Math.max(...times) > 0 ? `${count(Math.max(...times))} ms` : "under 50 ms");
    const [reading, drawing] = [runs.map((run) => run.readingTaskMs), runs.map((run) => run.drawingTaskMs)].map(longest);
    const tasks = `longest task ${reading} reading, ${drawing} drawing`;
    return { seconds: runs.map((run) => run.seconds), notes: `${memory} of wasm memory; ${tasks}` };
  }

  peer(measure: typeof peers.floor, input: Input): Promise<number[]> {
    return repeat(() => this.inNewPage((page) => measure(page, this.host, input)));
  }

  async againstDuckDb(work: string, input: Input): Promise<void> {
    // The floor goes first, which also brings the files into the system's cache.
    const floor = await this.peer(peers.floor, input);
    const own = await this.open(input);
    const duckDb = await this.peer(peers.duckDbWasm, input);
    const notes = `${ratio(duckDb, own.seconds)} DuckDB-Wasm's speed; ${own.notes}`;
    this.row(`${work}, ${megabytes(input.bytes)}`, { own: time(own.seconds), duckDb: time(duckDb), floor: time(floor), notes });
  }

  async againstPlainJobs(work: string, other: Input): Promise<void> {
    const plain = await this.open(input("jobs", SEED, JOBS));
    const floor = await this.peer(peers.floor, other);
    const own = await this.open(other);
    const notes = `${ratio(own.seconds, plain.seconds)} the time of ${count(JOBS)} plain jobs; ${own.notes}`;
    this.row(`${work}, ${megabytes(other.bytes)}`, { own: time(own.seconds), floor: time(floor), notes });
  }
}

const CASES: Record<string, (bench: Bench) => Promise<void>> = {
  jobs: (bench) => bench.againstDuckDb(`${count(JOBS)} jobs`, input("jobs", SEED, JOBS)),

  scale: (bench) => bench.againstPlainJobs(`${count(JOBS * 10)} jobs`, input("jobs", SEED, JOBS * 10)),

  async ceiling(bench) {
    const jobs = input("jobs", SEED, JOBS * 10);
    // Ten million jobs fit once and not twice.
    if (JOBS !== 1_000_000) return;
    const bytes = await bench.inNewPage((page) => app.open(page, jobs).then(() => app.overfill(page, jobs)));
    bench.row(`${count(JOBS * 10)} jobs, then as many again`, {
      own: "refused",
      notes: `the first stay, and every view opens; ${megabytes(bytes)} of wasm memory`,
    });
  },

  telemetry: (bench) => bench.againstDuckDb(`${count(GPUS)} GPUs × ${DAYS} days`, input("telemetry", SEED, GPUS, DAYS)),

  jobstats: (bench) => bench.againstPlainJobs(`${count(JOBS)} jobs with Jobstats`, input("jobstats", SEED, JOBS)),

  async pbs(bench) {
    const [jobs, log] = [input("jobs", SEED, JOBS), input("pbs", SEED, JOBS)];
    const floor = await bench.peer(peers.floor, log);
    const [plain, own] = [await bench.open(jobs), await bench.open(log)];
    const perByte = (seconds: number[], { bytes }: Input) => seconds.map((each) => each / bytes);
    const notes = `${ratio(perByte(own.seconds, log), perByte(plain.seconds, jobs))} the time of sacct for each byte; ${own.notes}`;
    bench.row(`${count(JOBS)} PBS jobs, ${megabytes(log.bytes)}`, { own: time(own.seconds), floor: time(floor), notes });
  },

  async workspace(bench) {
    const jobs = input("jobs", SEED, JOBS);
    const saved = native.save(jobs);
    const size = `${((100 * saved.bytes) / jobs.bytes).toFixed(1)}% of its size`;
    const [plain, own] = [await bench.open(jobs), await bench.open(saved)];
    const notes = `${ratio(plain.seconds, own.seconds)} the export's speed, and ${size}; ${own.notes}`;
    bench.row(`A workspace of ${count(JOBS)} jobs, ${megabytes(saved.bytes)}`, { own: time(own.seconds), notes });
    const [slow, fast] = [await repeat(() => native.command(jobs, "text")), await repeat(() => native.command(saved, "text"))];
    bench.row("`idletally analyze` of that workspace", { own: time(fast), notes: `${ratio(slow, fast)} the export's speed` });
  },

  async interaction(bench) {
    const runs = await repeat(() =>
      bench.inNewPage((page) => app.open(page, input("jobs", SEED, JOBS)).then(() => app.interact(page))),
    );
    for (const action of Object.keys(runs[0])) {
      const times = runs.flatMap((run) => run[action]);
      const notes = `median of ${times.length}; slowest ${count(Math.max(...times))} ms`;
      bench.row(`${action} at ${count(JOBS)} jobs`, { own: `${count(median(times))} ms`, notes });
    }
  },

  async timeline(bench) {
    const cluster = input("cluster", SEED, JOBS, GPUS * 2);
    const runs = await repeat(() => bench.inNewPage((page) => app.open(page, cluster).then(() => app.moveTimeline(page))));
    const size = `${count(GPUS * 2)} GPUs and ${count(JOBS)} jobs`;
    bench.row(`Opening the Timeline of ${size}`, { own: time(runs.map((run) => run.opening / 1000)) });
    for (const [sight, work] of [["whole", "all of it"], ["part", "a part of it"]] as const) {
      const times = runs.flatMap((run) => run[sight]);
      const notes = `median of ${times.length}; slowest ${count(Math.max(...times))} ms`;
      bench.row(`Redrawing ${work}`, { own: `${count(median(times))} ms`, notes });
    }
  },

  async waits(bench) {
    const timed = (measure: typeof waits.causes, jobs: Input) =>
      repeat(() => bench.inNewPage((page) => app.open(page, jobs).then(() => measure(page, jobs))));
    for (const [work, measure] of [["Causes of waiting", waits.causes], ["A what-if", waits.whatIf]] as const) {
      const [tenth, own] = [await timed(measure, input("queue", SEED, JOBS / 10)), await timed(measure, input("queue", SEED, JOBS))];
      bench.row(`${work}, ${count(JOBS / 10)} GPU jobs`, { own: time(tenth) });
      bench.row(`${work}, ${count(JOBS)} GPU jobs`, { own: time(own), notes: `${ratio(own, tenth)} the time of a tenth` });
    }
    const [queue, backlog] = [input("queue", SEED, JOBS / 10), input("backlog", SEED, JOBS / 10)];
    bench.row(`A what-if, ${count(JOBS / 10)} GPU jobs that were all queued at once`, { own: time(await timed(waits.whatIf, backlog)) });
    bench.row(`The verdict, curve and options, ${count(JOBS / 10)} GPU jobs`, { own: time(await timed(waits.verdict, queue)) });
  },

  async query(bench) {
    const timed = (await repeat(() => native.groupings(input("jobstats", SEED, JOBS)))).flat();
    for (const [index, dimensions] of ["one dimension", "two dimensions"].entries()) {
      const own = timed.filter(({ by }) => by.length === index + 1).toSorted((a, b) => b.milliseconds - a.milliseconds);
      const notes = `median of ${count(own.length)}; slowest ${count(own[0].milliseconds)} ms, by ${own[0].by.join(" and ")}`;
      const middle = median(own.map(({ milliseconds }) => milliseconds));
      bench.row(`A query by ${dimensions}, ${count(JOBS)} jobs with Jobstats`, { own: `${count(middle)} ms`, notes });
    }
  },

  async native(bench) {
    const jobs = input("jobs", SEED, JOBS);
    const duckDb = await repeat(() => native.duckDb(jobs));
    for (const format of ["text", "json"] as const) {
      const own = await repeat(() => native.command(jobs, format));
      const notes = `${ratio(duckDb, own)} native DuckDB's speed`;
      const command = `\`idletally analyze${format === "json" ? " --format json" : ""}\``;
      bench.row(`${command}, ${count(JOBS)} jobs`, { own: time(own), duckDb: time(duckDb), notes });
    }
  },

  async startup(bench) {
    const seconds = await repeat(() => bench.inNewPage(app.start));
    bench.row("Starting the page", { own: time(seconds), notes: megabytes(statSync(path.join(DIST, "index.html")).size) });
  },
};

test("benchmark", async ({ browser }) => {
  const chosen = process.env.CASES?.split(",") ?? Object.keys(CASES);
  if (!chosen.every((name) => name in CASES)) throw new Error(`CASES takes ${Object.keys(CASES).join(",")}`);
  const server = await serve(path.join(ROOT, "e2e"));
  const bench = new Bench(browser, `${server.url}bench/host.html`);
  try {
    for (const name of chosen) await CASES[name](bench);
  } finally {
    await server.close();
  }
  const machine = `${os.availableParallelism()} cores of ${os.cpus()[0].model}, ${count(os.totalmem() / 2 ** 30)} GiB`;
  const report = `${bench.lines.join("\n")}\n\n${machine}, Chromium ${browser.version()}; seed ${SEED}, median of ${RUNS}.\n`;
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(path.join(FOLDER, "results.md"), report);
  console.log(`\n${report}`);
});
