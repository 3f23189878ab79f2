import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { expect } from "@playwright/test";
import { ROOT } from "../support/paths";

export const FOLDER = path.join(ROOT, "target/bench");
/** Overridden to try the harness with unoptimized builds. */
export const BINARIES = path.join(ROOT, "target", process.env.PROFILE ?? "release");

export type Totals = Record<string, number>;

export interface Input {
  /** The part of idletally's report that holds the totals. */
  section: "jobs" | "telemetry";
  files: string[];
  bytes: number;
  truth: Totals;
}

export interface Measurement {
  seconds: number;
  totals: Totals;
}

const FILES = {
  jobs: ["sacct.txt"],
  jobstats: ["sacct.txt"],
  pbs: ["accounting.log"],
  swf: ["jobs.swf"],
  table: ["jobs.csv"],
  log: ["dmon.log"],
  exporter: ["duty.json"],
  cluster: ["sacct.txt"],
  queue: ["sacct.txt", "sinfo.txt", "qos.txt"],
  backlog: ["sacct.txt", "sinfo.txt", "qos.txt"],
  telemetry: ["utilization.csv", "allocation.csv"],
  pods: ["utilization.csv", "allocation.csv"],
  // These are all the files of their folder.
  pieces: null,
  replies: null,
  "pod-replies": null,
};

/** Generates an input, unless it is there already. */
export function input(kind: keyof typeof FILES, seed: number, ...sizes: number[]): Input {
  const folder = path.join(FOLDER, [kind, ...sizes, "seed", seed].join("-"));
  const truth = path.join(folder, "truth.json");
  if (!existsSync(truth)) {
    execFileSync(path.join(BINARIES, "examples/bench-input"), [folder, seed, kind, ...sizes].map(String));
  }
  const names = FILES[kind] ?? readdirSync(folder).filter((name) => name !== "truth.json");
  const files = names.map((name) => path.join(folder, name));
  return {
    section: /telemetry|pod|replies|log|exporter/.test(kind) ? "telemetry" : "jobs",
    files,
    bytes: files.reduce((sum, file) => sum + statSync(file).size, 0),
    truth: JSON.parse(readFileSync(truth, "utf8")) as Totals,
  };
}

/** Every total that is given must be the generator's, and the main one must be given. */
export function checkTotals(who: string, totals: Totals, { section, truth }: Input): void {
  const main = section === "jobs" ? "gpu_hours" : "waste_gpu_hours";
  for (const name of Object.keys(truth).filter((name) => name === main || name in totals)) {
    expect(totals[name] / truth[name], `${who}: ${name} is ${totals[name]}, against ${truth[name]}`).toBeCloseTo(1, 6);
  }
}
