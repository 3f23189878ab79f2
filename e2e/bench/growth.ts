// The command's time and memory for each kind of work, so that a size can be set beside ten times as much.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { expect } from "@playwright/test";
import { BINARIES, FOLDER, type Input, type Totals } from "./inputs";

export interface Cost {
  seconds: number;
  /** The peak of resident memory. */
  bytes: number;
}

const SCRATCH = path.join(FOLDER, "scratch");

/** Needs GNU time, as Node cannot ask what a child took. */
function run(args: string[]): Cost & { output: string } {
  const report = path.join(FOLDER, "time.txt");
  const timed = ["--format", "%e %M", "--output", report, path.join(BINARIES, "idletally"), ...args];
  const output = execFileSync("/usr/bin/time", timed, { encoding: "utf8", maxBuffer: 2 ** 28, stdio: "pipe" });
  const [seconds, kibibytes] = readFileSync(report, "utf8").split(" ").map(Number);
  return { seconds, bytes: kibibytes * 1024, output };
}

/** Reads the files once, so that the disk is not measured. */
export function cached(input: Input): Input {
  execFileSync("cat", input.files, { stdio: "ignore" });
  return input;
}

const MEASURES: Record<string, string> = { gpu_hours: "recorded_gpu_hours" };

/** A query for one of the input's true totals, which it must give. */
export function query(total: string, ...flags: string[]): (input: Input) => Cost {
  return ({ files, truth }) => {
    const measure = MEASURES[total] ?? total;
    const cost = run(["query", ...files, ...flags, "--measure", measure, "--format", "json"]);
    const found = (JSON.parse(cost.output) as { total: Totals }).total[measure];
    expect(found / truth[total], `${measure} is ${found}, against ${truth[total]}`).toBeCloseTo(1, 6);
    return cost;
  };
}

export function statements({ files }: Input): Cost {
  rmSync(SCRATCH, { force: true, recursive: true });
  return run(["report", ...files, "--kind", "statement", "--per", "account", "--out", SCRATCH]);
}

const workspaceOf = ({ files }: Input) => path.join(path.dirname(files[0]), "growth.idletally");

export function save(input: Input): Cost {
  rmSync(workspaceOf(input), { force: true });
  return run(["save", ...input.files, "--out", workspaceOf(input)]);
}

/** Of the workspace that `save` has left. */
export function reopen(input: Input): Cost {
  return query("gpu_hours")({ ...input, files: [workspaceOf(input)] });
}
