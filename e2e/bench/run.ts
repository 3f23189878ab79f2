// `make bench`. docs/performance.md describes the method and the variables.
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { type Browser, type Page, test } from "@playwright/test";
import { DIST, ROOT } from "../support/paths";
import { serve } from "../support/server";
import * as growth from "./growth";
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

/** Each measure once in every round, so that a slow minute of the machine falls on all of them. */
async function inTurns<T>(...measures: (() => T | Promise<T>)[]): Promise<T[][]> {
  const results: T[][] = measures.map(() => []);
  for (let run = 0; run < RUNS; run++) {
    for (const [index, measure] of measures.entries()) results[index].push(await measure());
  }
  return results;
}

/** The openings of one input. */
class Openings {
  private readonly runs: app.Opening[] = [];

  constructor(
    private readonly bench: Bench,
    private readonly input: Input,
  ) {}

  /** Gives the seconds. */
  readonly open = async (): Promise<number> => {
    const run = await this.bench.inNewPage((page) => app.open(page, this.input));
    this.runs.push(run);
    return run.seconds;
  };

  get wasmBytes(): number {
    return Math.max(...this.runs.map((run) => run.wasmBytes));
  }

  get notes(): string {
    const longest = (times: number[]) => (Math.max(...times) > 0 ? `${count(Math.max(...times))} ms` : "under 50 ms");
    const [reading, drawing] = [this.runs.map((run) => run.readingTaskMs), this.runs.map((run) => run.drawingTaskMs)].map(longest);
    return `${megabytes(this.wasmBytes)} of wasm memory; longest task ${reading} reading, ${drawing} drawing`;
  }
}

class Bench {
  readonly lines = ["| Work | idletally | DuckDB | Floor | Notes |", "|---|---|---|---|---|"];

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

  peer(measure: typeof peers.floor, input: Input): () => Promise<number> {
    return () => this.inNewPage((page) => measure(page, this.host, input));
  }

  async againstDuckDb(work: string, input: Input): Promise<void> {
    const openings = new Openings(this, input);
    // The floor goes first, which also brings the files into the system's cache.
    const [floor, own, duckDb] = await inTurns(this.peer(peers.floor, input), openings.open, this.peer(peers.duckDbWasm, input));
    const worst = Math.min(...own.map((seconds, run) => duckDb[run] / seconds)).toFixed(1);
    const notes = `${ratio(duckDb, own)} DuckDB-Wasm's speed, at worst ${worst}×; ${openings.notes}`;
    this.row(`${work}, ${megabytes(input.bytes)}`, { own: time(own), duckDb: time(duckDb), floor: time(floor), notes });
  }

  /** `compare` words the result, from the seconds and the openings of the other input and then of the plain one. */
  async against(
    work: string,
    [other, plain]: Input[],
    compare: (seconds: number[][], openings: Openings[]) => string,
  ): Promise<void> {
    const openings = [other, plain].map((own) => new Openings(this, own));
    const [floor, ...seconds] = await inTurns(this.peer(peers.floor, other), ...openings.map(({ open }) => open));
    const notes = `${compare(seconds, openings)}; ${openings[0].notes}`;
    this.row(`${work}, ${megabytes(other.bytes)}`, { own: time(seconds[0]), floor: time(floor), notes });
  }

  againstPlainJobs(work: string, other: Input): Promise<void> {
    const compare = ([own, plain]: number[][]) => `${ratio(own, plain)} the time of ${count(JOBS)} plain jobs`;
    return this.against(work, [other, input("jobs", SEED, JOBS)], compare);
  }

  /** The same data, cut otherwise and in plain tables. */
  againstPlainShape(work: string, inputs: Input[]): Promise<void> {
    return this.against(work, inputs, ([own, plain], [cut, whole]) => {
      return `${ratio([cut.wasmBytes], [whole.wasmBytes])} the memory and ${ratio(own, plain)} the time of plain files`;
    });
  }
}

const CASES: Record<string, (bench: Bench) => Promise<void> | void> = {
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

  replies: (bench) =>
    bench.againstPlainShape(`${count(GPUS)} GPUs × ${DAYS} days as Prometheus replies`, [
      input("replies", SEED, GPUS, DAYS),
      input("telemetry", SEED, GPUS, DAYS),
    ]),

  async shapes(bench) {
    const [each, days] = [250, Math.ceil(DAYS / 10)];
    const pieces = [input("pieces", SEED, JOBS, each), input("jobs", SEED, JOBS)];
    await bench.againstPlainShape(`${count(JOBS)} jobs in ${count(JOBS / each)} files`, pieces);
    const pods = [input("pod-replies", SEED, GPUS, days), input("pods", SEED, GPUS, days)];
    await bench.againstPlainShape(`${count(GPUS)} GPUs × ${days} days of half-hour pods, as replies`, pods);
  },

  pbs(bench) {
    const inputs = [input("pbs", SEED, JOBS), input("jobs", SEED, JOBS)];
    return bench.against(`${count(JOBS)} PBS jobs`, inputs, (seconds) => {
      const [own, plain] = seconds.map((runs, index) => runs.map((each) => each / inputs[index].bytes));
      return `${ratio(own, plain)} the time of sacct for each byte`;
    });
  },

  async workspace(bench) {
    const jobs = input("jobs", SEED, JOBS);
    const saved = native.save(jobs);
    const size = `${((100 * saved.bytes) / jobs.bytes).toFixed(1)}% of its size`;
    const compare = ([own, plain]: number[][]) => `${ratio(plain, own)} the export's speed, and ${size}`;
    await bench.against(`A workspace of ${count(JOBS)} jobs`, [saved, jobs], compare);
    const [slow, fast] = await inTurns(...[jobs, saved].map((own) => () => native.command(own, "text")));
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
    const commands = { "analyze": "text", "analyze --format json": "json", "query --by user": "query" } as const;
    const measures = Object.values(commands).map((kind) => () => native.command(jobs, kind));
    const [duckDb, ...all] = await inTurns(() => native.duckDb(jobs), ...measures);
    for (const [index, command] of Object.keys(commands).entries()) {
      const notes = `${ratio(duckDb, all[index])} native DuckDB's speed`;
      bench.row(`\`idletally ${command}\`, ${count(JOBS)} jobs`, { own: time(all[index]), duckDb: time(duckDb), notes });
    }
  },

  growth(bench) {
    const sized = (kind: Parameters<typeof input>[0], usual: number, ...rest: number[]) => (times: number) =>
      input(kind, SEED, usual * times, ...rest);
    const [jobs, many] = [sized("jobs", JOBS), `${count(JOBS * 10)} jobs`];
    const columns = "JobID,User,Submit:s@2025-01-01,Wait:s,Elapsed:s,AllocGPUs";
    const ofLabels = growth.query("waste_gpu_hours", "--labels-as-allocation");
    const works = [
      [`The ledger by user and month, ${many}`, jobs, growth.query("gpu_hours", "--by", "user,month")],
      [`Statements for each account, ${many}`, jobs, growth.statements],
      [`Saving a workspace, ${many}`, jobs, growth.save],
      [`Opening it, ${many}`, jobs, growth.reopen],
      [`Causes of waiting, ${many}`, sized("queue", JOBS), growth.query("waiting_gpu_hours", "--by", "wait_cause")],
      [`PBS, ${count(JOBS)} jobs`, sized("pbs", JOBS / 10), growth.query("gpu_hours")],
      [`SWF, ${many}`, sized("swf", JOBS), growth.query("cpu_hours")],
      [`A mapped table, ${many}`, sized("table", JOBS), growth.query("gpu_hours", "--columns", columns)],
      [`A \`dmon\` log, ${count(JOBS * 10)} lines`, sized("log", JOBS), growth.query("energy_kwh")],
      [`Jobstats' exporter, ${count(GPUS * 10)} GPUs × ${DAYS} days`, sized("exporter", GPUS, DAYS), ofLabels],
    ] as const;
    for (const [work, inputOf, measure] of works) {
      const [tenth, own] = [1, 10].map((times) => measure(growth.cached(inputOf(times))));
      const grown = `${ratio([own.seconds], [tenth.seconds])} the time and ${ratio([own.bytes], [tenth.bytes])} the memory of a tenth`;
      bench.row(`By the command: ${work}`, { own: time([own.seconds]), notes: `${megabytes(own.bytes)}; ${grown}` });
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
